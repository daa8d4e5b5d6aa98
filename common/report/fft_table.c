/* Each FFT beside the transfers that it needs: one table for each side. */
#include "report/facts.h"
#include "report/report.h"

#include "base/terminal.h"
#include "model/job.h"

enum { INDENT = 2 };

static FftProblem problem_of(const Params *params)
{
    const char *kind = params_text(params, "kind");
    double length = params_number(params, "length");
    return (FftProblem){.kind = same_string(kind, "r2c")   ? FFT_R2C
                                : same_string(kind, "c2r") ? FFT_C2R
                                                           : FFT_C2C,
                        .is_double = same_string(params_text(params, "precision"), "double"),
                        .length = length > 0 && length < 0x1p53 ? (uint64_t)length : 0};
}

/* The pinned copy of a row of `row` numbers for each of the batch, on the same target. */
static const SideResult *find_copy(const Result *result, const SideResult *fft,
                                   const char *direction, uint64_t row)
{
    double number = problem_of(&fft->params).is_double ? sizeof(double) : sizeof(float);
    double bytes = (double)row * number * params_number(&fft->params, "batch");
    for (size_t i = 0; i < result->case_count; i++)
        for (size_t j = 0; j < result->cases[i].side_count; j++) {
            const SideResult *side = &result->cases[i].sides[j];
            if (side->target == fft->target && side->status == SIDE_OK &&
                params_number(&side->params, "bytes") == bytes &&
                same_string(result->cases[i].workload, "copy") &&
                same_string(params_text(&side->params, "direction"), direction) &&
                same_string(params_text(&side->params, "memory"), "pinned"))
                return side;
        }
    return NULL;
}

/* The kind and the length, and whatever else tells this row from the first. */
static const char *row_name(const SideResult *side, const SideResult *first, Arena *arena)
{
    Params shared = params_copy(&first->params, arena);
    const char *kind = params_text(&side->params, "kind");
    double length = params_number(&side->params, "length");
    params_set_number(&shared, arena, "length", length);
    params_set_text(&shared, arena, "kind", kind);
    if (!same_string(kind, "c2c"))
        params_set_text(&shared, arena, "direction", params_text(&side->params, "direction"));
    const char *rest = params_phrase("fft", &side->params, &shared, arena);
    return arena_printf(arena, "%s %.0f%s%s", kind ? kind : "", length, *rest ? ", " : "", rest);
}

static void add_row(const Result *result, const SideResult *side, Unit unit, Grid *grid)
{
    FftProblem fft = problem_of(&side->params);
    const SideResult *steps[] = {find_copy(result, side, "upload", fft_input_row(&fft)), side,
                                 find_copy(result, side, "download", fft_output_row(&fft))};
    Estimate total = estimate_exact(0);
    bool whole = true;
    grid_cell(grid, clock_cell(side, CLOCK_PREPARE, unit).text);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        bool timed = steps[i] && steps[i]->clocks[CLOCK_DEVICE].present;
        grid_cell(grid, timed ? clock_cell(steps[i], CLOCK_DEVICE, unit).text : "-");
        if (timed)
            total = estimate_sum(total, steps[i]->clocks[CLOCK_DEVICE].ns);
        whole &= timed;
    }
    grid_cell(grid, whole ? estimate_cell(total, unit).text : "-");
}

static void add_table(const Result *result, size_t column, const ReportStyle *style, Text *out)
{
    static const char *const HEADS[] = {"plan", "upload", "FFT", "download", "total"};
    Arena arena = {0};
    Grid grid = {.arena = &arena};
    Facts facts = {.arena = &arena};
    const SideResult *first = NULL;
    grid_row(&grid, label_printf("time in %s", UNIT_NAMES[style->unit]).text);
    for (size_t i = 0; i < COUNT_OF(HEADS); i++)
        grid_cell(&grid, HEADS[i]);
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        if (column >= entry->side_count)
            continue;
        const SideResult *side = &entry->sides[column];
        bool is_fft = same_string(entry->workload, "fft");
        for (size_t j = 0; j < side->notes.count; j++)
            facts_add(&facts, "note", TONE_DOUBT,
                      arena_printf(&arena, "%s: %s", case_title(entry, &arena),
                                   side->notes.items[j].text));
        if (side->status != SIDE_OK)
            facts_add(&facts, SIDE_STATUS_NAMES[side->status], TONE_BAD,
                      arena_printf(&arena, "%s: %s", case_title(entry, &arena),
                                   side->message ? side->message : ""));
        if (!is_fft || side->status != SIDE_OK)
            continue;
        if (!first) {
            first = side;
            text_add(out, "\n");
            title_print(arena_printf(&arena, "%s: %s, batch %.0f, %s precision",
                                     side_name(result, entry, column, &arena),
                                     side->library ? side->library : "FFT",
                                     params_number(&side->params, "batch"),
                                     problem_of(&side->params).is_double ? "double" : "single"),
                        style->colour, out);
        }
        grid_row(&grid, side->target == first->target
                            ? row_name(side, first, &arena)
                            : arena_printf(&arena, "%s on %s", row_name(side, first, &arena),
                                           side_name(result, entry, column, &arena)));
        add_row(result, side, style->unit, &grid);
    }
    if (first)
        grid_print(&grid, INDENT, out);
    facts_print(&facts, INDENT, style->colour, out);
    arena_release(&arena);
}

void report_fft_table(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Facts runs = run_facts(result, style->recorded, &arena), legend = {.arena = &arena};
    facts_print(&runs, 0, style->colour, out);
    size_t columns = 0;
    for (size_t i = 0; i < result->case_count; i++)
        if (same_string(result->cases[i].workload, "fft") && result->cases[i].side_count > columns)
            columns = result->cases[i].side_count;
    for (size_t column = 0; column < columns; column++)
        add_table(result, column, style, out);
    facts_add(&legend, "plan", TONE_PLAIN,
              "host clock around making the plan: one reading, paid once, and not in the total");
    facts_add(&legend, "total", TONE_PLAIN,
              "upload, FFT and download, each on the `device` clock, with pinned host memory");
    facts_add(&legend, "transforms", TONE_PLAIN,
              "out of place, unscaled, and checked against FFTW; R2C uploads N reals a row and "
              "downloads N/2+1 bins");
    facts_add(&legend, "a \u00b1 b", TONE_PLAIN, "the median and its 95% interval");
    text_add(out, columns ? "\n" : "\nThere is no FFT in this result.\n");
    if (columns)
        facts_print(&legend, 0, style->colour, out);
    arena_release(&arena);
}
