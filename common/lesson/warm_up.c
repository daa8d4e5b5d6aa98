/* What is paid once, beside what is paid for every launch. */
#include "lesson/lesson.h"

static const struct {
    const char *title, *experiment, *name;
} COSTS[] = {
    {"loading the driver", "kernel", "driver_ns"},
    {"creating the context", "kernel", "context_ns"},
    {"the process's first kernel", "kernel", "first_kernel_ns"},
    {"building or loading a kernel", "kernel", "prepare"},
    {"that kernel's first launch", "kernel", "first"},
    {"making an FFT plan", "fft", "prepare"},
    {"the FFT's first call", "fft", "first"},
};

static Status read_start(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    (void)error;
    figures_set(&side->figures, arena, "driver_ns", estimate_exact(prepared->device->driver_ns));
    figures_set(&side->figures, arena, "context_ns", estimate_exact(prepared->device->context_ns));
    figures_set(&side->figures, arena, "first_kernel_ns",
                estimate_exact(prepared->device->first_kernel_ns));
    return STATUS_OK;
}

static void measure(LessonRun *run)
{
    run->options.afterwards = read_start;
    lesson_measure(run, "kernel", &BUILTIN_COUNT, "outer=1");
    run->options.afterwards = NULL;
    lesson_measure(run, "fft", &BUILTIN_FFT, "");
}

static void explain(Page *page, size_t column)
{
    const Estimate *steady = page_read(page, "fft", column, "wall"),
                   *first = page_read(page, "fft", column, "first");
    const Estimate *largest = NULL;
    const char *title = NULL;
    Estimate once = estimate_exact(0);
    for (size_t i = 0; i < COUNT_OF(COSTS); i++) {
        const Estimate *cost = page_read(page, COSTS[i].experiment, column, COSTS[i].name);
        once.median += cost ? cost->median : 0;
        if (cost && (!largest || cost->median > largest->median)) {
            largest = cost;
            title = COSTS[i].title;
        }
    }
    if (!steady || !first || !largest)
        return;
    const char *call = "A slow first call does not show on this device.";
    if (clearly_above(first, 1.5, steady))
        call = arena_printf(
            &page->arena,
            "Even with the plan made, the first call takes %s times as long as a later one.",
            times(first, steady).text);
    page_say(
        page, column,
        "What is paid once comes to %s, the time of %s steady FFTs, and the largest part is %s. %s",
        format_time(once.median).text, times(&once, steady).text, title, call);
}

static void conclude(Page *page)
{
    Grid grid = page_grid(page);
    for (size_t i = 0; i < COUNT_OF(COSTS); i++)
        page_row(page, &grid, COSTS[i].title, COSTS[i].experiment, COSTS[i].name);
    page_row(page, &grid, "steady: the kernel (wall)", "kernel", "wall");
    page_row(page, &grid, "steady: the FFT (wall)", "fft", "wall");
    page_print(page, &grid);
    for (size_t column = 0; column < page->columns; column++)
        explain(page, column);
}

const Lesson LESSON_WARM_UP = {
    .name = "warm-up",
    .question = "My kernel takes microseconds, so why does my first measurement say half a second?",
    .wrong = {"t0 = now(); kernel<<<g, b>>>(); cudaDeviceSynchronize(); t1 = now();",
              "t0 = now(); clBuildProgram(...); clEnqueueNDRangeKernel(...); clFinish(q);"},
    .right = {"kernel<<<g, b>>>(); cudaDeviceSynchronize();   /* context, lazy loading */\n"
              "t0 = now(); kernel<<<g, b>>>(); cudaDeviceSynchronize(); t1 = now();",
              "clBuildProgram(...); clEnqueueNDRangeKernel(...); clFinish(q);\n"
              "t0 = now(); clEnqueueNDRangeKernel(...); clFinish(q); t1 = now();"},
    .timeline = "host     driver  context  compile or plan  load, launch  wait   launch wait\n"
                "device                                                   ###           ###\n"
                "wrong    [--------------------------------------------------]\n"
                "right                                                           [---------]",
    .measure = measure,
    .conclude = conclude,
    .rule = "Contexts, compilers, plans and lazy loading are paid for once, and a cold disk cache "
            "makes them slower still. Report them apart, and launch once before you start timing.",
};
