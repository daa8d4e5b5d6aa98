/* What a host clock times when nothing waits. */
#include "lesson/lesson.h"

#include "base/host.h"

static const unsigned LENGTHS[] = {512, 1024, 2048, 4096, 8192};
static const char *const KINDS[] = {"c2c", "r2c"};

/* Small, so that what it is billed for is not lost in its own time. */
enum { COPIED_BYTES = 4096 };

/* The lesson is about host clocks, so it does not wait for `device` to be precise. */
enum { GPU_SAMPLES = 16 };

/* A wait has a cost of its own, so only a reading this many times longer shows the work. */
static const double WORTH_NAMING = 2;

static Label experiment(size_t kind, size_t length)
{
    return label_printf("%s %u", KINDS[kind], LENGTHS[length]);
}

static Status copy_alone(PreparedSide *prepared, double *ns, Error *error)
{
    static char copy[COPIED_BYTES];
    uint64_t start = host_now_ns();
    TRY(device_read(prepared->device, prepared->buffers[1], 0, copy, sizeof copy, error));
    *ns = host_since_ns(start);
    return STATUS_OK;
}

static Status copy_next(PreparedSide *prepared, double *ns, Error *error)
{
    TRY(prepared->device->backend->enqueue(prepared->steps.items->job, prepared->device->queue,
                                           error));
    return copy_alone(prepared, ns, error);
}

static Status time_copies(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    TRY(lesson_sample(prepared, copy_next, "copy_next_ns", side, arena, error));
    return lesson_sample(prepared, copy_alone, "copy_alone_ns", side, arena, error);
}

static void plan_experiments(LessonPlan *plan)
{
    plan->schedule.options.afterwards = time_copies;
    plan->schedule.options.rule =
        (StopRule){.samples = lesson_has_cpu(plan) ? FEWEST_FOR_RANKS : GPU_SAMPLES};
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        for (size_t i = 0; i < COUNT_OF(LENGTHS); i++)
            lesson_add(plan, experiment(kind, i).text, &BUILTIN_FFT,
                       label_printf("kind=%s length=%u", KINDS[kind], LENGTHS[i]).text);
}

static void tabulate(LessonView *view, size_t column)
{
    static const char *const READINGS[] = {"enqueue", "wall", "copy_next_ns"};
    TextTable *table = document_table(view->tables);
    table_row(table,
              label_printf("%s, in %s", view->targets[column]->name, UNIT_NAMES[view->unit]).text,
              "no wait", "with a wait", "next copy, 4 KiB", NULL);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        for (size_t i = 0; i < COUNT_OF(LENGTHS); i++) {
            Label name = experiment(kind, i);
            table_row(table, label_printf("%s x 500", name.text).text, NULL);
            for (size_t j = 0; j < COUNT_OF(READINGS); j++)
                table_cell(
                    table,
                    time_cell(view_read(view, name.text, column, READINGS[j]), view->unit).text);
        }
}

static void explain(LessonView *view, size_t column)
{
    size_t last = COUNT_OF(LENGTHS) - 1;
    Label c2c = experiment(0, last);
    const Estimate *no_wait = view_read(view, c2c.text, column, "enqueue");
    const Estimate *waited = view_read(view, c2c.text, column, "wall");
    const Estimate *real = view_read(view, experiment(1, last).text, column, "wall");
    const Estimate *next = view_read(view, c2c.text, column, "copy_next_ns");
    const Estimate *alone = view_read(view, c2c.text, column, "copy_alone_ns");
    tabulate(view, column);
    if (!no_wait || !waited)
        return;
    Effect effect = exceeds(waited, WORTH_NAMING, no_wait);
    if (effect != EFFECT_SHOWN) {
        view_say(view, column, "%s: at length %u the clock reads %s with no wait, and %s with one.",
                 effect == EFFECT_ABSENT ? "The effect is small on this device"
                                         : "This run cannot tell",
                 LENGTHS[last], time_of(no_wait).text, time_of(waited).text);
        return;
    }
    Text more = {0};
    if (is_known(real))
        text_printf(&more,
                    " An R2C that was waited for then seems to take %s times as long as the C2C, "
                    "when it takes %s times as long.",
                    times(real, no_wait).text, times(real, waited).text);
    if (exceeds(next, WORTH_NAMING, alone) == EFFECT_SHOWN)
        text_printf(&more, " The next copy, of only 4 KiB, is billed for it: %s, against %s alone.",
                    time_of(next).text, time_of(alone).text);
    view->shown = true;
    view_say(view, column,
             "With no wait the clock misses the transform: at length %u it reads %s, against %s.%s",
             LENGTHS[last], time_of(no_wait).text, time_of(waited).text,
             text_finish(&more, view->arena));
}

const Lesson LESSON_ASYNC = {
    .name = "async",
    .question = "By gettimeofday, C2C is 10 to 70 times faster than R2C.",
    .timeline = "host            (launch) (copy) .............................\n"
                "device                   ########transform######## ##copy####\n"
                "no wait         [------]\n"
                "with a wait     [--------------------------------]\n"
                "the next copy            [----------------------------------]\n",
    .plan = plan_experiments,
    .explain = explain,
    .rule = "A launch returns before the work is done. Wait before you start a host clock, and "
            "again before you stop it, or the next call that waits gets the bill.",
    .answer = "The 10 to 70 does not compare two transforms. It is what you get when one clock "
              "stops as the call returns, and the other after a wait: a launch against a whole "
              "transform. Wait in both, and then compare them.",
    .exercise = "Delete the first wait of the right code, and keep the second. Whose work is in "
                "the reading now? Then raise the batch from 500 to 2000, and say beforehand which "
                "of the two readings will grow.",
};
