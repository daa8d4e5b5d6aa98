#include "report/program.h"

#include <math.h>

static const char *title_of(const ProgramSide *side, Arena *arena)
{
    if (same_string(side->name, "cuda") || same_string(side->name, "opencl"))
        return same_string(side->name, "cuda") ? "CUDA" : "OpenCL";
    return arena_printf(arena, "the %s", side->name);
}

const char *program_kernel_name(const ProgramKernel *kernel, Arena *arena)
{
    const char *const *names = kernel->names;
    if (!names[0] || !names[1] || same_string(names[0], names[1]))
        return names[!names[0]];
    return arena_printf(arena, "%s / %s", names[0], names[1]);
}

Label signed_time(double ns)
{
    return ns == 0 ? (Label){"0"}
                   : label_printf("%c%s", ns < 0 ? '-' : '+', format_time(fabs(ns)).text);
}

static double spent_gap(const ProgramResult *program, Activity activity)
{
    return program->sides[1].spent_ns[activity] - program->sides[0].spent_ns[activity];
}

/* One run of each is no ground for a verdict, so this only says what was seen. */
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

static bool has_verdict(const ProgramKernel *kernel)
{
    return kernel->replayed && verdict_is_gap(kernel->verdict) && kernel->ratio.median > 0;
}

/* NULL where nothing was replayed. */
static const char *kernels_answer(const ProgramResult *program, Arena *arena)
{
    static const double AS_A_FACTOR = 1.25;
    size_t replayed = 0, same = 0;
    for (const ProgramKernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++) {
        replayed += kernel->replayed;
        same += kernel->replayed && kernel->verdict == VERDICT_SAME;
        if (!has_verdict(kernel))
            continue;
        double factor = fmax(kernel->ratio.median, 1 / kernel->ratio.median);
        Label size = factor < AS_A_FACTOR
                         ? format_percent(factor - 1)
                         : label_printf("%s\u00d7", format_significant(factor, 2).text);
        return arena_printf(arena, "Replayed%s, %s is %s %s in %s: %s over its launches.",
                            kernel->disturbed ? " on a busy machine" : "",
                            program_kernel_name(kernel, arena), size.text,
                            VERDICT_NAMES[kernel->verdict], title_of(&program->sides[1], arena),
                            signed_time(kernel->gap_ns).text);
    }
    if (replayed == 0)
        return NULL;
    return same == replayed ? "No kernel that was replayed differs in speed."
                            : "No kernel that was replayed was shown to differ in speed.";
}

static Unit unit_for(double ns)
{
    Unit unit = UNIT_NS;
    while (unit < UNIT_S && ns >= 10 * unit_in_ns(unit + 1))
        unit++;
    return unit;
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

static void describe_time(const ProgramResult *program, ProgramPart *part)
{
    enum { STEPS = 100 };
    Grid *grid = &part->grid;
    Unit unit = unit_for(fmax(program->sides[0].whole_ns, program->sides[1].whole_ns));
    double unit_ns = unit_in_ns(unit), wholes[2] = {0};
    grid_row(grid, label_printf("in %s", UNIT_NAMES[unit]).text);
    grid_cell(grid, program->sides[0].name);
    grid_cell(grid, program->sides[1].name);
    grid_cell(grid, "gap");
    for (Activity row = 0; row <= ACTIVITY_COUNT; row++) {
        double cells[2];
        grid_row(grid, row < ACTIVITY_COUNT ? ACTIVITY_NAMES[row] : "whole");
        for (size_t side = 0; side < 2; side++) {
            cells[side] = row < ACTIVITY_COUNT
                              ? rounded_part(&program->sides[side], row, unit_ns / STEPS) / unit_ns
                              : wholes[side];
            wholes[side] += cells[side];
            grid_cell(grid, label_printf("%.2f", cells[side]).text);
        }
        grid_cell(grid, label_printf("%+.2f", cells[1] - cells[0]).text);
    }
}

static Label launches_cell(const ProgramKernel *kernel)
{
    const double *counts = kernel->launches;
    return counts[0] == counts[1] ? label_printf("%.0f", counts[0])
                                  : label_printf("%.0f / %.0f", counts[0], counts[1]);
}

static void add_kernel_row(const ProgramResult *program, const ProgramKernel *kernel,
                           double gaps_ns, Grid *grid)
{
    bool paired = kernel->names[0] && kernel->names[1];
    bool has_share =
        gaps_ns > 0 && (!kernel->replayed || ratio_has_shares(kernel->ratio, kernel->verdict));
    grid_row(grid, program_kernel_name(kernel, grid->arena));
    grid_cell(grid, launches_cell(kernel).text);
    grid_cell(grid, kernel->geometry ? kernel->geometry : "-");
    grid_cell(grid, signed_time(kernel->gap_ns).text);
    grid_cell(grid,
              has_share ? label_printf("%.0f%%", 100 * fabs(kernel->gap_ns) / gaps_ns).text : "-");
    if (kernel->replayed)
        grid_cell(grid,
                  arena_printf(grid->arena, "%s, %s%s", format_ratio(kernel->ratio).text,
                               VERDICT_NAMES[kernel->verdict],
                               kernel->replayed_launch > 0 && kernel->launches[0] > 1
                                   ? label_printf(" (launch %u)", kernel->replayed_launch).text
                                   : ""));
    else if (paired)
        grid_cell(grid, "none: recorded gap");
    else
        grid_cell(grid, arena_printf(grid->arena, "only in %s: recorded gap",
                                     program->sides[!kernel->names[0]].name));
}

static void add_kernel_facts(const ProgramKernel *kernel, Facts *facts)
{
    const char *name = kernel->names[!kernel->names[0]];
    if (same_string(kernel->paired_by, "order"))
        facts_add(facts, name, TONE_DOUBT,
                  "paired only by its place and its sizes; --pair overrides that");
    if (kernel->unlike_launch)
        facts_add(facts, name, TONE_PLAIN, kernel->unlike_launch);
    if (kernel->remark)
        facts_add(facts, name, TONE_DOUBT, kernel->remark);
}

static void describe_kernels(const Result *result, size_t most, ProgramPart *part)
{
    static const char *const HEAD[] = {"launches", "geometry", "gap", "share"};
    const ProgramResult *program = result->program;
    Grid *grid = &part->grid;
    Arena *arena = grid->arena;
    double gaps_ns = 0;
    bool any_recorded = false, any_disturbed = false;
    for (size_t i = 0; i < program->kernel_count; i++)
        gaps_ns += fabs(program->kernels[i].gap_ns);
    grid->ends_in_text = true;
    grid_row(grid, "kernel");
    for (size_t i = 0; i < COUNT_OF(HEAD); i++)
        grid_cell(grid, HEAD[i]);
    grid_cell(grid, arena_printf(arena, "replay, %s over %s", program->sides[1].name,
                                 program->sides[0].name));
    for (size_t i = 0; i < program->kernel_count && i < most; i++) {
        add_kernel_row(program, &program->kernels[i], gaps_ns, grid);
        add_kernel_facts(&program->kernels[i], &part->facts);
        any_recorded |= !program->kernels[i].replayed;
        any_disturbed |= program->kernels[i].disturbed;
    }
    if (program->kernel_count > most)
        facts_add(&part->facts, "more", TONE_PLAIN,
                  arena_printf(arena, "%zu kernels with smaller gaps are in --json",
                               program->kernel_count - most));
    for (size_t i = 0; i < result->target_count; i++)
        facts_add(
            &part->facts, i ? "" : "replayed on", TONE_PLAIN,
            arena_printf(arena, "%s, %s", result->targets[i].name, result->targets[i].device));
    if (any_disturbed)
        facts_add(&part->facts, "disturbed", TONE_DOUBT,
                  "other work shared the processors during a replay, so do not trust a small gap");
    if (any_recorded)
        facts_add(&part->facts, "recorded", TONE_PLAIN,
                  "from one run on each API's own timer, so no verdict rests on it");
}

static void add_answers(const ProgramResult *program, Facts *facts)
{
    static const Tone TONES[RESULTS_COUNT] = {TONE_GOOD, TONE_GOOD, TONE_BAD, TONE_DOUBT};
    const char *kernels = kernels_answer(program, facts->arena);
    facts_add(facts, "results", TONES[program->outcome],
              program->answer ? program->answer : PROGRAM_OUTCOME_NAMES[program->outcome]);
    facts_add(facts, "time", TONE_PLAIN, time_answer(program, facts->arena));
    if (kernels)
        facts_add(facts, "kernels", TONE_PLAIN, kernels);
}

ProgramReport program_report(const Result *result, size_t most_kernels, Arena *arena)
{
    static const char *const TITLES[PART_COUNT] = {
        "the results", "where the time goes, in one recorded run of each",
        "kernels, by their share of the gap", "the host code", "what was compared"};
    const ProgramResult *program = result->program;
    ProgramReport report = {.answers = {.arena = arena}};
    for (size_t i = 0; i < PART_COUNT; i++)
        report.parts[i] = (ProgramPart){TITLES[i], .grid.arena = arena, .facts.arena = arena};
    add_answers(program, &report.answers);
    report.parts[PART_RESULTS].sentences = program->evidence;
    describe_time(program, &report.parts[PART_TIME]);
    describe_kernels(result, most_kernels, &report.parts[PART_KERNELS]);
    report.parts[PART_HOST].sentences = program->host;
    for (const ProgramSide *side = program->sides; side < program->sides + 2; side++)
        facts_add(&report.parts[PART_NOTES].facts, side->name, TONE_PLAIN,
                  arena_printf(arena, "%s: %.0f launch%s on %s",
                               side->command ? side->command : "a program", side->launches,
                               side->launches == 1 ? "" : "es",
                               side->device && *side->device ? side->device : "an unknown device"));
    for (size_t i = 0; i < program->notes.count; i++)
        facts_add(&report.parts[PART_NOTES].facts, "note", TONE_PLAIN,
                  program->notes.items[i].text);
    return report;
}
