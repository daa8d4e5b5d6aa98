#include "verify/prepared_side.h"

#include "base/host.h"
#include "base/watch.h"

Program *prepared_program(const PreparedSide *prepared, const Source *source)
{
    for (size_t i = 0; i < prepared->program_count; i++)
        if (prepared->programs[i].source == source)
            return prepared->programs[i].program;
    return NULL;
}

Status prepared_build(PreparedSide *prepared, OpenDevice *device, const Side *side, Math math,
                      Error *error)
{
    size_t count = side->buffer_count;
    *prepared = (PreparedSide){.device = device, .side = side};
    prepared->buffers = arena_allocate(&prepared->arena, count, sizeof *prepared->buffers);
    prepared->swapped = prepared->buffers;
    prepared->checksums = arena_allocate(&prepared->arena, count, sizeof *prepared->checksums);
    uint64_t start = host_now_ns();
    StepList kernels = side_kernels(side, true, &prepared->arena);
    Status status = STATUS_OK;
    for (size_t i = 0; i < kernels.count && status == STATUS_OK; i++) {
        if (prepared_program(prepared, kernels.items[i]->source))
            continue;
        PreparedProgram *added =
            ARENA_PUSH(&prepared->arena, prepared->programs, prepared->program_count);
        Source source = *(added->source = kernels.items[i]->source);
        source.math = source.path ? math : source.math;
        status = device->backend->build(device->handle, &source, &added->program, error);
    }
    prepared->prepare_ns = host_since_ns(start);
    return status;
}

static void release_jobs(const Backend *backend, const PreparedJobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].job && !jobs->items[i].borrowed)
            backend->release(jobs->items[i].job);
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].original)
            backend->destroy(jobs->items[i].original);
}

void prepared_close(PreparedSide *prepared)
{
    if (!prepared->device)
        return;
    const Backend *backend = prepared->device->backend;
    fields_release(&prepared->outputs);
    PreparedJob others[] = {
        {.job = prepared->graph}, {.job = prepared->recorder}, {.job = prepared->copy}};
    release_jobs(backend, &(PreparedJobs){others, COUNT_OF(others)});
    release_jobs(backend, &prepared->steps);
    release_jobs(backend, &prepared->restorers);
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (prepared->buffers[i])
            backend->destroy(prepared->buffers[i]);
    for (size_t i = 0; i < prepared->program_count; i++)
        if (prepared->programs[i].program)
            backend->release_program(prepared->programs[i].program);
    arena_release(&prepared->arena);
    *prepared = (PreparedSide){0};
}

static Status enqueue_some(void *context, size_t first, size_t count, Queue *queue, Error *error)
{
    const PreparedSide *prepared = context;
    for (size_t i = first; i < first + count; i++)
        TRY(prepared->device->backend->enqueue(prepared->steps.items[i].job, queue, error));
    return STATUS_OK;
}

static Status enqueue_steps(void *context, Queue *queue, Error *error)
{
    return enqueue_some(context, 0, ((PreparedSide *)context)->steps.count, queue, error);
}

static Status enqueue_resets(void *context, Queue *queue, Error *error)
{
    const PreparedSide *prepared = context;
    const OpenDevice *device = prepared->device;
    for (size_t i = 0; i < prepared->restorers.count; i++)
        TRY(device->backend->enqueue(prepared->restorers.items[i].job, queue, error));
    return prepared->cold ? device->backend->enqueue(device->evict, queue, error) : STATUS_OK;
}

static Status enqueue_copy(void *context, Queue *queue, Error *error)
{
    const PreparedSide *prepared = context;
    return prepared->device->backend->enqueue(prepared->copy, queue, error);
}

Work prepared_copy_work(PreparedSide *prepared)
{
    return (Work){prepared->device, enqueue_copy,
                  prepared->restorers.count || prepared->cold ? enqueue_resets : NULL,
                  .context = prepared};
}

Work prepared_stream_work(PreparedSide *prepared)
{
    Work work = prepared_copy_work(prepared);
    work.enqueue = enqueue_steps;
    work.enqueue_part = enqueue_some;
    work.launches = prepared->steps.count;
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        work.is_transfer |= prepared->firsts.items[i].step->kind == STEP_COPY;
        work.blocks_host |= prepared_facts(prepared, i)->blocks_host;
        work.mark_step_ns = prepared_facts(prepared, i)->mark_step_ns; /* the last one's counts */
    }
    return work;
}

static Status enqueue_graph(void *context, Queue *queue, Error *error)
{
    const PreparedSide *prepared = context;
    return prepared->device->backend->enqueue(prepared->graph, queue, error);
}

Work prepared_work(PreparedSide *prepared)
{
    Work work = prepared_stream_work(prepared);
    if (prepared->graph) {
        work.enqueue = enqueue_graph;
        work.enqueue_part = NULL;
    }
    return work;
}

Status prepared_launch(PreparedSide *prepared, double *wall_ns, Error *error)
{
    Work work = prepared_work(prepared);
    watch_phase(PHASE_RUNNING);
    TRY(work_reset(&work, work.device->queue, error));
    uint64_t start = work.device->host.now();
    TRY(work_run(&work, work.device->queue, error));
    *wall_ns = (double)(work.device->host.now() - start);
    if (prepared->recorder)
        TRY(device_run(prepared->device, prepared->recorder, error));
    prepared->launched = true;
    watch_phase(PHASE_VERIFYING);
    return STATUS_OK;
}

Data prepared_data(const PreparedSide *prepared, Buffer *const *bound, size_t buffer)
{
    const BufferSpec *spec = &prepared->side->buffers[buffer];
    return (Data){buffer_bytes(spec), .device = prepared->device, .buffer = bound[buffer],
                  .guard = buffer_guard_bytes(prepared->side, spec), .memory = spec->memory};
}

static Status translate(const Relocations *map, const Data *data, Error *error)
{
    char *bytes;
    Status status = data_map(data, true, &bytes, error);
    if (status == STATUS_OK)
        relocations_apply(map, bytes, data->size);
    return data_unmap(data, true, bytes, status, error);
}

Status prepared_fill(const PreparedSide *prepared, const Data *data, const BufferSpec *buffer,
                     Error *error)
{
    TRY(data_fill(data, prepared->side, buffer, error));
    return buffer->holds_addresses && prepared->to_device.count
               ? translate(&prepared->to_device, data, error)
               : STATUS_OK;
}

Status prepared_read(const PreparedSide *prepared, Buffer *const *bound, size_t buffer, bool keep,
                     Fields *fields, Error *error)
{
    Data own = prepared_data(prepared, bound, buffer), copy = own;
    bool translates = prepared->side->buffers[buffer].holds_addresses && prepared->to_case.count;
    if (keep || translates || !data_is_usable(&own)) {
        TRY(fields_create(fields, data_stays(&own) ? own.device : NULL, own.size, &copy, error));
        TRY(data_copy(&copy, &own, error));
    }
    if (translates)
        TRY(translate(&prepared->to_case, &copy, error));
    fields_add(fields, &prepared->side->buffers[buffer], copy);
    return STATUS_OK;
}

Status prepared_read_outputs(const PreparedSide *prepared, bool keep, Fields *fields, Error *error)
{
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(prepared_read(prepared, prepared->swapped, i, keep, fields, error));
    return STATUS_OK;
}

Status prepared_checksum(PreparedSide *prepared, size_t buffer, uint64_t *checksum, Error *error)
{
    Data data = prepared_data(prepared, prepared->buffers, buffer);
    return data_hash(&data, checksum, error);
}

const JobFacts *prepared_facts(const PreparedSide *prepared, size_t first)
{
    return prepared->device->backend->describe(prepared->firsts.items[first].job);
}

bool prepared_has_variables(const PreparedSide *prepared)
{
    for (size_t i = 0; i < prepared->firsts.count; i++)
        if (prepared_facts(prepared, i)->has_variables)
            return true;
    return false;
}
