#include "timing/profile.h"

#include "timing/clocks.h"
#include "timing/timer_check.h"

enum { UNCOUNTED = 2 }; /* the profiler's own start-up falls on the first calls */

static void keep(Profiled *profiled, ProfileSpan span, Reading reading)
{
    double *ns = &profiled->samples_ns[span][profiled->counts[span]];
    profiled->counts[span] += reading.kind == READING_STAMPS && reading_to_ns(reading, ns);
}

static Status take_samples(const Work *work, size_t samples, Profiled *profiled, Error *error)
{
    OpenDevice *device = work->device;
    TRY(check_records(device, error));
    for (size_t i = 0; i < UNCOUNTED + samples && device->records == TIMER_TRUE; i++) {
        Profile profile;
        TRY(work_reset(work, device->queue, error));
        TRY(device->backend->records(device->queue, &profile, error)); /* not the work's own */
        uint64_t start = device->host.now();
        TRY(work_run(work, device->queue, error));
        TRY(device->backend->records(device->queue, &profile, error));
        double host_ns = (double)(device->host.now() - start), sum_ns = 0, ns;
        if (i < UNCOUNTED || profile.count == 0)
            continue;
        bool sound = true;
        for (size_t j = 0; j < profile.count; j++) {
            sound &= reading_to_ns(profile.records[j], &ns);
            sum_ns += ns;
        }
        if (!sound || sum_ns > host_ns) {
            profiled->refused++;
            continue;
        }
        profiled->samples_ns[RECORDS][profiled->counts[RECORDS]++] = sum_ns;
        keep(profiled, FROM_QUEUED, profile.queued);
        keep(profiled, FROM_SUBMIT, profile.submitted);
        profiled->records_in_call = profile.count;
        profiled->partial = profile.partial || work->blocks_host; /* the host's part is missing */
    }
    return STATUS_OK;
}

Status profile_work(const Work *work, size_t samples, Profiled *profiled, Error *error)
{
    const OpenDevice *device = work->device;
    *profiled = (Profiled){0};
    TRY(device->backend->profiling(device->queue, true, error));
    Status status = take_samples(work, samples, profiled, error);
    Error ignored;
    status = status_worst(
        status, device->backend->profiling(device->queue, false, status ? &ignored : error));
    for (ProfileSpan span = 0; span < PROFILE_SPANS; span++) {
        Series series = {.samples_ns = profiled->samples_ns[span], profiled->counts[span]};
        series_estimate(&series, (double)device->tick_ns / 2);
        profiled->ns[span] = series.ns;
    }
    return status;
}
