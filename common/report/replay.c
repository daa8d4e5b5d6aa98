/* The report of a replay: the answer first, and then the results, the times and the devices. */
#include "report/sections.h"

#include "base/numbers.h"
#include "result/program.h"
#include "result/replayed.h"

enum { MOST_KERNELS = 100, KERNELS_IN_TERMINAL = 8 }; /* the result file has them all */
enum { NAME_COLUMNS = 44 };

static const char *time_answer(const ReplayedDevice *device, Arena *arena)
{
    const ReplayedTime *whole = &device->whole;
    Label time = estimate_phrase(whole->ns, unit_for(whole->ns.median, 1));
    if (!whole->has_ratio || !device->against)
        return arena_printf(arena, "Its kernels take %s on %s.", time.text, device->target);
    return arena_printf(arena, "On %s they take %s, which is %s times as long: %s.", device->target,
                        time.text, format_ratio(whole->ratio).text, VERDICT_NAMES[whole->verdict]);
}

static const char *varying_sentence(const VaryingKernel *varying, Arena *arena)
{
    return arena_printf(
        arena, "%s, on %s: two runs of launch %u differ in %zu of %zu %s of %s%s.", varying->kernel,
        varying->target, varying->launch, varying->changed, varying->values,
        varying->is_untyped ? "bytes" : "values", varying->buffer,
        varying->gap > 0 ? label_printf(", by up to %.2g of their size", varying->gap).text : "");
}

static void add_time_row(TextTable *table, const ReplayedTime *time, Unit unit, bool has_ratios)
{
    table_row(table, time->name ? shortened(time->name, NAME_COLUMNS, table->arena) : "all kernels",
              label_printf("%zu", time->launches).text, time_cell(&time->ns, unit).text, NULL);
    if (has_ratios)
        table_cell(table, time->has_ratio ? label_printf("%s, %s", format_ratio(time->ratio).text,
                                                         VERDICT_NAMES[time->verdict])
                                                .text
                                          : "-");
}

static void describe_times(Document *section, const ReplayedDevice *device, Unit unit)
{
    size_t most = section->format == FORMAT_TERMINAL ? KERNELS_IN_TERMINAL : MOST_KERNELS;
    TextTable *table = document_table(section);
    table->highlight = "all kernels";
    table->ends_in_text = device->against;
    table_row(table, "kernel", "launches", time_heading(unit).text, NULL);
    if (device->against)
        table_cell(table, arena_printf(section->arena, "ratio to %s", device->against));
    for (size_t i = 0; i < device->kernel_count && i < most; i++)
        add_time_row(table, &device->kernels[i], unit, device->against);
    if (device->kernel_count > 1)
        add_time_row(table, &device->whole, unit, device->against);
    if (device->kernel_count > most)
        facts_add(document_facts(section), "more", TONE_PLAIN, "%zu shorter kernels are in --json",
                  device->kernel_count - most);
}

static void add_replay_facts(Facts *facts, const Result *result)
{
    const ProgramResult *program = result->program;
    const ProgramSide *side = program->sides;
    const Replayed *replayed = program->replayed;
    const ReplayedDevice *timed = NULL;
    facts_add(facts, "program", TONE_PLAIN, "%s: %.0f launch%s%s",
              side->command ? side->command : "unknown", side->launches,
              side->launches == 1 ? "" : "es",
              replayed->parts > 1 ? label_printf(" in %zu processes", replayed->parts).text : "");
    if (replayed->recorded_on)
        facts_add(facts, "recorded on", TONE_PLAIN, "%s", replayed->recorded_on);
    for (const ReplayedDevice *device = replayed->devices;
         device < replayed->devices + replayed->device_count; device++) {
        size_t target = target_named(result, device->target);
        timed = device->samples ? device : timed;
        facts_add(facts, device->target, TONE_PLAIN, "%s%s",
                  target < result->target_count ? result->targets[target].device : "unknown",
                  device->pass_ns > 0 ? label_printf("; one replay with its transfers took %s",
                                                     format_time(device->pass_ns).text)
                                            .text
                                      : "");
    }
    if (timed)
        facts_add(facts, "times", TONE_PLAIN,
                  "%s time of the kernels alone, one after another, with no transfers or host "
                  "code; medians of %zu replays, with 95%% intervals",
                  CLOCK_NAMES[timed->clock], timed->samples);
    facts_add_notes(facts, TONE_PLAIN, &program->notes);
}

static void add_list(Document *document, const char *title, Strings items)
{
    document_add(document_section(document, title), (Block){BLOCK_LIST, .list = items});
}

void describe_replay(Document *document, const Subject *whole)
{
    const ProgramResult *program = whole->result->program;
    const Replayed *replayed = program->replayed;
    const ReplayedDevice *devices = replayed->devices, *end = devices + replayed->device_count;
    Arena *arena = whole->arena;
    Strings reasons = {0}, varying = {0};
    double longest_ns = 0;
    document_answer(document,
                    program->answer ? program->answer : PROGRAM_OUTCOME_NAMES[program->outcome]);
    for (const ReplayedDevice *device = devices; device < end; device++)
        if (device->samples) {
            document_answer(document, time_answer(device, arena));
            longest_ns =
                device->whole.ns.median > longest_ns ? device->whole.ns.median : longest_ns;
        }
    for (size_t i = 0; i < program->reasons.count; i++)
        strings_add(&reasons, arena, program->reasons.items[i].text);
    for (size_t i = 0; i < replayed->varying_count && i < MOST_KERNELS; i++)
        strings_add(&varying, arena, varying_sentence(&replayed->varying[i], arena));
    add_list(document, "why it cannot tell", reasons);
    add_list(document, "the results", program->evidence);
    add_list(document, "kernels whose results change on equal inputs", varying);
    for (const ReplayedDevice *device = devices; device < end; device++)
        if (device->samples)
            describe_times(
                document_section(document, arena_printf(arena, "kernels on %s", device->target)),
                device, unit_for(longest_ns, 10));
    add_replay_facts(document_facts(document_section(document, "what was replayed")),
                     whole->result);
}
