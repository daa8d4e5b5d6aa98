/* Which loops an optimiser removes, and what one GPU thread is worth. */
#include "lesson/lesson.h"

#include "base/host.h"
#include "lesson/host_loops.h"
#include "workload/recurrence.h"

enum { LOOP_INNER = 512, SMALL = 58, FULL = 232, RECURRENCE = LOOP_COUNT - 1 };

/* No processor takes a step of a loop in less, even with vectors. */
static const double QUICKEST_STEP_NS = 0.05;

/* Four times the steps must take this many times as long, launch and all. */
static const double LEAST_GROWTH = 2;

/* On a CPU, the scheduler alone moves a launch by this much from one experiment to the next. */
static const double SCHEDULER_NS = 20e3;

typedef enum { FATE_UNKNOWN, FATE_FOLDED, FATE_RAN, FATE_COUNT } Fate;

/* What each loop stores. */
static const char *const LOOP_NAMES[LOOP_COUNT] = {"count", "j", "i", "zero", "recurrence"};
static const char *const OPTIMISER_NAMES[] = {"on", "off"};

static Status build(Builder *builder, Error *error)
{
    size_t loop = 0, unoptimised = 0;
    uint64_t outer;
    TRY(take_choice(builder, "store", LOOP_NAMES, LOOP_COUNT, &loop, error));
    TRY(take_choice(builder, "optimiser", OPTIMISER_NAMES, COUNT_OF(OPTIMISER_NAMES), &unoptimised,
                    error));
    TRY(take_count(builder, "outer", UINT32_MAX / LOOP_INNER, &outer, error));
    uint32_t bounds[] = {(uint32_t)outer, LOOP_INNER};
    uint64_t stored[LOOP_COUNT] = {outer * LOOP_INNER, LOOP_INNER, outer, 0,
                                   recurrence_after(0, outer * LOOP_INNER)};
    BufferSpec out = {"out", ROLE_OUT, .type = type_of(SCALAR_UINT, 1),
                      .expected = {FILL_CONSTANT, .low = stored[loop]}};
    TRY(add_buffer(builder, out, 1, 1, error));

    const char *kernel = arena_printf(builder->arena, "store_%s", LOOP_NAMES[loop]);
    Launch launch = launch_cuda((Shape){{1, 1, 1}}, (Shape){{1, 1, 1}});
    Argument arguments[] = {argument_buffer(0), argument_value(&bounds[0], sizeof bounds[0]),
                            argument_value(&bounds[1], sizeof bounds[1])};
    TRY(add_kernel(builder, "dead_code", kernel, &launch, arguments, COUNT_OF(arguments), error));
    Source *source = builder->side->steps->source;
    if (unoptimised && builder->side->target.api == API_CUDA)
        *source = source_embedded(API_CUDA, "dead_code.unoptimised");
    else if (unoptimised)
        strings_add(&source->flags, builder->arena, "-cl-opt-disable");
    return STATUS_OK;
}

static const Builtin LOOPS = {
    "loops", {{"store", "count"}, {"optimiser", "on"}, {"outer", "232"}}, build};

static Status run_on_host(PreparedSide *prepared, double *ns, Error *error)
{
    const Params *params = &prepared->side->params;
    size_t loop;
    TRY(choose_name("store", params_text(params, "store"), LOOP_NAMES, LOOP_COUNT, &loop, error));
    bool optimised = same_string(params_text(params, "optimiser"), OPTIMISER_NAMES[0]);
    HostLoop *run = (optimised ? HOST_LOOPS_OPTIMISED : HOST_LOOPS_UNOPTIMISED)[loop];
    uint32_t outer = (uint32_t)params_number(params, "outer");
    uint64_t start = host_now_ns();
    uint32_t stored = run(outer, LOOP_INNER);
    *ns = host_since_ns(start);
    if (stored != (uint32_t)prepared->side->buffers[0].expected.low)
        return FAIL(error, STATUS_CHECK, "the host's loop stored %u", stored);
    return STATUS_OK;
}

static Status time_host(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    return lesson_sample(prepared, run_on_host, "host_ns", side, arena, error);
}

static Label experiment(size_t loop, size_t unoptimised, unsigned outer)
{
    return label_printf("store=%s optimiser=%s outer=%u", LOOP_NAMES[loop],
                        OPTIMISER_NAMES[unoptimised], outer);
}

static void plan_experiments(LessonPlan *plan)
{
    plan->schedule.options.rule.budget_ns /= 2;
    plan->schedule.options.afterwards = time_host;
    for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++)
        for (size_t loop = 0; loop < LOOP_COUNT; loop++)
            for (unsigned outer = SMALL; outer <= FULL; outer += FULL - SMALL) {
                Label settings = experiment(loop, unoptimised, outer);
                lesson_add(plan, settings.text, &LOOPS, settings.text);
            }
}

/* The column after the targets' is the host's. */
static const Estimate *loop_time(const LessonView *view, size_t column, size_t loop,
                                 size_t unoptimised, unsigned outer)
{
    bool on_host = column == view->columns;
    return view_read(view, experiment(loop, unoptimised, outer).text, on_host ? 0 : column,
                     on_host ? "host_ns" : "device");
}

/* A loop is there if its time grows with its length, and gone if it has no time for its steps. */
static Fate fate_of(const LessonView *view, size_t column, size_t loop, size_t unoptimised)
{
    const Estimate *small = loop_time(view, column, loop, unoptimised, SMALL),
                   *full = loop_time(view, column, loop, unoptimised, FULL);
    if (!small || !full)
        return FATE_UNKNOWN;
    bool scheduled = column < view->columns && target_is_cpu(view->targets[column]);
    Estimate growth = estimate_difference(*full, *small);
    double least_ns = QUICKEST_STEP_NS * (FULL - SMALL) * LOOP_INNER;
    if (exceeds(full, LEAST_GROWTH, small) == EFFECT_SHOWN &&
        growth.low > (scheduled ? SCHEDULER_NS : least_ns))
        return FATE_RAN;
    /* A time that shrank by more than that was disturbed, and says nothing. */
    return growth.high < least_ns && growth.median > -least_ns ? FATE_FOLDED : FATE_UNKNOWN;
}

static Label rough_cell(const LessonView *view, const Estimate *ns)
{
    return ns && ns->median > 0 ? format_significant(ns->median / unit_in_ns(view->unit), 2)
                                : (Label){"-"};
}

static void tabulate(LessonView *view, size_t column)
{
    static const char *const FATES[FATE_COUNT] = {"unclear", "removed", "ran"};
    TextTable *table = document_table(view->tables);
    const char *name = column < view->columns ? view->targets[column]->name : "host";
    table_row(table, label_printf("%s, in %s", name, UNIT_NAMES[view->unit]).text, NULL);
    for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++) {
        const char *flag = unoptimised ? " -O0" : "";
        table_cell(table, label_printf("%d x %d%s", SMALL, LOOP_INNER, flag).text);
        table_cell(table, label_printf("%d x %d%s", FULL, LOOP_INNER, flag).text);
        table_cell(table, label_printf("loop%s", flag).text);
    }
    for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
        table_row(table, label_printf("store %s", LOOP_NAMES[loop]).text, NULL);
        for (size_t unoptimised = 0; unoptimised <= 1; unoptimised++) {
            table_cell(table,
                       rough_cell(view, loop_time(view, column, loop, unoptimised, SMALL)).text);
            table_cell(table,
                       rough_cell(view, loop_time(view, column, loop, unoptimised, FULL)).text);
            table_cell(table, FATES[fate_of(view, column, loop, unoptimised)]);
        }
    }
}

static void explain(LessonView *view, size_t column)
{
    static const char *const OPENINGS[FATE_COUNT] = {"This run cannot tell for those that store",
                                                     "The optimiser removed the loops that store",
                                                     "It kept those that store"};
    static const Fate ORDER[] = {FATE_FOLDED, FATE_RAN, FATE_UNKNOWN};
    Strings loops[FATE_COUNT] = {{0}}, sentences = {0};
    size_t ran_unoptimised = 0;
    if (!loop_time(view, column, 0, 0, FULL))
        return;
    tabulate(view, column);
    for (size_t loop = 0; loop < LOOP_COUNT; loop++) {
        strings_add(&loops[fate_of(view, column, loop, 0)], view->arena, LOOP_NAMES[loop]);
        ran_unoptimised += fate_of(view, column, loop, 1) == FATE_RAN;
    }
    if (!loops[FATE_FOLDED].count)
        strings_add(&sentences, view->arena, "The optimiser was not shown to remove any loop.");
    for (const Fate *fate = ORDER; fate < ORDER + COUNT_OF(ORDER); fate++)
        if (loops[*fate].count)
            strings_printf(&sentences, view->arena, "%s: %s.", OPENINGS[*fate],
                           strings_join(&loops[*fate], ", ", view->arena));
    view->shown |= loops[FATE_FOLDED].count > 0;
    view_say(view, column, "%s With it off (-O0), %zu of the %d clearly ran.",
             strings_join(&sentences, " ", view->arena), ran_unoptimised, LOOP_COUNT);
}

static void compare_with_host(LessonView *view)
{
    const Estimate *thread = loop_time(view, 0, RECURRENCE, 0, FULL),
                   *core = loop_time(view, view->columns, RECURRENCE, 0, FULL);
    if (loop_time(view, view->columns, 0, 0, FULL))
        tabulate(view, view->columns);
    if (!target_is_cpu(view->targets[0]) && exceeds(thread, 1, core) == EFFECT_SHOWN)
        view_say(view, 0,
                 "One thread takes %s times as long over the recurrence as one core of the host.",
                 times(thread, core).text);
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
    .plan = plan_experiments,
    .explain = explain,
    .conclude = compare_with_host,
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
