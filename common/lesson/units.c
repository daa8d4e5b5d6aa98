/* Two numbers for one empty kernel, in two units and from two kinds of timer. */
#include "lesson/lesson.h"

#include "timing/profile.h"

#include <math.h>

enum { STAMP_SAMPLES = 16 };

static Status read_stamps(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    if (prepared->device->backend->api != API_OPENCL)
        return STATUS_OK;
    Work work = prepared_work(prepared);
    Profiled profiled;
    TRY(profile_work(&work, STAMP_SAMPLES, &profiled, error));
    if (profiled.counts[FROM_QUEUED])
        figures_set(&side->figures, arena, "queued_ns", profiled.ns[FROM_QUEUED]);
    if (profiled.counts[FROM_SUBMIT])
        figures_set(&side->figures, arena, "submitted_ns", profiled.ns[FROM_SUBMIT]);
    return STATUS_OK;
}

static void measure(LessonRun *run)
{
    run->options.afterwards = read_stamps;
    run->options.profile = true;
    lesson_measure(run, "empty", &BUILTIN_EMPTY, "");
}

/* What a program that printed the API's own number would show. */
static void explain_spelling(Page *page, size_t column)
{
    bool is_cuda = column == page_column_of(page, API_CUDA);
    const SideResult *side = page_side(page, "empty", column);
    const Estimate *ns = page_read(page, "empty", column, is_cuda ? "events" : "queued_ns");
    if (!side || !ns)
        return;
    Unit unit = is_cuda ? UNIT_MS : UNIT_S;
    page_say(page, column,
             "%s prints as %.*f %s, which is %s. The launch is %s, and the device counted %s.",
             is_cuda ? "The event pair" : "QUEUED to END, times 1e-9,", is_cuda ? 6 : 5,
             ns->median / unit_in_ns(unit), is_cuda ? "milliseconds" : "seconds",
             format_time(ns->median).text, side->launch ? side->launch : "unknown",
             side->witness ? side->witness : "nothing");
}

static void explain_agreement(Page *page)
{
    static const char *const CLOCKS[] = {"wall", "events", "profile", "device"};
    bool on_cpu = target_is_cpu(page_target(page, 0)) || target_is_cpu(page_target(page, 1));
    Strings lists[VERDICT_COUNT] = {{0}};
    for (size_t i = 0; i < COUNT_OF(CLOCKS); i++) {
        const Estimate *first = page_read(page, "empty", 0, CLOCKS[i]),
                       *second = page_read(page, "empty", 1, CLOCKS[i]);
        if (!first || !second || first->median <= 0 || second->median <= 0)
            continue;
        Verdict verdict = verdict_for(estimate_ratio(*second, *first),
                                      margin_for(first->median, on_cpu ? ON_CPU : ON_GPUS));
        strings_printf(&lists[verdict == VERDICT_FASTER ? VERDICT_SLOWER : verdict], &page->arena,
                       "`%s` (%s apart)", CLOCKS[i],
                       format_time(fabs(second->median - first->median)).text);
    }
    static const struct {
        Verdict verdict;
        const char *opening;
    } SENTENCES[] = {{VERDICT_SLOWER, "The two differ on"},
                     {VERDICT_INCONCLUSIVE, "This run cannot tell on"},
                     {VERDICT_SAME, "They agree on"}};
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(SENTENCES); i++)
        if (lists[SENTENCES[i].verdict].count)
            text_printf(&text, "%s%s %s.", text.length ? " " : "", SENTENCES[i].opening,
                        strings_join(&lists[SENTENCES[i].verdict], ", ", &page->arena));
    page_say(page, NO_SIDE, "%s%s", text_finish(&text, &page->arena),
             lists[VERDICT_SAME].count
                 ? ""
                 : " Agreement within the margin does not show on any clock here.");
}

static void conclude(Page *page)
{
    Grid grid = page_grid(page);
    page_row(page, &grid, "host clock with a wait (wall)", "empty", "wall");
    page_row(page, &grid, "QUEUED to END", "empty", "queued_ns");
    page_row(page, &grid, "SUBMIT to END", "empty", "submitted_ns");
    page_row(page, &grid, "event or marker pair (events)", "empty", "events");
    page_row(page, &grid, "CUPTI; START to END (profile)", "empty", "profile");
    page_row(page, &grid, "back to back (device)", "empty", "device");
    page_print(page, &grid);
    for (size_t column = 0; column < page->columns; column++)
        explain_spelling(page, column);
    if (page->columns == 2)
        explain_agreement(page);
}

const Lesson LESSON_UNITS = {
    .name = "units",
    .question = "An empty kernel takes 0.094912 in CUDA and 0.00010 in OpenCL. Am I measuring the "
                "same thing?",
    .wrong = {"empty<<<dim3(16,16,16), 512>>>(); ... printf(\"%f\", elapsed_ms);",
              "global = {16,16,16}; ... printf(\"%.5f\", (end - queued) * 1e-9);"},
    .right = {"printf(\"%.2f us\", (ms_of_1_plus_k - ms_of_1) * 1e3 / k);",
              "global = {16 * 512, 16, 16}; local = {512, 1, 1};   /* items, not blocks */\n"
              "printf(\"%.2f us\", (ns_of_1_plus_k - ns_of_1) * 1e-3 / k);"},
    .timeline = "host       enqueue  flush   wait....................\n"
                "device                         ###kernel###\n"
                "OpenCL     QUEUED   SUBMIT   START        END\n"
                "events                     [------------------]\n"
                "device                       [------------]   one more launch in a full queue",
    .measure = measure,
    .conclude = conclude,
    .rule =
        "CUDA's events give milliseconds and OpenCL's stamps nanoseconds; a grid counts blocks "
        "and a global size counts items. Each API's timer adds its own cost, so compare `device`.",
};
