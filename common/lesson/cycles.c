/* Timing inside a kernel, with the multiprocessors' cycle counters. */
#include "lesson/lesson.h"

#include "base/host.h"
#include "workload/recurrence.h"

#include <math.h>
#include <time.h>

/* Few enough groups that any GPU runs them all at once, so that the longest is the kernel. */
enum { GROUPS = 8, GROUP_SIZE = 32, STEPS = 2000, FEWER_STEPS = 100, SEEDS = 16 };
enum { OUT, PER_GROUP, ONE_CELL };

static const double RATE_RESOLUTION = 0.001; /* the rate is read over about a thousand ticks */

static const double CYCLES_IN_WRAP = 0x1p32; /* of an int */
static const double MISLEADING = 0.05;       /* a share of the true count */

static Status verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    for (size_t i = 0; i < side->buffers[OUT].count; i++)
        if (((const uint32_t *)contents[OUT])[i] !=
            recurrence_after(i % SEEDS, STEPS - FEWER_STEPS * (i / GROUP_SIZE)))
            return FAIL(error, STATUS_CHECK, "thread %zu's recurrence is not the host's", i);
    text_printf(&finding->summary, "every thread's recurrence matches the host's");
    return STATUS_OK;
}

static Status build(Builder *builder, Error *error)
{
    static const uint32_t steps = STEPS;
    BufferSpec stamps = {.name = "stamps", .role = ROLE_SCRATCH, .type = type_of(SCALAR_ULONG, 1)};
    TRY(add_buffer(builder, (BufferSpec){"out", ROLE_OUT, .type = type_of(SCALAR_UINT, 1)}, GROUPS,
                   GROUP_SIZE, error));
    TRY(add_buffer(builder, stamps, GROUPS, 2, error));
    TRY(add_buffer(builder, stamps, 1, 2, error));
    Launch launch = launch_cuda((Shape){{GROUPS, 1, 1}}, (Shape){{GROUP_SIZE, 1, 1}});
    Argument arguments[] = {argument_buffer(OUT), argument_buffer(PER_GROUP),
                            argument_buffer(ONE_CELL), argument_value(&steps, sizeof steps)};
    builder->side->checks.verify = verify;
    return add_kernel(builder, "stamps", "stamps", &launch, arguments, COUNT_OF(arguments), error);
}

static const Builtin STAMPS = {.name = "stamps", .build = build};

static Status longest_group(PreparedSide *prepared, double *cycles, Error *error)
{
    uint64_t stamps[GROUPS][2];
    TRY(device_run(prepared->device, prepared->steps.items->job, error));
    TRY(device_read(prepared->device, prepared->buffers[PER_GROUP], 0, stamps, sizeof stamps,
                    error));
    *cycles = 0;
    for (size_t i = 0; i < GROUPS; i++)
        *cycles = fmax(*cycles, (double)(stamps[i][1] - stamps[i][0]));
    return STATUS_OK;
}

/* The lowest and highest that the shared cell gives. */
static Status read_race(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    enum { LAUNCHES = 32 };
    uint64_t cell[2];
    double readings[LAUNCHES];
    Estimate race = {0, INFINITY, -INFINITY};
    for (size_t i = 0; i < LAUNCHES; i++) {
        TRY(device_run(prepared->device, prepared->steps.items->job, error));
        TRY(device_read(prepared->device, prepared->buffers[ONE_CELL], 0, cell, sizeof cell,
                        error));
        readings[i] = (double)(int64_t)(cell[1] - cell[0]);
        race = (Estimate){median_of(readings, i + 1), fmin(race.low, readings[i]),
                          fmax(race.high, readings[i])};
    }
    figures_set(&side->figures, arena, "raced_cycles", race);
    return STATUS_OK;
}

/* Launches until a stamp is negative as an int, which takes at most half of a wrap. */
static Status catch_a_wrap(PreparedSide *prepared, double wrap_ns, SideResult *side, Arena *arena,
                           Error *error)
{
    uint64_t stamp, start = host_now_ns();
    do {
        TRY(device_run(prepared->device, prepared->steps.items->job, error));
        TRY(device_read(prepared->device, prepared->buffers[PER_GROUP], 0, &stamp, sizeof stamp,
                        error));
        watch_beat();
    } while ((int32_t)(uint32_t)stamp >= 0 && host_since_ns(start) < wrap_ns);
    figures_set(&side->figures, arena, "stamp_as_int", estimate_exact((int32_t)(uint32_t)stamp));
    return STATUS_OK;
}

static Status read_stamps(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    const Estimate *rate = figures_find(&side->figures, FIGURE_CLOCK_RATE);
    if (!rate)
        return STATUS_OK;
    double ns_per_cycle = unit_in_ns(UNIT_S) / rate->median;
    TRY(lesson_sample(prepared, longest_group, "cycles", side, arena, error));
    Estimate cycles = *figures_find(&side->figures, "cycles");
    double rate_doubt = fmax(estimate_doubt(*rate) / rate->median, RATE_RESOLUTION);
    figures_set(&side->figures, arena, "stamped_ns",
                estimate_scale(estimate_widen(cycles, cycles.median * rate_doubt), ns_per_cycle));
    figures_set(&side->figures, arena, "by_clocks_per_sec_ns",
                estimate_scale(cycles, unit_in_ns(UNIT_S) / CLOCKS_PER_SEC));
    TRY(read_race(prepared, side, arena, error));
    return catch_a_wrap(prepared, CYCLES_IN_WRAP * ns_per_cycle, side, arena, error);
}

static void plan_experiments(LessonPlan *plan)
{
    plan->schedule.options.afterwards = read_stamps;
    lesson_add(plan, "stamps", &STAMPS, "");
}

/* A recording may lack a negative stamp. Then this works out when the next one was due. */
static const char *wrapped_stamp(double as_int, double cycles, double hz, Arena *arena)
{
    if (as_int < 0)
        return arena_printf(arena, "Cut to an int, one of its stamps was %.0f", as_int);
    return arena_printf(arena,
                        "Cut to an int, one stamp was %.0f. At that rate, a group that began %s "
                        "later would stamp %d and then %.0f",
                        as_int, format_time((INT32_MAX - as_int) / hz * unit_in_ns(UNIT_S)).text,
                        INT32_MAX, INT32_MAX + round(cycles) - CYCLES_IN_WRAP);
}

static void explain(LessonView *view, size_t column)
{
    const Estimate *cycles = view_read(view, "stamps", column, "cycles"),
                   *raced = view_read(view, "stamps", column, "raced_cycles");
    const Estimate *rate = view_read(view, "stamps", column, FIGURE_CLOCK_RATE),
                   *as_int = view_read(view, "stamps", column, "stamp_as_int");
    const Estimate *stamped = view_read(view, "stamps", column, "stamped_ns"),
                   *events = view_read(view, "stamps", column, "events");
    if (!is_known(cycles) || !raced || !is_known(rate) || !as_int || !stamped) {
        view_say(view, column,
                 "There are no stamps: twinbench reads a cycle counter only on NVIDIA's GPUs.");
        return;
    }
    double off = fmax(raced->high - cycles->median, cycles->median - raced->low);
    const char *overhead = "";
    if (exceeds(events, 1 + MISLEADING, stamped) == EFFECT_SHOWN) {
        Estimate more = estimate_difference(*events, *stamped);
        overhead = arena_printf(view->arena, " Events read %s more.", time_of(&more).text);
    }
    view->shown = true;
    view_say(view, column,
             "The longest group took %.0f cycles, which is %s at the measured %s GHz.%s One cell "
             "for all threads gave %.0f to %.0f cycles, so %s. %s: an int wraps every %s.",
             cycles->median, time_of(stamped).text, format_significant(rate->median / 1e9, 3).text,
             overhead, raced->low, raced->high,
             off > MISLEADING * cycles->median ? "the race gave a wrong answer"
                                               : "the race did no harm in this run",
             wrapped_stamp(as_int->median, cycles->median, rate->median, view->arena),
             format_time(CYCLES_IN_WRAP / rate->median * unit_in_ns(UNIT_S)).text);
}

static const LessonRow ROWS[] = {
    {"wrong: ticks / CLOCKS_PER_SEC", "stamps", "by_clocks_per_sec_ns"},
    {"right: cycles / measured rate", "stamps", "stamped_ns"},
    {"without its launch (net)", "stamps", "net"},
    {"an event pair (events)", "stamps", "events"},
    {0},
};

const Lesson LESSON_CYCLES = {
    .name = "cycles",
    .question = "How do I time a kernel without its launch, and why is my clock() negative?",
    .needs_gpu = true,
    .timeline = "host            (launch) .....................................\n"
                "group 0                       | ##########work######### |\n"
                "group 1                          | #######work####### |\n"
                "the longest                   [-------------------------]\n"
                "events                 [-------------------------------------]\n",
    .plan = plan_experiments,
    .rows = ROWS,
    .explain = explain,
    .rule = "A tick is a cycle of one multiprocessor. Take two 64-bit stamps in the same thread, "
            "store one difference for each group, and divide by a clock rate that you measured.",
    .answer = "Stamp inside the kernel, where the launch is already over, or read `net`. Your "
              "`clock()` is negative because an int keeps 32 bits of the count: the cycle after "
              "2147483647 reads -2147483648, and at 2 GHz half of every 2.1 s is negative.",
    .exercise =
        "A kernel's two int stamps are 2147480000 and -2147420000, and the clock runs at 2 GHz. "
        "How long did it take? How long may a kernel be before two such stamps cannot tell you?",
};
