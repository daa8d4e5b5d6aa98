/* The report of a diff: the answer first, and then the results, the time and the kernels. */
#include "report/sections.h"

#include "report/charts.h"
#include "result/program.h"

#include <math.h>

enum { MOST_KERNELS = 100, KERNELS_IN_TERMINAL = 12 }; /* the result file has them all */

static const char *title_of(const ProgramSide *side, Arena *arena)
{
    return api_title(side->name) ? api_title(side->name)
                                 : arena_printf(arena, "the %s", side->name);
}

static double spent_gap(const ProgramResult *program, Activity activity)
{
    return program->sides[1].spent_ns[activity] - program->sides[0].spent_ns[activity];
}

/* One run of each program cannot support a verdict, so this only says what was seen. */
static const char *time_answer(const ProgramResult *program, Arena *arena)
{
    const ProgramSide *sides = program->sides;
    Activity widest = 0;
    for (Activity activity = 1; activity < ACTIVITY_COUNT; activity++)
        widest = fabs(spent_gap(program, activity)) > fabs(spent_gap(program, widest)) ? activity
                                                                                       : widest;
    return arena_printf(arena, "As recorded, %s took %s and %s %s. The widest gap is in %s (%s).",
                        title_of(&sides[0], arena), format_time(sides[0].whole_ns).text,
                        title_of(&sides[1], arena), format_time(sides[1].whole_ns).text,
                        widest == ACTIVITY_HOST ? "host code" : ACTIVITY_NAMES[widest],
                        signed_time(spent_gap(program, widest)).text);
}

/* NULL where nothing was replayed. */
static const char *kernels_answer(const ProgramResult *program, Arena *arena)
{
    size_t replayed = 0, same = 0;
    for (const ProgramKernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        replayed += kernel->replayed;
        same += kernel->replayed && kernel->verdict == VERDICT_SAME;
        if (!kernel->replayed || !verdict_is_gap(kernel->verdict) || !(kernel->ratio.median > 0))
            continue;
        return arena_printf(
            arena, "Replayed%s, %s is %s %s in %s: %s over its launches.",
            kernel->disturbed ? " on a busy machine" : "", kernel_pair_name(kernel->names, arena),
            format_factor(kernel->ratio.median).text, VERDICT_NAMES[kernel->verdict],
            title_of(&program->sides[1], arena), signed_time(kernel->gap_ns).text);
    }
    if (replayed == 0)
        return NULL;
    return same == replayed ? "No kernel that was replayed differs in speed."
                            : "No kernel that was replayed was shown to differ in speed.";
}

/* Rounded where the running total is, so that the column adds up as it is printed. */
static double rounded_part(const ProgramSide *side, Activity activity, double step_ns)
{
    double before = 0;
    for (Activity earlier = 0; earlier < activity; earlier++)
        before += side->spent_ns[earlier];
    return step_ns *
           (round((before + side->spent_ns[activity]) / step_ns) - round(before / step_ns));
}

static void add_times(TextTable *table, const ProgramResult *program)
{
    enum { STEPS = 100 };
    Unit unit = unit_for(fmax(program->sides[0].whole_ns, program->sides[1].whole_ns), 10);
    double unit_ns = unit_in_ns(unit), wholes[2] = {0};
    table->highlight = "whole";
    table_row(table, label_printf("in %s", UNIT_NAMES[unit]).text, program->sides[0].name,
              program->sides[1].name, "gap", NULL);
    for (Activity row = 0; row <= ACTIVITY_COUNT; row++) {
        double cells[2];
        table_row(table, row < ACTIVITY_COUNT ? ACTIVITY_NAMES[row] : "whole", NULL);
        for (size_t side = 0; side < 2; side++) {
            cells[side] = row < ACTIVITY_COUNT
                              ? rounded_part(&program->sides[side], row, unit_ns / STEPS) / unit_ns
                              : wholes[side];
            wholes[side] += cells[side];
            table_cell(table, label_printf("%.2f", cells[side]).text);
        }
        table_cell(table, label_printf("%+.2f", cells[1] - cells[0]).text);
    }
}

static Label launches_cell(const ProgramKernel *kernel)
{
    const double *counts = kernel->launches;
    return counts[0] == counts[1] ? label_printf("%.0f", counts[0])
                                  : label_printf("%.0f / %.0f", counts[0], counts[1]);
}

static const char *replay_cell(const ProgramResult *program, const ProgramKernel *kernel,
                               Arena *arena)
{
    if (!kernel->replayed && kernel->names[0] && kernel->names[1])
        return "none: recorded gap";
    if (!kernel->replayed)
        return arena_printf(arena, "only in %s: recorded gap",
                            program->sides[!kernel->names[0]].name);
    bool is_one_of_many = kernel->replayed_launch > 0 && kernel->launches[0] > 1;
    return arena_printf(
        arena, "%s, %s%s", format_ratio(kernel->ratio).text, VERDICT_NAMES[kernel->verdict],
        is_one_of_many ? label_printf(" (launch %u)", kernel->replayed_launch).text : "");
}

static void add_kernel_row(TextTable *table, const ProgramResult *program,
                           const ProgramKernel *kernel, double gaps_ns)
{
    Label share = {"-"};
    if (gaps_ns > 0 && (!kernel->replayed || ratio_has_shares(kernel->ratio, kernel->verdict)))
        share = label_printf("%.0f%%", 100 * fabs(kernel->gap_ns) / gaps_ns);
    table_row(table, kernel_pair_name(kernel->names, table->arena), launches_cell(kernel).text,
              kernel->geometry ? kernel->geometry : "-", signed_time(kernel->gap_ns).text,
              share.text, replay_cell(program, kernel, table->arena), NULL);
}

static void add_kernel_facts(const ProgramKernel *kernel, Facts *facts)
{
    const char *name = kernel->names[!kernel->names[0]];
    if (same_string(kernel->paired_by, "order"))
        facts_add(facts, name, TONE_DOUBT,
                  "paired only by its place and its sizes; --pair overrides that");
    if (kernel->unlike_launch)
        facts_add(facts, name, TONE_PLAIN, "%s", kernel->unlike_launch);
    if (kernel->remark)
        facts_add(facts, name, TONE_DOUBT, "%s", kernel->remark);
}

static void describe_kernels(Document *section, const Subject *whole)
{
    const Result *result = whole->result;
    const ProgramResult *program = result->program;
    size_t most = section->format == FORMAT_TERMINAL ? KERNELS_IN_TERMINAL : MOST_KERNELS;
    double gaps_ns = 0;
    bool any_recorded = false, any_disturbed = false;
    for (size_t i = 0; i < program->kernel_count; i++)
        gaps_ns += fabs(program->kernels[i].gap_ns);
    document_chart(section, (Chart){draw_kernel_gaps, .subject = whole});
    TextTable *table = document_table(section);
    Facts *facts = document_facts(section);
    table->ends_in_text = true;
    table_row(table, "kernel", "launches", "geometry", "gap", "share",
              arena_printf(whole->arena, "replay, %s over %s", program->sides[1].name,
                           program->sides[0].name),
              NULL);
    for (size_t i = 0; i < program->kernel_count && i < most; i++) {
        add_kernel_row(table, program, &program->kernels[i], gaps_ns);
        add_kernel_facts(&program->kernels[i], facts);
        any_recorded |= !program->kernels[i].replayed;
        any_disturbed |= program->kernels[i].disturbed;
    }
    if (program->kernel_count > most)
        facts_add(facts, "more", TONE_PLAIN, "%zu kernels with smaller gaps are in --json",
                  program->kernel_count - most);
    for (size_t i = 0; i < result->target_count; i++)
        facts_add(facts, i ? "" : "replayed on", TONE_PLAIN, "%s, %s", result->targets[i].name,
                  result->targets[i].device);
    if (any_disturbed)
        facts_add(facts, "disturbed", TONE_DOUBT,
                  "other work shared the processors during a replay, so do not trust a small gap");
    if (any_recorded)
        facts_add(facts, "recorded", TONE_PLAIN,
                  "from one run on each API's own timer, so no verdict rests on it");
}

static void add_programs(Facts *facts, const ProgramResult *program)
{
    for (const ProgramSide *side = program->sides; side < program->sides + 2; side++)
        facts_add(facts, side->name, TONE_PLAIN, "%s: %.0f launch%s on %s",
                  side->command ? side->command : "a program", side->launches,
                  side->launches == 1 ? "" : "es",
                  side->device && *side->device ? side->device : "an unknown device");
    facts_add_notes(facts, TONE_PLAIN, &program->notes);
}

static void add_list(Document *document, const char *title, Strings items)
{
    document_add(document_section(document, title), (Block){BLOCK_LIST, .list = items});
}

void describe_program(Document *document, const Subject *whole)
{
    const ProgramResult *program = whole->result->program;
    const char *kernels = kernels_answer(program, whole->arena);
    document_answer(document,
                    program->answer ? program->answer : PROGRAM_OUTCOME_NAMES[program->outcome]);
    document_answer(document, time_answer(program, whole->arena));
    if (kernels)
        document_answer(document, kernels);
    Strings reasons = {0}; /* a single one is in the answer already */
    for (size_t i = 0; i < program->reasons.count && program->reasons.count > 1; i++)
        strings_add(&reasons, whole->arena, program->reasons.items[i].text);
    add_list(document, "why it cannot tell", reasons);
    document_chart(document, (Chart){draw_timelines, whole, .css = TIMELINES_STYLE});
    add_list(document, "the results", program->evidence);
    Document *time = document_section(document, "where the time goes, in one recorded run of each");
    add_times(document_table(time), program);
    describe_kernels(document_section(document, "kernels, by their share of the gap"), whole);
    add_list(document, "the host code", program->host);
    add_programs(document_facts(document_section(document, "what was compared")), program);
}
