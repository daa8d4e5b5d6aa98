/* The vendor's record of a call. For CUDA that is CUPTI, which sees every kernel of the call. */
#include "private.h"

#if WITH_CUPTI
#include <cupti_activity.h>
#include <stdlib.h>

/* The other kind, CUPTI_ACTIVITY_KIND_KERNEL, serialises kernels and reads longer. */
static const CUpti_ActivityKind KINDS[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY};

/* CUPTI's callbacks take no context. They run inside a flush, or else on CUPTI's own thread. */
static Profile collected;

static Status cupti_status(CUptiResult code, const char *call, Error *error)
{
    if (code == CUPTI_SUCCESS)
        return STATUS_OK;
    const char *name = "an unknown code";
    cuptiGetResultString(code, &name);
    return FAIL(error, STATUS_UNAVAILABLE, "%s failed with %s; is another profiler attached?", call,
                name);
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 16;
    *most_records = 0; /* as many as fit */
    *buffer = reallocate(NULL, *size, 1);
}

static void keep_record(Profile *profile, const CUpti_Activity *record)
{
    /* Later versions of these records add fields only at the end. */
    const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
    const CUpti_ActivityMemcpy5 *copy = (const CUpti_ActivityMemcpy5 *)record;
    if (profile->count == MOST_RECORDS)
        profile->partial = true;
    else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        profile->records[profile->count++] = reading_from_stamps(kernel->start, kernel->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        profile->records[profile->count++] = reading_from_stamps(copy->start, copy->end);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        keep_record(&collected, record);
    free(buffer);
}

static Status flush_records(Queue *queue, Error *error)
{
    TRY(cuda_wait(queue, error));
    return cupti_status(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED),
                        "cuptiActivityFlushAll", error);
}

Status cuda_profiling(Queue *queue, bool on, Error *error)
{
    if (on)
        TRY(cupti_status(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer),
                         "cuptiActivityRegisterCallbacks", error));
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        TRY(cupti_status(on ? cuptiActivityEnable(KINDS[i]) : cuptiActivityDisable(KINDS[i]),
                         on ? "cuptiActivityEnable" : "cuptiActivityDisable", error));
    if (on)
        return STATUS_OK;
    /* Disabled is not gone: until it is detached, CUPTI stays in the path of every launch. */
    TRY(flush_records(queue, error));
    return cupti_status(cuptiFinalize(), "cuptiFinalize", error);
}

Status cuda_records(Queue *queue, Profile *profile, Error *error)
{
    TRY(flush_records(queue, error));
    *profile = collected;
    collected = (Profile){0};
    return STATUS_OK;
}

#else

Status cuda_profiling(Queue *queue, bool on, Error *error)
{
    (void)queue, (void)on;
    return FAIL(error, STATUS_UNAVAILABLE, "twinbench was built without CUPTI");
}

Status cuda_records(Queue *queue, Profile *profile, Error *error)
{
    (void)profile;
    return cuda_profiling(queue, true, error);
}

#endif
