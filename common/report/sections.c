#include "report/sections.h"

#include "report/cards.h"
#include "report/tuning_sections.h"
#include "result/fleet.h"

static ReportSection *add_section(ReportSections *sections, const char *title, Arena *arena)
{
    ReportSection *section = ARENA_PUSH(arena, sections->items, sections->count);
    *section = (ReportSection){title, {.arena = arena}, {.arena = arena}, {.arena = arena}};
    return section;
}

const char *shard_name(const Sharding *sharding, const MergedShard *shard, Arena *arena)
{
    return sharding->same_cases && shard->node ? shard->node
                                               : arena_printf(arena, "shard %zu", shard->index);
}

static void add_own_shard(const Shard *own, Facts *facts)
{
    facts_add(facts, "shard", TONE_PLAIN,
              arena_printf(facts->arena, "This is shard %zu/%zu, with %zu of the %zu cases.",
                           own->index, own->count, shard_size(own), own->cases));
}

static bool has_unlike_cards(const Result *result)
{
    bool unlike = false;
    for (size_t i = 0; i < result->target_count; i++)
        unlike |= *target_node(&result->targets[i]) != '\0';
    return unlike && !result->sharding.same_cases;
}

static void add_merged_shards(const Result *result, Facts *facts)
{
    const Sharding *sharding = &result->sharding;
    Arena *arena = facts->arena;
    size_t count = sharding->merged_count, problems = sharding_problems(sharding);
    facts_add(facts, problems ? "INCOMPLETE" : "complete", problems ? TONE_BAD : TONE_GOOD,
              arena_printf(arena, "%zu of %zu shards ran to their end.", count - problems, count));
    for (const MergedShard *shard = sharding->merged; shard < sharding->merged + count; shard++) {
        bool placed = shard->node && !sharding->same_cases;
        if (shard->problem)
            facts_add(facts, shard_name(sharding, shard, arena), TONE_BAD,
                      placed ? arena_printf(arena, "on %s: %s", shard->node, shard->problem)
                             : shard->problem);
    }
    if (has_unlike_cards(result))
        facts_add(facts, "note", TONE_DOUBT,
                  "The shards ran on unlike devices or drivers, so their times cannot be set "
                  "against each other. Such a target is named with its node.");
}

ReportSections result_sections(const Result *result, Unit unit, Arena *arena)
{
    ReportSections sections = {0};
    const Sharding *sharding = &result->sharding;
    const Tunings *tunings = &result->tunings;
    if (tunings->count)
        describe_bests(result, unit, add_section(&sections, "best settings", arena));
    for (const Tuning *each = tunings->items; each < tunings->items + tunings->count; each++) {
        const char *title = arena_printf(arena, "candidates of %s", tuning_name(each, arena));
        describe_candidates(each, unit, add_section(&sections, title, arena));
    }
    if (sharding->same_cases)
        describe_cards(result, unit, add_section(&sections, "cards", arena));
    if (sharding->own.count > 1)
        add_own_shard(&sharding->own, &add_section(&sections, "shards", arena)->facts);
    if (sharding->merged_count)
        add_merged_shards(result, &add_section(&sections, "shards", arena)->facts);
    return sections;
}

void sections_print(const Result *result, const ReportStyle *style, Text *out)
{
    enum { INDENT = 2 };
    Arena arena = {0};
    ReportSections sections = result_sections(result, style->unit, &arena);
    for (size_t i = 0; i < sections.count; i++) {
        const ReportSection *section = &sections.items[i];
        text_add(out, out->length ? "\n" : "");
        title_print(section->title, style->colour, out);
        facts_print(&section->answer, INDENT, style->colour, out);
        text_add(out, section->answer.count && section->grid.row_count ? "\n" : "");
        grid_print(&section->grid, INDENT, out);
        text_add(out, section->grid.row_count && section->facts.count ? "\n" : "");
        facts_print(&section->facts, INDENT, style->colour, out);
    }
    arena_release(&arena);
}
