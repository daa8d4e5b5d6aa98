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

static void plan_experiments(LessonPlan *plan)
{
    plan->schedule.options.afterwards = read_stamps;
    plan->schedule.options.profile = true;
    lesson_add(plan, "empty", &BUILTIN_EMPTY, "");
}

/* What a program that printed the API's own number would show. */
static void explain_spelling(LessonView *view, size_t column)
{
    bool is_cuda = column == view_column_of(view, API_CUDA);
    const Estimate *ns = view_read(view, "empty", column, is_cuda ? "events" : "queued_ns");
    if (!is_known(ns))
        return;
    const SideResult *side = view_side(view, "empty", column)->result;
    Unit unit = is_cuda ? UNIT_MS : UNIT_S;
    view_say(view, column,
             "%s prints as %.*f %s, which is %s. The launch is %s, and the device counted %s.",
             is_cuda ? "The event pair" : "QUEUED to END, times 1e-9,", is_cuda ? 6 : 5,
             ns->median / unit_in_ns(unit), is_cuda ? "milliseconds" : "seconds", time_of(ns).text,
             side->launch ? side->launch : "unknown", side->witness ? side->witness : "nothing");
}

/* The paired verdict is the sharper one, where the case has it for this clock. */
static Verdict verdict_on(const LessonView *view, Clock clock)
{
    const Estimate *first = view_read(view, "empty", 0, CLOCK_NAMES[clock]),
                   *second = view_read(view, "empty", 1, CLOCK_NAMES[clock]);
    if (!is_known(first) || !is_known(second))
        return VERDICT_INCONCLUSIVE;
    const CaseResult *entry = view_side(view, "empty", 0)->entry;
    if (entry->comparison_count == 1 && entry->comparisons->clock == clock)
        return entry->comparisons->verdict;
    bool on_cpu = target_is_cpu(view->targets[0]) || target_is_cpu(view->targets[1]);
    return verdict_for(estimate_ratio(*second, *first),
                       margin_for(first->median, on_cpu ? ON_CPU : ON_GPUS));
}

static void explain_agreement(LessonView *view)
{
    static const Clock CLOCKS[] = {CLOCK_WALL, CLOCK_EVENTS, CLOCK_PROFILE, CLOCK_DEVICE};
    static const struct {
        Verdict verdict;
        const char *opening;
    } SENTENCES[] = {{VERDICT_SLOWER, "The two differ on"},
                     {VERDICT_INCONCLUSIVE, "This run cannot tell on"},
                     {VERDICT_SAME, "They agree on"}};
    if (view->columns != 2)
        return;
    Strings lists[VERDICT_COUNT] = {{0}}, sentences = {0};
    for (size_t i = 0; i < COUNT_OF(CLOCKS); i++) {
        Verdict verdict = verdict_on(view, CLOCKS[i]);
        strings_add(&lists[verdict == VERDICT_FASTER ? VERDICT_SLOWER : verdict], view->arena,
                    CLOCK_NAMES[CLOCKS[i]]);
    }
    for (size_t i = 0; i < COUNT_OF(SENTENCES); i++)
        if (lists[SENTENCES[i].verdict].count)
            strings_printf(&sentences, view->arena, "%s: %s.", SENTENCES[i].opening,
                           strings_join(&lists[SENTENCES[i].verdict], ", ", view->arena));
    view->shown = lists[VERDICT_INCONCLUSIVE].count < COUNT_OF(CLOCKS) &&
                  view_column_of(view, API_CUDA) != NO_SIDE;
    view_say(view, NO_SIDE, "%s", strings_join(&sentences, " ", view->arena));
}

static const LessonRow ROWS[] = {
    {"host clock with a wait (wall)", "empty", "wall"},
    {"QUEUED to END", "empty", "queued_ns"},
    {"SUBMIT to END", "empty", "submitted_ns"},
    {"event or marker pair (events)", "empty", "events"},
    {"CUPTI; START to END (profile)", "empty", "profile"},
    {"back to back (device)", "empty", "device"},
    {0},
};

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
    .plan = plan_experiments,
    .rows = ROWS,
    .explain = explain_spelling,
    .conclude = explain_agreement,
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
