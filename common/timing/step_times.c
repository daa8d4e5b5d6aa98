#include "timing/step_times.h"

#include <math.h>

enum { MOST_READ = 32 }; /* of one step's launches, in one pass */

static size_t stride_of(const StepTime *step)
{
    return (step->launches + MOST_READ - 1) / MOST_READ;
}

/* Multiples of the golden ratio spread the passes evenly over a stride, however many there are. */
static bool is_due(const StepTime *step, size_t pass)
{
    double offset = fmod(0.5 + 0.618034 * (double)pass, 1) * (double)stride_of(step);
    return step->seen % stride_of(step) == (size_t)offset;
}

static Status run_part(WorkPart part, Queue *queue, Error *error)
{
    Work work = work_part(&part);
    return part.count ? work_run(&work, queue, error) : STATUS_OK;
}

static Status read_launches(const Work *work, const size_t *step_of, StepTime *steps, size_t pass,
                            Queue *queue, Error *error)
{
    Work nothing = work_floor(work->device);
    Slope slope = slope_for(&nothing, INFINITY);
    size_t done = 0;
    TRY(work_reset(work, queue, error));
    TRY(sample_rehearse(&nothing, &slope, queue, error));
    for (size_t i = 0; i < work->launches; i++) {
        StepTime *step = &steps[step_of[i]];
        if (is_due(step, pass)) {
            TRY(run_part((WorkPart){work, done, i - done}, queue, error));
            WorkPart part = {work, i, 1};
            Work launch = work_part(&part);
            Sample sample = {.queue = queue};
            slope.hold_ns *= 2; /* a reading that is lost cannot be taken again */
            TRY(sample_device(&launch, &slope, &sample, error));
            step->read += sample.quality == SAMPLE_GOOD;
            step->read_ns += sample.quality == SAMPLE_GOOD ? sample.ns : 0;
            done = i + 1;
        }
        step->seen++;
    }
    return run_part((WorkPart){work, done, work->launches - done}, queue, error);
}

Status step_times_pass(const Sampler *sampler, const size_t *step_of, StepTime *steps, size_t count,
                       size_t pass, Error *error)
{
    const OpenDevice *device = sampler->work.device;
    Queue *queue = NULL;
    Status status = device->backend->open_queue(device->handle, &queue, error);
    if (status == STATUS_OK)
        status = read_launches(&sampler->work, step_of, steps, pass, queue, error);
    if (queue)
        device->backend->close_queue(queue);
    for (StepTime *step = steps; step < steps + count && status == STATUS_OK; step++) {
        if (step->read)
            status = series_add(&step->series,
                                step->read_ns / (double)step->read * (double)step->launches, error);
        step->seen = step->read = 0;
        step->read_ns = 0;
    }
    return status;
}

void step_time_finish(const Sampler *sampler, StepTime *step)
{
    double launches = (double)step->launches, floors_ns = launches * sampler->floor.ns.median;
    double variation_ns =
        sampler->work.device->info.kind == DEVICE_CPU ? 0 : floor_variation_ns(floors_ns);
    series_estimate(&step->series, launches * work_tick_ns(&sampler->work) / 2 /
                                       sqrt(fmin(fmax(launches, 1), MOST_READ)));
    step->net = estimate_allow(estimate_sum(step->series.ns, estimate_exact(-floors_ns)),
                               residual_variation_ns(variation_ns, false));
    step->series.ns = estimate_allow(step->series.ns, variation_ns);
}
