/* Timing inside a kernel, with the multiprocessors' cycle counters. */
#include "lesson/lesson.h"

#include "workload/recurrence.h"

#include <math.h>
#include <time.h>

/* Few enough groups that any GPU runs them all at once, so that the longest is the kernel. */
enum { GROUPS = 8, GROUP_SIZE = 32, STEPS = 2000, FEWER_STEPS = 100, SEEDS = 16 };
enum { OUT, PER_GROUP, ONE_CELL };

static const double RATE_RESOLUTION = 0.001; /* the rate is read over about a thousand ticks */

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
    BufferSpec stamps = {.name = "stamps", .role = ROLE_SCRATCH, .type = {SCALAR_ULONG, 1}};
    TRY(add_buffer(builder, (BufferSpec){"out", ROLE_OUT, .type = {SCALAR_UINT, 1}}, GROUPS,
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

/* The lowest and highest that the shared cell gives, and what an int would keep of a stamp. */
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
    figures_set(&side->figures, arena, "stamp_as_int", estimate_exact((int32_t)(uint32_t)cell[0]));
    return STATUS_OK;
}

static Status read_stamps(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    const Estimate *rate = figures_find(&side->figures, FIGURE_CLOCK_RATE);
    if (!rate)
        return STATUS_OK;
    double ns_per_cycle;
    reading_to_ns(reading_from_cycles(0, 1, rate->median), &ns_per_cycle);
    TRY(lesson_sample(prepared, longest_group, "cycles", side, arena, error));
    Estimate cycles = *figures_find(&side->figures, "cycles");
    double rate_doubt = fmax(estimate_doubt(*rate) / rate->median, RATE_RESOLUTION);
    figures_set(&side->figures, arena, "stamped_ns",
                estimate_scale(estimate_widen(cycles, cycles.median * rate_doubt), ns_per_cycle));
    figures_set(&side->figures, arena, "by_clocks_per_sec_ns",
                estimate_scale(cycles, unit_in_ns(UNIT_S) / CLOCKS_PER_SEC));
    return read_race(prepared, side, arena, error);
}

static void measure(LessonRun *run)
{
    run->options.afterwards = read_stamps;
    lesson_measure(run, "stamps", &STAMPS, "");
}

static void explain_stamps(Page *page, size_t column)
{
    const Estimate *cycles = page_read(page, "stamps", column, "cycles"),
                   *raced = page_read(page, "stamps", column, "raced_cycles");
    const Estimate *rate = page_read(page, "stamps", column, FIGURE_CLOCK_RATE),
                   *as_int = page_read(page, "stamps", column, "stamp_as_int");
    const Estimate *stamped = page_read(page, "stamps", column, "stamped_ns"),
                   *net = page_read(page, "stamps", column, "net");
    if (!cycles || !raced || !rate || !as_int || !stamped || !net) {
        page_say(page, column,
                 "The stamps are left out: only NVIDIA's GPUs let both APIs read a cycle counter.");
        return;
    }
    bool misled =
        fmax(raced->high - cycles->median, cycles->median - raced->low) > 0.05 * cycles->median;
    page_say(
        page, column,
        "The longest group took %.0f cycles. At the measured %s GHz that is %s, and `net` is %s. "
        "One cell for all "
        "threads gave %.0f to %.0f cycles, so %s. Cut to an int, the last start stamp was %.0f: "
        "such a count "
        "wraps every %s, and is negative half of the time.",
        cycles->median, format_significant(rate->median / 1e9, 3).text,
        format_time(stamped->median).text, format_time(net->median).text, raced->low, raced->high,
        misled ? "the race gave a wrong answer"
               : "the race does not show on this device, whose counters run in step",
        as_int->median, format_time(0x1p32 / rate->median * unit_in_ns(UNIT_S)).text);
}

static void explain_events(Page *page, size_t column)
{
    const Estimate *events = page_read(page, "stamps", column, "events"),
                   *net = page_read(page, "stamps", column, "net");
    if (!events || !net)
        return;
    if (clearly_above(events, 1.01, net))
        page_say(page, column, "Events are not free: they read %s more than the kernel takes.",
                 format_time(events->median - net->median).text);
    else
        page_say(page, column,
                 "The events' overhead does not show on this device, beside a kernel of %s.",
                 format_time(net->median).text);
}

static void conclude(Page *page)
{
    Grid grid = page_grid(page);
    page_row(page, &grid, "wrong: ticks / CLOCKS_PER_SEC", "stamps", "by_clocks_per_sec_ns");
    page_row(page, &grid, "right: cycles / measured rate", "stamps", "stamped_ns");
    page_row(page, &grid, "without its launch (net)", "stamps", "net");
    page_row(page, &grid, "an event pair (events)", "stamps", "events");
    page_print(page, &grid);
    for (size_t column = 0; column < page->columns; column++) {
        explain_stamps(page, column);
        explain_events(page, column);
    }
}

const Lesson LESSON_CYCLES = {
    .name = "cycles",
    .question = "How do I time a kernel without its launch, and why is my clock() negative?",
    .wrong = {"*start = (int)clock(); work(); *stop = (int)clock();   /* every thread */\n"
              "seconds = (*stop - *start) / (double)CLOCKS_PER_SEC;",
              "asm volatile(\"mov.u32 %0, %%clock;\" : \"=r\"(t)); *start = t; /* likewise */"},
    .right = {"long long start = clock64(); work(); __syncthreads();\n"
              "if (threadIdx.x == 0) cycles[blockIdx.x] = clock64() - start;",
              "asm volatile(\"mov.u64 %0, %%clock64;\" : \"=l\"(start));  /* NVIDIA only */\n"
              "if (get_local_id(0) == 0) cycles[get_group_id(0)] = end - start;"},
    .timeline = "host         launch  wait.........................\n"
                "group 0              |    s###########e         |    on its own counter\n"
                "group 1              |     s###########e        |    on another\n"
                "stamps, net               [-----------]\n"
                "events               [--------------------------]",
    .measure = measure,
    .conclude = conclude,
    .rule = "A tick is a cycle of one multiprocessor. Take two 64-bit stamps in the same thread, "
            "store one difference for each group, and divide by a clock rate that you measured.",
};
