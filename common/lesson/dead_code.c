/* Which loops an optimiser removes, and what one GPU thread is worth. */
#include "lesson/lesson.h"
#include "lesson/loops.h"

enum { SMALL = 58, FULL = 232, RECURRENCE = LOOP_COUNT - 1 };
static const unsigned THREADS[] = {1, 4, 8, 16, 64};

/* No processor takes a step of a loop in less, even with vectors. */
static const double QUICKEST_STEP_NS = 0.05;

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
    run->options.afterwards = NULL;
    for (size_t i = 0; i < COUNT_OF(THREADS); i++) {
        Label settings = label_printf("block=%u", THREADS[i]);
        lesson_measure(run, settings.text, &BUILTIN_COUNT, settings.text);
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

/* A loop is there if its time grows with its length. */
static Fate fate_of(const Page *page, size_t column, size_t loop, size_t unoptimised)
{
    const Estimate *small = loop_time(page, column, loop, unoptimised, SMALL),
                   *full = loop_time(page, column, loop, unoptimised, FULL);
    if (!small || !full)
        return FATE_UNKNOWN;
    Estimate growth = estimate_difference(*full, *small);
    double least_ns = QUICKEST_STEP_NS * (FULL - SMALL) * LOOP_INNER;
    return growth.low > least_ns ? FATE_RAN : growth.high < least_ns ? FATE_FOLDED : FATE_UNKNOWN;
}

static void tabulate(Page *page)
{
    static const char *const MARKS[FATE_COUNT] = {"?", "folded", "ran"};
    double unit_ns = unit_in_ns(page->style->unit);
    Grid grid = {.arena = &page->arena};
    grid_row(&grid, label_printf("%d, %d x %d, in %s", SMALL, FULL, LOOP_INNER,
                                 UNIT_NAMES[page->style->unit])
                        .text);
    for (size_t column = 0; column <= page->columns; column++)
        grid_cell(&grid, column < page->columns ? page_target(page, column)->name : "host");
    for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++)
        for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
            grid_row(&grid,
                     label_printf("store %s%s", LOOP_NAMES[loop], unoptimised ? ", -O0" : "").text);
            for (size_t column = 0; column <= page->columns; column++) {
                const Estimate *small = loop_time(page, column, loop, unoptimised, SMALL),
                               *full = loop_time(page, column, loop, unoptimised, FULL);
                grid_cell(&grid,
                          small && full
                              ? label_printf("[%s, %s] %6s",
                                             format_significant(small->median / unit_ns, 2).text,
                                             format_significant(full->median / unit_ns, 2).text,
                                             MARKS[fate_of(page, column, loop, unoptimised)])
                                    .text
                              : "-");
            }
        }
    page_print(page, &grid);
}

static const char *survivors(Page *page, size_t column, size_t unoptimised, size_t *folded)
{
    Strings names = {0};
    *folded = 0;
    for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
        Fate fate = fate_of(page, column, loop, unoptimised);
        *folded += fate == FATE_FOLDED;
        if (fate == FATE_RAN)
            strings_add(&names, &page->arena, LOOP_NAMES[loop]);
    }
    return names.count == LOOP_COUNT ? "all five"
           : names.count             ? strings_join(&names, ", ", &page->arena)
                                     : "none";
}

static const char *against_host(Page *page, size_t column)
{
    const Estimate *core = loop_time(page, page->columns, RECURRENCE, 0, FULL),
                   *thread = page_read(page, "block=1", column, "device");
    if (!core || !thread)
        return "";
    const char *alone = arena_printf(
        &page->arena, " In `count`, one thread takes %s times as long as one core of the host",
        times(thread, core).text);
    for (size_t i = 0; i < COUNT_OF(THREADS); i++) {
        const Estimate *all =
            page_read(page, label_printf("block=%u", THREADS[i]).text, column, "device");
        Estimate in_turn = estimate_scale(*core, THREADS[i]);
        if (all && clearly_above(&in_turn, 1.1, all))
            return arena_printf(
                &page->arena, "%s, but %u threads win: %s, against %s for that core.", alone,
                THREADS[i], format_time(all->median).text, format_time(in_turn.median).text);
    }
    return arena_printf(&page->arena, "%s, and a group of %u does not beat that core.", alone,
                        THREADS[COUNT_OF(THREADS) - 1]);
}

static void conclude(Page *page)
{
    tabulate(page);
    for (size_t column = 0; column < page->columns; column++) {
        if (!loop_time(page, column, RECURRENCE, 0, FULL))
            continue;
        size_t folded, folded_anyway;
        const char *optimised = survivors(page, column, 0, &folded),
                   *plain = survivors(page, column, 1, &folded_anyway);
        const char *opening =
            folded ? arena_printf(&page->arena, "The optimiser removed %zu of the 5 loops.", folded)
                   : "The effect does not show on this device: no loop was clearly removed.";
        page_say(page, column,
                 "%s The time grows with the size for: %s; and without optimisation for: %s.%s",
                 opening, optimised, plain, against_host(page, column));
    }
}

const Lesson LESSON_DEAD_CODE = {
    .name = "dead-code",
    .question =
        "My 232 x 512 loop takes 6.29 ms if I store the count or j, and 0.3 ms if I store i or "
        "zero. Unoptimised gcc takes 0.31 ms whatever I store. Why?",
    .wrong = {"for (i = 0; i < 232; i++) for (j = 0; j < 512; j++) count++;  *out = i;",
              "for (i = 0; i < 232; i++) for (j = 0; j < 512; j++) count++;  *out = count;"},
    .right = {"... c = (c ^ (c >> 15)) * 1664525u + 1u;  *out = c;   /* -G is nvcc's -O0 */",
              "... c = (c ^ (c >> 15)) * 1664525u + 1u;  *out = c;   /* or -cl-opt-disable */"},
    .timeline = "host            launch  wait...............................\n"
                "device, folded          #store#\n"
                "the timer               [-----]                               at every size\n"
                "device, ran             ###loop###################  #store#\n"
                "the timer               [---------------------------------]   grows with the size",
    .measure = measure,
    .conclude = conclude,
    .rule =
        "A compiler keeps only the work that the stored result needs, and it knows closed forms. "
        "Time two sizes: if the time does not grow, the loop is gone. A GPU wins by its numbers, "
        "not by the speed of one thread.",
};
