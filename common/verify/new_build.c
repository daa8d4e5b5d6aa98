#include "verify/new_build.h"

#include "base/watch.h"
#include "timing/timer_check.h"

/* A right kernel's first launch is slower too, since its code is in no cache. Each kernel is
 * allowed this much for that. */
static const double SLOWER = 1.3, GPU_COLD_NS = 20e3, CPU_COLD_NS = 200e3;
enum { BUILDS = 5 };

/* The vendor's records leave out the compiling and loading that come with a first launch. */
static Status time_by_records(PreparedSide *prepared, double *total_ns, Error *error)
{
    Work whole = prepared_stream_work(prepared);
    const OpenDevice *device = whole.device;
    Profile profile;
    *total_ns = 0;
    watch_phase(PHASE_RUNNING);
    TRY(work_reset(&whole, device->queue, error));
    TRY(device->backend->records(device->queue, &profile, error)); /* not the work's own */
    for (size_t first = 0; first < whole.launches; first += MOST_RECORDS) {
        size_t left = whole.launches - first;
        WorkPart part = {&whole, first, left < MOST_RECORDS ? left : MOST_RECORDS};
        Work piece = work_part(&part);
        TRY(work_run(&piece, device->queue, error));
        TRY(device->backend->records(device->queue, &profile, error));
        double ns;
        for (size_t i = 0; i < profile.count; i++)
            *total_ns += reading_to_ns(profile.records[i], &ns) ? ns : 0;
    }
    return STATUS_OK;
}

static Status rebuild(PreparedSide *prepared, Error *error)
{
    const Backend *backend = prepared->device->backend;
    watch_phase(PHASE_PREPARING);
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const Source *source = prepared->firsts.items[i].step->source;
        bool done = false;
        for (size_t j = 0; j < i; j++)
            done |= prepared->firsts.items[j].step->source == source;
        if (!done && prepared_facts(prepared, i)->has_variables)
            TRY(backend->rebuild(prepared_program(prepared, source), error));
    }
    return STATUS_OK;
}

static Status compare_launches(PreparedSide *prepared, Error *error)
{
    OpenDevice *device = prepared->device;
    double cold_ns = device->info.kind == DEVICE_CPU ? CPU_COLD_NS : GPU_COLD_NS;
    double first_ns = 0, next_ns = 0;
    TRY(check_records(device, error));
    if (device->records != TIMER_TRUE)
        return STATUS_OK;
    for (size_t build = 0; build < BUILDS; build++) {
        TRY(rebuild(prepared, error));
        TRY(time_by_records(prepared, &first_ns, error));
        TRY(time_by_records(prepared, &next_ns, error));
        if (first_ns <= SLOWER * next_ns + (double)prepared->firsts.count * cold_ns)
            return STATUS_OK;
    }
    return FAIL(error, STATUS_CHECK,
                "the timed launches skipped work: a launch takes %s in a new build, and %s on what "
                "the last one left in the program's variables. Keep that state in a buffer with a "
                "fill, which is put back before every launch",
                format_time(first_ns).text, format_time(next_ns).text);
}

Status check_new_builds(PreparedSide *prepared, Error *error)
{
    const OpenDevice *device = prepared->device;
    if (!device->backend->rebuild || !prepared_has_variables(prepared))
        return STATUS_OK;
    TRY(device->backend->profiling(device->queue, true, error));
    Status status = compare_launches(prepared, error);
    Error ignored;
    watch_phase(PHASE_VERIFYING);
    return status_worst(
        status, device->backend->profiling(device->queue, false, status ? &ignored : error));
}
