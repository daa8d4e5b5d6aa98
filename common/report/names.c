/* What cases, sides and runs are called. */
#include "report/wording.h"

#include "dialect/dialect.h"
#include "result/matching.h"

#include <ctype.h>
#include <string.h>

Subject subject_case(const Subject *whole, size_t index)
{
    Subject subject = *whole;
    subject.entry = &whole->result->cases[index];
    return subject;
}

/* If `is_short`, a word such as `upload` has no name before it. */
static const char *join_params(const char *workload, const Params *params, const Params *others,
                               bool is_short, Arena *arena)
{
    Text phrase = {0};
    for (size_t i = 0; i < params->count; i++) {
        const Param *param = &params->items[i];
        if (others && param_equal(param, params_find(others, param->name)))
            continue;
        const char *value = param_value(workload, param, arena);
        bool bare = is_short && isalpha((unsigned char)*value);
        text_printf(&phrase, "%s%s%s%s", phrase.length ? ", " : "", bare ? "" : param->name,
                    bare ? "" : " ", value);
    }
    return text_finish(&phrase, arena);
}

const char *params_phrase(const char *workload, const Params *params, const Params *others,
                          Arena *arena)
{
    return join_params(workload, params, others, false, arena);
}

const char *case_title(const CaseResult *entry, Arena *arena)
{
    Text title = {0};
    text_add(&title, entry->workload);
    if (entry->label)
        text_printf(&title, " (%s)", entry->label);
    if (entry->params.count)
        text_printf(&title, ": %s", params_phrase(entry->workload, &entry->params, NULL, arena));
    if (!same_string(case_cache(entry), "warm"))
        text_printf(&title, "%s %s cache", entry->params.count ? "," : ":", entry->cache);
    return text_finish(&title, arena);
}

static void keep_equal(Params *params, const Params *others)
{
    size_t kept = 0;
    for (size_t i = 0; i < params->count; i++)
        if (param_equal(&params->items[i], params_find(others, params->items[i].name)))
            params->items[kept++] = params->items[i];
    params->count = kept;
}

const Params *common_params(const Subject *whole)
{
    const Result *result = whole->result;
    Params *common = arena_allocate(whole->arena, result->case_count, sizeof *common);
    KeyMap firsts = {.arena =
                         whole->arena}; /* the first case of each workload gathers for the others */
    for (size_t i = 0; i < result->case_count; i++) {
        size_t first = *keymap_intern(&firsts, result->cases[i].workload, i);
        if (first == i)
            common[i] = params_copy(&result->cases[i].params, whole->arena);
        keep_equal(&common[first], &result->cases[i].params);
    }
    for (size_t i = 0; i < result->case_count; i++)
        common[i] = common[keymap_find(&firsts, result->cases[i].workload)];
    return common;
}

/* The workload and its label, and then `phrase` if there is one. */
static const char *short_name(const Subject *subject, const char *phrase)
{
    const CaseResult *entry = subject->entry;
    return arena_printf(subject->arena, "%s%s%s%s%s", entry->workload, entry->label ? ", " : "",
                        entry->label ? entry->label : "", *phrase ? ": " : "", phrase);
}

static const char *short_phrase(const Subject *subject, const Params *params, const Params *others)
{
    return join_params(subject->entry->workload, params, others, true, subject->arena);
}

const char *case_short_name(const Subject *subject, const Params *common)
{
    const CaseResult *entry = subject->entry;
    const char *name = short_name(subject, short_phrase(subject, &entry->params, common));
    const Params *first = entry->side_count ? &entry->sides->params : &entry->params,
                 *rival = first;
    for (size_t i = 1; i < entry->side_count; i++) {
        const Params *params = &entry->sides[i].params;
        if (params_equal(params, first))
            continue;
        if (rival != first && !params_equal(params, rival))
            return name;
        rival = params;
    }
    const char *other = short_phrase(subject, rival, &entry->params);
    return *other ? arena_printf(subject->arena, "%s vs %s", name, other) : name;
}

const char *pair_short_name(const Subject *subject, const Params *common, size_t first,
                            size_t second)
{
    const SideResult *sides = subject->entry->sides;
    Params unsaid = params_copy(common, subject->arena);
    keep_equal(&unsaid, &sides[first].params);
    const char *name = short_name(subject, short_phrase(subject, &sides[second].params, &unsaid));
    const char *baseline = short_phrase(subject, &sides[first].params, &sides[second].params);
    return *baseline ? arena_printf(subject->arena, "%s against %s", name, baseline) : name;
}

const Target *side_target(const Subject *subject, size_t side)
{
    return &subject->result->targets[subject->entry->sides[side].target];
}

const char *side_name(const Subject *subject, size_t side)
{
    const SideResult *sides = subject->entry->sides;
    const Target *target = side_target(subject, side);
    size_t first = side, uses = 0; /* the sides of one run are neighbours */
    while (first > 0 && side_target(subject, first - 1)->run == target->run)
        first--;
    for (size_t i = first;
         i < subject->entry->side_count && side_target(subject, i)->run == target->run; i++)
        uses += sides[i].target == sides[side].target &&
                same_string(sides[i].variant, sides[side].variant);

    Text name = {0};
    text_add(&name, target->name);
    if (sides[side].variant)
        text_printf(&name, " %s", sides[side].variant);
    if (uses > 1)
        text_printf(&name, " #%zu", side - first + 1);
    if (subject->result->run_count > 1)
        text_printf(&name, " (run %zu)", target->run + 1);
    return text_finish(&name, subject->arena);
}

const char *side_and_library(const Subject *subject, size_t side)
{
    const char *name = side_name(subject, side), *library = subject->entry->sides[side].library;
    if (!library)
        return name;
    return arena_printf(subject->arena, "%s (%.*s)", name, (int)strcspn(library, " "), library);
}

const char *failure_name(const SideResult *side)
{
    if (same_string(side->cause, CAUSE_DISAGREEMENT))
        return "differs";
    return same_string(side->cause, CAUSE_LAUNCH) ? "refused" : SIDE_STATUS_NAMES[side->status];
}

char *figure_words(const char *name, Arena *arena)
{
    char *words = arena_string(arena, name);
    for (char *at = words; (at = strchr(at, '_'));)
        *at = ' ';
    return words;
}

const char *api_title(const char *name)
{
    for (Api api = 0; api < API_COUNT; api++)
        if (same_string(name, API_NAMES[api]))
            return API_TITLES[api];
    return NULL;
}

const char *kernel_pair_name(const char *const names[2], Arena *arena)
{
    if (!names[0] || !names[1] || same_string(names[0], names[1]))
        return names[!names[0]];
    return arena_printf(arena, "%s / %s", names[0], names[1]);
}

const char *shard_name(const Sharding *sharding, const MergedShard *shard, Arena *arena)
{
    return sharding->same_cases && shard->node ? shard->node
                                               : arena_printf(arena, "shard %zu", shard->index);
}

const char *recorded_line(const Result *result, size_t run, Arena *arena)
{
    Strings devices = {0};
    const Target *targets = result->targets;
    for (size_t i = 0; i < result->target_count; i++)
        if (targets[i].run == run && !target_is_missing(&targets[i]) &&
            !strings_contain(&devices, targets[i].device))
            strings_add(&devices, arena, targets[i].device);
    const char *date = result->runs[run].date;
    return arena_printf(arena, "recorded on %s, %s",
                        devices.count ? strings_join(&devices, " and ", arena) : "no device",
                        date ? date : "date unknown");
}

const char *source_line(const Subject *whole, size_t run)
{
    const char *line = recorded_line(whole->result, run, whole->arena);
    const char *host = whole->result->runs[run].host;
    if (whole->result->run_count == 1)
        return line;
    return arena_printf(whole->arena, "run %zu%s%s: %s", run + 1, host ? ", on " : "",
                        host ? host : "", line);
}
