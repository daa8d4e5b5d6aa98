/* Why an event pair reads more than the profiler. */
#include "lesson/lesson.h"

/* A part of the gap counts if it is clear of the noise, and this much of the kernel's time. */
static const double WORTH_NAMING = 0.1;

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

static void measure(LessonRun *run)
{
    run->options.beforehand = time_cold;
    run->options.afterwards = time_warm;
    run->options.profile = true;
    lesson_measure(run, "fft", &BUILTIN_FFT, "");
}

static void explain(Page *page, size_t column)
{
    static const char *const CAUSES[] = {"the cold first call", "the sync before the stop event",
                                         "the events' own cost"};
    const Estimate *profile = page_read(page, "fft", column, "profile");
    const Estimate *steps[] = {page_read(page, "fft", column, "cold_ns"),
                               page_read(page, "fft", column, "synced_ns"),
                               page_read(page, "fft", column, "events"),
                               profile ? profile : page_read(page, "fft", column, "device")};
    const Estimate *kernel = steps[COUNT_OF(CAUSES)];
    if (!steps[0] || !steps[1] || !steps[2] || !kernel)
        return;
    Text shown = {0}, hidden = {0};
    for (size_t i = 0; i < COUNT_OF(CAUSES); i++) {
        Estimate part = estimate_difference(*steps[i], *steps[i + 1]);
        if (part.low > 0 && part.median > WORTH_NAMING * kernel->median)
            text_printf(&shown, ", %s is %s", format_time(part.median).text, CAUSES[i]);
        else
            text_printf(&hidden, "%s%s",
                        hidden.length ? "; " : " What does not show on this device: ", CAUSES[i]);
    }
    text_add(&hidden, hidden.length ? "." : "");
    page_say(page, column, "Of the %s that the wrong way reads, %s is the kernel by %s%s.%s",
             format_time(steps[0]->median).text, format_time(kernel->median).text,
             profile ? "the profiler" : "`device`", text_finish(&shown, &page->arena),
             text_finish(&hidden, &page->arena));
}

static void conclude(Page *page)
{
    Grid grid = page_grid(page);
    page_row(page, &grid, "wrong: first call, sync inside", "fft", "cold_ns");
    page_row(page, &grid, "warm, sync inside", "fft", "synced_ns");
    page_row(page, &grid, "right: warm (events)", "fft", "events");
    page_row(page, &grid, "the profiler (profile)", "fft", "profile");
    page_row(page, &grid, "back to back (device)", "fft", "device");
    page_print(page, &grid);
    for (size_t column = 0; column < page->columns; column++)
        explain(page, column);
}

const Lesson LESSON_EVENTS = {
    .name = "events",
    .question = "Events say 133 us for my batched FFT, and the profiler says 24.",
    .wrong = {"cudaEventRecord(start); cufftExecC2C(...);        /* the first call */\n"
              "cudaDeviceSynchronize(); cudaEventRecord(stop);",
              "clEnqueueMarker(q, &start); clfftEnqueueTransform(...);\n"
              "clFinish(q); clEnqueueMarker(q, &stop);"},
    .right = {"cufftExecC2C(...);                                /* warm up */\n"
              "cudaEventRecord(start); cufftExecC2C(...); cudaEventRecord(stop);",
              "clfftEnqueueTransform(...);                       /* warm up */\n"
              "clEnqueueMarker(q, &start); clfftEnqueueTransform(...); clEnqueueMarker(q, &stop);"},
    .timeline = "host      start  load code  launch  sync..................  stop\n"
                "device      |                        |  ###kernel###  |        |\n"
                "wrong       [--------------------------------------------------]\n"
                "events                               [----------------]\n"
                "profile                                 [----------]",
    .measure = measure,
    .conclude = conclude,
    .rule =
        "Warm up, and record the stop event before you wait. Even then events add a cost of "
        "their own, so for a short kernel ask the profiler, or time many launches back to back.",
};
