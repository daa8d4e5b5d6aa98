/* Which loops an optimiser removes, and what one GPU thread is worth. */
#include "lesson/lesson.h"
#include "lesson/loops.h"

enum { SMALL = 58, FULL = 232, RECURRENCE = LOOP_COUNT - 1 };

/* No processor takes a step of a loop in less, even with vectors. */
static const double QUICKEST_STEP_NS = 0.05;

/* Four times the steps must take this many times as long, launch and all. */
static const double LEAST_GROWTH = 2;

/* On a CPU, the scheduler alone moves a launch by this much from one experiment to the next. */
static const double SCHEDULER_NS = 20e3;

typedef enum { FATE_UNKNOWN, FATE_FOLDED, FATE_RAN, FATE_COUNT } Fate;

static Label experiment(size_t loop, size_t unoptimised, unsigned outer)
{
    return label_printf("store=%s optimiser=%s outer=%u", LOOP_NAMES[loop],
                        OPTIMISER_NAMES[unoptimised], outer);
}

static void measure(LessonRun *run)
{
    run->options.rule.budget_ns /= 2;
    run->options.afterwards = loops_time_host;
    for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++)
        for (size_t loop = 0; loop < LOOP_COUNT; loop++)
            for (unsigned outer = SMALL; outer <= FULL; outer += FULL - SMALL) {
                Label settings = experiment(loop, unoptimised, outer);
                lesson_measure(run, settings.text, &BUILTIN_LOOPS, settings.text);
            }
}

/* The column after the targets' is the host's. */
static const Estimate *loop_time(const Page *page, size_t column, size_t loop, size_t unoptimised,
                                 unsigned outer)
{
    bool on_host = column == page->columns;
    return page_read(page, experiment(loop, unoptimised, outer).text, on_host ? 0 : column,
                     on_host ? "host_ns" : "device");
}

/* A loop is there if its time grows with its length, and gone if it has no time for its steps. */
static Fate fate_of(const Page *page, size_t column, size_t loop, size_t unoptimised)
{
    const Estimate *small = loop_time(page, column, loop, unoptimised, SMALL),
                   *full = loop_time(page, column, loop, unoptimised, FULL);
    if (!small || !full)
        return FATE_UNKNOWN;
    bool scheduled = column < page->columns && target_is_cpu(page_target(page, column));
    Estimate growth = estimate_difference(*full, *small);
    double least_ns = QUICKEST_STEP_NS * (FULL - SMALL) * LOOP_INNER;
    if (exceeds(full, LEAST_GROWTH, small) == EFFECT_SHOWN &&
        growth.low > (scheduled ? SCHEDULER_NS : least_ns))
        return FATE_RAN;
    /* A time that shrank by more than that was disturbed, and says nothing. */
    return growth.high < least_ns && growth.median > -least_ns ? FATE_FOLDED : FATE_UNKNOWN;
}

static void add_time(const Page *page, Grid *grid, const Estimate *ns)
{
    grid_cell(grid, ns && ns->median > 0
                        ? format_significant(ns->median / unit_in_ns(page->unit), 2).text
                        : "-");
}

static void tabulate(Page *page, size_t column)
{
    static const char *const FATES[FATE_COUNT] = {"unclear", "removed", "ran"};
    Grid grid = {.arena = page->arena};
    grid_row(&grid, label_printf("%s, in %s",
                                 column < page->columns ? page_target(page, column)->name : "host",
                                 UNIT_NAMES[page->unit])
                        .text);
    for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++) {
        const char *flag = unoptimised ? " -O0" : "";
        grid_cell(&grid, label_printf("%d x %d%s", SMALL, LOOP_INNER, flag).text);
        grid_cell(&grid, label_printf("%d x %d%s", FULL, LOOP_INNER, flag).text);
        grid_cell(&grid, label_printf("loop%s", flag).text);
    }
    for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
        grid_row(&grid, label_printf("store %s", LOOP_NAMES[loop]).text);
        for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++) {
            add_time(page, &grid, loop_time(page, column, loop, unoptimised, SMALL));
            add_time(page, &grid, loop_time(page, column, loop, unoptimised, FULL));
            grid_cell(&grid, FATES[fate_of(page, column, loop, unoptimised)]);
        }
    }
    page_add_table(page, &grid);
}

static void explain(Page *page, size_t column)
{
    static const char *const OPENINGS[FATE_COUNT] = {"This run cannot tell for those that store",
                                                     "The optimiser removed the loops that store",
                                                     "It kept those that store"};
    static const Fate ORDER[] = {FATE_FOLDED, FATE_RAN, FATE_UNKNOWN};
    Strings loops[FATE_COUNT] = {{0}}, sentences = {0};
    size_t ran_unoptimised = 0;
    for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
        strings_add(&loops[fate_of(page, column, loop, 0)], page->arena, LOOP_NAMES[loop]);
        ran_unoptimised += fate_of(page, column, loop, 1) == FATE_RAN;
    }
    if (!loops[FATE_FOLDED].count)
        strings_add(&sentences, page->arena, "The optimiser was not shown to remove any loop.");
    for (const Fate *fate = ORDER; fate < ORDER + COUNT_OF(ORDER); fate++)
        if (loops[*fate].count)
            strings_printf(&sentences, page->arena, "%s: %s.", OPENINGS[*fate],
                           strings_join(&loops[*fate], ", ", page->arena));
    page->shown |= loops[FATE_FOLDED].count > 0;
    page_say(page, column, "%s With it off (-O0), %zu of the %d clearly ran.",
             strings_join(&sentences, " ", page->arena), ran_unoptimised, LOOP_COUNT);
}

static void compare_with_host(Page *page)
{
    const Estimate *thread = loop_time(page, 0, RECURRENCE, 0, FULL),
                   *core = loop_time(page, page->columns, RECURRENCE, 0, FULL);
    if (!target_is_cpu(page_target(page, 0)) && exceeds(thread, 1, core) == EFFECT_SHOWN)
        page_say(page, 0,
                 "One thread takes %s times as long over the recurrence as one core of the host.",
                 times(thread, core).text);
}

static void conclude(Page *page)
{
    for (size_t column = 0; column <= page->columns; column++) {
        if (!loop_time(page, column, 0, 0, FULL))
            continue;
        tabulate(page, column);
        if (column < page->columns)
            explain(page, column);
    }
    compare_with_host(page);
}

const Lesson LESSON_DEAD_CODE = {
    .name = "dead-code",
    .question = "My 232 x 512 loop takes 6.29 ms if I store the count or j, and 0.3 ms if I store "
                "i or zero. Unoptimised gcc takes 0.31 ms whatever I store. Why?",
    .timeline = "host            (launch) .......................................\n"
                "loop removed             #store#\n"
                "at any size              [-----]\n"
                "loop kept                ##############loop############# #store#\n"
                "grows with size          [-------------------------------------]\n",
    .measure = measure,
    .conclude = conclude,
    .rule = "A compiler keeps only the work that the stored result needs, and it knows closed "
            "forms. Time two sizes: if the time does not grow, the loop is gone. A GPU wins by its "
            "numbers, not by the speed of one thread.",
    .answer = "Only the 6.29 ms is your loop: 118,784 steps at about 50 ns each. Storing i or zero "
              "needs no inner loop, so the 0.3 ms is a launch with that loop removed. Unoptimised "
              "gcc removes nothing, and its 0.31 ms is 2.6 ns a step: one CPU core is 20 times as "
              "quick as that one thread.",
    .exercise = "Make the wrong kernel store `count`. Say beforehand whether its time will grow "
                "with `outer`, and measure it. Then run `twinbench run count --set block=1,8,64`: "
                "how does the time change as threads are added?",
};
