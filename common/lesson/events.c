/* Why an event pair reads more than the profiler. */
#include "lesson/lesson.h"

/* A part of the gap counts if it is clear of the noise, and this much of the kernel's time. */
static const double WORTH_NAMING = 0.1;

/* The first call can be read only once, so it has no interval, and must stand well clear. */
static const double CLEAR_OF_ONE_READING = 2;

/* The mistake: the stop mark is recorded only after the host has waited. */
static Status marks_around_a_wait(PreparedSide *prepared, double *ns, Error *error)
{
    OpenDevice *device = prepared->device;
    const Backend *backend = device->backend;
    Reading span;
    TRY(backend->mark(device->queue, 0, error));
    TRY(device_run(device, prepared->steps.items->job, error));
    TRY(backend->mark(device->queue, 1, error));
    TRY(device_wait(device, device->queue, error));
    TRY(backend->span(device->queue, 0, 1, &span, error));
    if (!reading_to_ns(span, ns))
        return FAIL(error, STATUS_FAILED, "a timestamp ran backwards");
    return STATUS_OK;
}

static Status time_cold(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    double ns;
    if (prepared->device->marks != TIMER_TRUE)
        return STATUS_OK;
    TRY(marks_around_a_wait(prepared, &ns, error));
    figures_set(&side->figures, arena, "cold_ns", estimate_exact(ns));
    return STATUS_OK;
}

static Status time_warm(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    if (prepared->device->marks != TIMER_TRUE)
        return STATUS_OK;
    return lesson_sample(prepared, marks_around_a_wait, "synced_ns", side, arena, error);
}

static void plan_experiments(LessonPlan *plan)
{
    plan->schedule.options.beforehand = time_cold;
    plan->schedule.options.afterwards = time_warm;
    plan->schedule.options.profile = true;
    lesson_add(plan, "fft", &BUILTIN_FFT, "");
}

/* Each of the steps leaves out one more cause than the one before. */
static const char *parts_of_gap(const LessonView *view, size_t column, const Estimate *const *steps)
{
    Arena *arena = view->arena;
    static const char *const CAUSES[] = {"the first call", "the wait inside the span",
                                         "the pair of events"};
    const Estimate *cold = steps[0], *transform = steps[COUNT_OF(CAUSES)];
    Strings added = {0}, unclear = {0};
    for (size_t i = 0; i < COUNT_OF(CAUSES); i++) {
        double factor = i ? 1 : CLEAR_OF_ONE_READING;
        if (view_exceeds(view, column, steps[i], factor, steps[i + 1]) != EFFECT_SHOWN ||
            steps[i]->median > cold->median ||
            steps[i]->median - steps[i + 1]->median < WORTH_NAMING * transform->median) {
            strings_add(&unclear, arena, CAUSES[i]);
            continue;
        }
        Estimate part = estimate_difference(*steps[i], *steps[i + 1]);
        part = i ? part : estimate_exact(part.median);
        strings_printf(&added, arena, "%s adds %s", CAUSES[i], time_of(&part).text);
    }
    Text text = {0};
    if (added.count)
        text_printf(&text, " Of the rest, %s.", strings_join(&added, ", ", arena));
    if (unclear.count)
        text_printf(&text, " This run shows no clear share for %s.",
                    strings_join(&unclear, " or ", arena));
    return text_finish(&text, arena);
}

static void explain(LessonView *view, size_t column)
{
    const Estimate *cold = view_read(view, "fft", column, "cold_ns"),
                   *transform = view_read(view, "fft", column, "device"),
                   *profile = view_read(view, "fft", column, "profile");
    const Estimate *steps[] = {cold, view_read(view, "fft", column, "synced_ns"),
                               view_read(view, "fft", column, "events"), transform};
    if (!cold || !transform)
        return;
    if (exceeds(cold, CLEAR_OF_ONE_READING, transform) != EFFECT_SHOWN) {
        view_say(view, column,
                 "This run cannot tell: the wrong way's one reading, %s, does not stand well above "
                 "the %s of a transform back to back.",
                 time_of(cold).text, time_of(transform).text);
        return;
    }
    view->shown = true;
    view_say(view, column, "The wrong way read %s, for a transform that takes %s back to back.%s%s",
             time_of(cold).text, time_of(transform).text, parts_of_gap(view, column, steps),
             view_exceeds(view, column, profile, 1 + WORTH_NAMING, transform) == EFFECT_SHOWN
                 ? " The profiler's record reads long here too."
                 : "");
}

static const LessonRow ROWS[] = {
    {"wrong: first call, wait inside", "fft", "cold_ns"},
    {"warm, wait inside", "fft", "synced_ns"},
    {"right: warm (events)", "fft", "events"},
    {"the profiler (profile)", "fft", "profile"},
    {"back to back (device)", "fft", "device"},
    {0},
};

const Lesson LESSON_EVENTS = {
    .name = "events",
    .question = "Events say 133 us for my batched FFT, and the profiler says 24.",
    .timeline = "host, wrong     (start) (load code) (launch) ................ (stop)\n"
                "device                |                       ###transform###      |\n"
                "wrong                 [--------------------------------------------]\n"
                "right, if warm                            [--------------------]\n"
                "the profiler                                  [-------------]\n",
    .plan = plan_experiments,
    .rows = ROWS,
    .explain = explain,
    .rule = "Warm up, and record the stop event before you wait for it. A pair of events still "
            "adds a cost of its own, and so may a profiler's record, so time a short kernel as "
            "many launches back to back, as `device` does.",
    .answer = "Both are true readings. The 24 us is the kernel. The 133 us is everything between "
              "the two events, so the other 109 us went on what else was there: a first call's "
              "loading, a wait before the stop event, and the launch.",
    .exercise = "Move the wait in the wrong code to after the stop event, and then add a warm-up. "
                "Predict which change removes more, and measure it. Then put 100 transforms "
                "between the right code's events, and divide by 100: what is gone now?",
};
