/* The vendor's record of a call. For OpenCL that is its event, which covers one command. */
#include "private.h"

cl_event *opencl_event_for(const Job *job, Queue *queue)
{
    queue->partial |= job->event_is_part || queue->event_count == MOST_RECORDS;
    bool wanted = queue->profiling && queue->event_count < MOST_RECORDS;
    return wanted ? &queue->events[queue->event_count++] : queue->first_launch;
}

Status opencl_profiling(Queue *queue, bool on, Error *error)
{
    queue->profiling = on;
    return opencl_records(queue, &(Profile){0}, error);
}

static Status keep_record(Profile *profile, cl_event event, Error *error)
{
    enum { QUEUED, SUBMIT, START, END, STAMPS };
    cl_ulong ns[STAMPS];
    for (cl_uint i = 0; i < STAMPS; i++)
        TRY_OPENCL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof ns[i],
                                           &ns[i], NULL),
                   error);
    profile->records[profile->count++] = reading_from_stamps(ns[START], ns[END]);
    profile->queued = reading_from_stamps(ns[QUEUED], ns[END]);
    profile->submitted = reading_from_stamps(ns[SUBMIT], ns[END]);
    return STATUS_OK;
}

Status opencl_records(Queue *queue, Profile *profile, Error *error)
{
    *profile = (Profile){.partial = queue->partial};
    Status status = opencl_wait(queue, error);
    for (cl_event *event = queue->events; event < queue->events + queue->event_count; event++) {
        if (*event && status == STATUS_OK)
            status = keep_record(profile, *event, error);
        if (*event)
            clReleaseEvent(*event);
        *event = NULL;
    }
    queue->event_count = 0;
    queue->partial = false;
    return status;
}
