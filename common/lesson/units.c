/* Two numbers for one empty kernel, in two units and from two kinds of timer. */
#include "lesson/lesson.h"

#include "timing/profile.h"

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
    if (!side || !is_known(ns))
        return;
    Unit unit = is_cuda ? UNIT_MS : UNIT_S;
    page_say(page, column,
             "%s prints as %.*f %s, which is %s. The launch is %s, and the device counted %s.",
             is_cuda ? "The event pair" : "QUEUED to END, times 1e-9,", is_cuda ? 6 : 5,
             ns->median / unit_in_ns(unit), is_cuda ? "milliseconds" : "seconds", time_of(ns).text,
             side->launch ? side->launch : "unknown", side->witness ? side->witness : "nothing");
}

/* The paired verdict is the sharper one, where the case has it for this clock. */
static Verdict verdict_on(const Page *page, Clock clock)
{
    const CaseResult *entry = page_case(page, "empty");
    const Estimate *first = page_read(page, "empty", 0, CLOCK_NAMES[clock]),
                   *second = page_read(page, "empty", 1, CLOCK_NAMES[clock]);
    if (!is_known(first) || !is_known(second))
        return VERDICT_INCONCLUSIVE;
    if (entry->comparison_count == 1 && entry->comparisons->clock == clock)
        return entry->comparisons->verdict;
    bool on_cpu = target_is_cpu(page_target(page, 0)) || target_is_cpu(page_target(page, 1));
    return verdict_for(estimate_ratio(*second, *first),
                       margin_for(first->median, on_cpu ? ON_CPU : ON_GPUS));
}

static void explain_agreement(Page *page)
{
    static const Clock CLOCKS[] = {CLOCK_WALL, CLOCK_EVENTS, CLOCK_PROFILE, CLOCK_DEVICE};
    static const struct {
        Verdict verdict;
        const char *opening;
    } SENTENCES[] = {{VERDICT_SLOWER, "The two differ on"},
                     {VERDICT_INCONCLUSIVE, "This run cannot tell on"},
                     {VERDICT_SAME, "They agree on"}};
    Strings lists[VERDICT_COUNT] = {{0}}, sentences = {0};
    for (size_t i = 0; i < COUNT_OF(CLOCKS); i++) {
        Verdict verdict = verdict_on(page, CLOCKS[i]);
        strings_add(&lists[verdict == VERDICT_FASTER ? VERDICT_SLOWER : verdict], page->arena,
                    CLOCK_NAMES[CLOCKS[i]]);
    }
    for (size_t i = 0; i < COUNT_OF(SENTENCES); i++)
        if (lists[SENTENCES[i].verdict].count)
            strings_printf(&sentences, page->arena, "%s: %s.", SENTENCES[i].opening,
                           strings_join(&lists[SENTENCES[i].verdict], ", ", page->arena));
    page->shown = lists[VERDICT_INCONCLUSIVE].count < COUNT_OF(CLOCKS) &&
                  page_column_of(page, API_CUDA) != NO_SIDE;
    page_say(page, NO_SIDE, "%s", strings_join(&sentences, " ", page->arena));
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
    page_add_table(page, &grid);
    for (size_t column = 0; column < page->columns; column++)
        explain_spelling(page, column);
    if (page->columns == 2)
        explain_agreement(page);
}

const Lesson LESSON_UNITS = {
    .name = "units",
    .question = "An empty kernel takes 0.094912 in CUDA and 0.00010 in OpenCL. Am I measuring the "
                "same thing?",
    .needs_gpu = true,
    .timeline = "host            (enqueue) (flush) ..............................\n"
                "device                               | #####kernel##### |\n"
                "QUEUED to END       [-----------------------------------]\n"
                "events                           [--------------------------]\n"
                "START to END                         [------------------]\n",
    .measure = measure,
    .conclude = conclude,
    .rule =
        "CUDA's events give milliseconds and OpenCL's stamps nanoseconds; a grid counts blocks and "
        "a global size counts items. Each API's timer adds its own cost, so compare `device`.",
    .answer = "0.094912 is milliseconds and 0.00010 is seconds, so they are 95 us and 100 us: as "
              "near as the second's digits can tell. They are the same thing only if both timers "
              "span the same, and the global size is 8192 x 16 x 16, not 16 x 16 x 16.",
    .exercise = "Work out the global and local sizes for `<<<dim3(4, 2), dim3(32, 8)>>>`, and "
                "check them with `twinbench geometry`. Then find the least and the most that a "
                "printed 0.00010 s can be, in microseconds.",
};
