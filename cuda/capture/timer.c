/* When the device did each piece of work. CUPTI stamps it on a clock of its own, and hands the
 * stamps over in batches, each with the number of the call that made the work. */
#include "capture.h"

#include <stdlib.h>

enum { BATCH_BYTES = 1 << 16 }; /* a few hundred records, which is what a crash loses */

static uint64_t offset_ns;
static _Atomic bool timing;

uint64_t span_key(uint32_t correlation, uint64_t node)
{
    return node ? random_bits(node, correlation) | (uint64_t)1 << 63 : correlation;
}

static void write_span(uint32_t correlation, uint64_t node, uint64_t start, uint64_t end)
{
    if (start && end)
        capture_span(span_key(correlation, node), start + offset_ns, end + offset_ns);
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = BATCH_BYTES;
    *most_records = 0; /* as many as fit */
    *buffer = reallocate(NULL, *size, 1);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (used && cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        /* Later versions of these records add fields only at the end. */
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        const CUpti_ActivityMemcpy5 *copy = (const void *)record;
        const CUpti_ActivityMemset4 *fill = (const void *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            write_span(kernel->correlationId, kernel->graphNodeId, kernel->start, kernel->end);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            write_span(copy->correlationId, copy->graphNodeId, copy->start, copy->end);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            write_span(fill->correlationId, fill->graphNodeId, fill->start, fill->end);
    }
    free(buffer);
}

void collect_spans(void)
{
    if (timing)
        cuptiActivityFlushAll(0);
}

/* A forked child has none of CUPTI's threads, and no log. */
static void collect_last_spans(void)
{
    if (timing && log_is_open())
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    timing = false;
}

CUptiResult start_timing(void)
{
    /* The other kind for kernels, CUPTI_ACTIVITY_KIND_KERNEL, would serialise them. */
    static const CUpti_ActivityKind KINDS[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               CUPTI_ACTIVITY_KIND_MEMCPY,
                                               CUPTI_ACTIVITY_KIND_MEMSET};
    CUptiResult code = cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    uint64_t stamp = 0;
    if (code == CUPTI_SUCCESS)
        code = cuptiGetTimestamp(&stamp);
    offset_ns = host_now_ns() - stamp;
    for (size_t i = 0; i < COUNT_OF(KINDS) && code == CUPTI_SUCCESS; i++)
        code = cuptiActivityEnable(KINDS[i]);
    timing = code == CUPTI_SUCCESS;
    atexit(collect_last_spans);
    return code;
}
