#include "verify/prepared_side.h"

#include "base/host.h"
#include "base/watch.h"

#include <stdlib.h>
#include <string.h>

static Status fill(PreparedSide *prepared, const BufferSpec *spec, Buffer *buffer, size_t offset,
                   Error *error)
{
    size_t size = buffer_bytes(spec), scalar = scalar_size(spec->type.scalar);
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        size_t bytes = piece_at(done, size);
        TRY(side_input(prepared->side, spec, done / scalar, bytes / scalar, prepared->piece,
                       error));
        TRY(device_write(prepared->device, buffer, offset + done, prepared->piece, bytes, error));
        watch_beat();
    }
    return STATUS_OK;
}

/* A job that puts the fill of `spec` back into the buffer, from a copy on the device. */
static Status add_restorer(PreparedSide *prepared, const BufferSpec *spec, Buffer *buffer,
                           PreparedJob *added, Error *error)
{
    OpenDevice *device = prepared->device;
    size_t size = buffer_bytes(spec);
    TRY(device->backend->create(device->handle, MEMORY_DEVICE, size, 0, &added->original, error));
    TRY(fill(prepared, spec, added->original, 0, error));
    return device_restorer(device, buffer, added->original, size, &added->job, error);
}

static Status make_buffer(PreparedSide *prepared, size_t i, Error *error)
{
    OpenDevice *device = prepared->device;
    const BufferSpec *spec = &prepared->side->buffers[i];
    PreparedJobs *restorers = &prepared->restorers;
    size_t size = buffer_bytes(spec), guard = prepared->guard;
    TRY(device->backend->create(device->handle, spec->memory, size, guard, &prepared->buffers[i],
                                error));
    prepared->swapped[i] = prepared->buffers[i];
    if (buffer_is_restored(spec))
        return add_restorer(prepared, spec, prepared->buffers[i],
                            ARENA_PUSH(&prepared->arena, restorers->items, restorers->count),
                            error);
    return buffer_is_poisoned(spec) ? STATUS_OK
                                    : fill(prepared, spec, prepared->buffers[i], guard, error);
}

static Status fill_symbols(PreparedSide *prepared, KernelCall *call, Error *error)
{
    Arena *arena = &prepared->arena;
    call->symbols = arena_copy(arena, call->symbols, call->symbol_count * sizeof(Argument));
    for (Argument *symbol = call->symbols; symbol < call->symbols + call->symbol_count; symbol++) {
        if (symbol->kind != ARGUMENT_BUFFER)
            continue;
        void *bytes = arena_allocate(arena, symbol->size, 1);
        symbol->bytes = bytes;
        TRY(side_input(prepared->side, &prepared->side->buffers[symbol->buffer], 0,
                       symbol->size / scalar_size(symbol->type.scalar), bytes, error));
    }
    return STATUS_OK;
}

static Program *program_of(const PreparedSide *prepared, const Source *source)
{
    for (size_t i = 0; i < prepared->program_count; i++)
        if (prepared->programs[i].source == source)
            return prepared->programs[i].program;
    return NULL;
}

static Status build_steps(PreparedSide *prepared, const Step *steps, size_t count, Math math,
                          Error *error)
{
    const OpenDevice *device = prepared->device;
    for (const Step *step = steps; step < steps + count; step++) {
        if (step->kind == STEP_LOOP)
            TRY(build_steps(prepared, step->body, step->length, math, error));
        if (step->kind != STEP_KERNEL || program_of(prepared, step->source))
            continue;
        PreparedProgram *added =
            ARENA_PUSH(&prepared->arena, prepared->programs, prepared->program_count);
        Source source = *(added->source = step->source);
        source.math = source.path ? math : source.math;
        TRY(device->backend->build(device->handle, &source, &added->program, error));
    }
    return STATUS_OK;
}

static Status prepare_kernel(PreparedSide *prepared, PreparedJob *added, Error *error)
{
    const OpenDevice *device = prepared->device;
    KernelCall call = added->step->call;
    TRY(fill_symbols(prepared, &call, error));
    JobSpec spec = {.program = program_of(prepared, added->step->source), .call = &call};
    TRY(device->backend->prepare(device->handle, &spec, prepared->swapped, &added->job, error));
    if (!prepared->side->records_on_request || prepared->recorder)
        return STATUS_OK;
    call.arguments =
        arena_copy(&prepared->arena, call.arguments, call.argument_count * sizeof(Argument));
    call.arguments[call.argument_count - 1].bytes = &(uint32_t){1};
    return device->backend->prepare(device->handle, &spec, prepared->swapped, &prepared->recorder,
                                    error);
}

static Status prepare_job(PreparedSide *prepared, const Step *step, Error *error)
{
    OpenDevice *device = prepared->device;
    PreparedJob *added = ARENA_PUSH(&prepared->arena, prepared->steps.items, prepared->steps.count);
    added->step = step;
    if (step->kind == STEP_KERNEL)
        return prepare_kernel(prepared, added, error);
    BufferSpec to = prepared->side->buffers[step->to];
    Buffer *buffers[] = {prepared->swapped[step->from], prepared->swapped[step->to]};
    to.fill = step->fill;
    if (step->kind == STEP_FILL)
        return add_restorer(prepared, &to, buffers[1], added, error);
    /* The two buffers of a real transform differ by a bin in each row. */
    size_t bytes = buffer_bytes(&prepared->side->buffers[step->from]);
    JobSpec spec = {step->kind == STEP_FFT ? JOB_FFT : JOB_COPY, .fft = step->fft,
                    .copy_bytes = bytes < buffer_bytes(&to) ? bytes : buffer_bytes(&to)};
    TRY(device->backend->prepare(device->handle, &spec, buffers, &added->job, error));
    if (step->kind != STEP_FFT || prepared->side->step_count > 1 || step != prepared->side->steps)
        return STATUS_OK;
    /* The APIs' own copies have unlike overheads, so an FFT is set beside one kernel in both. */
    return device_restorer(device, buffers[1], buffers[0], spec.copy_bytes, &prepared->copy, error);
}

static Status prepare_steps(PreparedSide *prepared, const Step *steps, size_t count, Error *error)
{
    for (const Step *step = steps; step < steps + count; step++) {
        if (step->kind == STEP_SWAP) {
            Buffer *from = prepared->swapped[step->from];
            prepared->swapped[step->from] = prepared->swapped[step->to];
            prepared->swapped[step->to] = from;
        } else if (step->kind != STEP_LOOP) {
            TRY(prepare_job(prepared, step, error));
        }
        for (size_t turn = 0; turn < step->turns; turn++)
            TRY(prepare_steps(prepared, step->body, step->length, error));
    }
    return STATUS_OK;
}

Status prepared_build(PreparedSide *prepared, OpenDevice *device, const Side *side, Math math,
                      Error *error)
{
    size_t count = side->buffer_count;
    *prepared = (PreparedSide){.device = device,
                               .side = side,
                               .guard = side_guard_bytes(side),
                               .piece = reallocate(NULL, PIECE_BYTES, 1)};
    prepared->buffers = arena_allocate(&prepared->arena, count, sizeof *prepared->buffers);
    prepared->swapped = arena_allocate(&prepared->arena, count, sizeof *prepared->swapped);
    prepared->outputs = arena_allocate(&prepared->arena, count, sizeof *prepared->outputs);
    uint64_t start = host_now_ns();
    Status status = build_steps(prepared, side->steps, side->step_count, math, error);
    prepared->prepare_ns = host_since_ns(start);
    return status;
}

Status prepared_open(PreparedSide *prepared, bool cold, Error *error)
{
    const Side *side = prepared->side;
    prepared->cold = cold;
    for (size_t i = 0; i < side->buffer_count; i++)
        TRY(make_buffer(prepared, i, error));
    if (cold)
        TRY(device_evictor(prepared->device, error));
    uint64_t start = host_now_ns();
    Status status = prepare_steps(prepared, side->steps, side->step_count, error);
    prepared->prepare_ns += host_since_ns(start);
    return status;
}

void prepared_forget_outputs(PreparedSide *prepared)
{
    for (size_t i = 0; prepared->device && i < prepared->side->buffer_count; i++) {
        free(prepared->outputs[i]);
        prepared->outputs[i] = NULL;
    }
}

static void release_jobs(const Backend *backend, const PreparedJobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        if (jobs->items[i].job)
            backend->release(jobs->items[i].job);
        if (jobs->items[i].original)
            backend->destroy(jobs->items[i].original);
    }
}

void prepared_close(PreparedSide *prepared)
{
    if (!prepared->device)
        return;
    const Backend *backend = prepared->device->backend;
    prepared_forget_outputs(prepared);
    PreparedJob others[] = {{.job = prepared->recorder}, {.job = prepared->copy}};
    release_jobs(backend, &(PreparedJobs){others, COUNT_OF(others)});
    release_jobs(backend, &prepared->steps);
    release_jobs(backend, &prepared->restorers);
    for (size_t i = 0; i < prepared->program_count; i++)
        if (prepared->programs[i].program)
            backend->release_program(prepared->programs[i].program);
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (prepared->buffers[i])
            backend->destroy(prepared->buffers[i]);
    free(prepared->piece);
    arena_release(&prepared->arena);
    *prepared = (PreparedSide){0};
}

static Status enqueue_steps(void *context, Queue *queue, Error *error)
{
    const PreparedSide *prepared = context;
    for (size_t i = 0; i < prepared->steps.count; i++)
        TRY(prepared->device->backend->enqueue(prepared->steps.items[i].job, queue, error));
    return STATUS_OK;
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

Work prepared_work(PreparedSide *prepared)
{
    Work work = prepared_copy_work(prepared);
    work.enqueue = enqueue_steps;
    for (size_t i = 0; i < prepared->steps.count; i++) {
        work.is_transfer |= prepared->steps.items[i].step->kind == STEP_COPY;
        work.blocks_host |= prepared_facts(prepared, i)->blocks_host;
        work.mark_step_ns = prepared_facts(prepared, i)->mark_step_ns; /* the last one's counts */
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

Status prepared_read(const PreparedSide *prepared, size_t buffer, void **values, Error *error)
{
    size_t bytes = buffer_bytes(&prepared->side->buffers[buffer]);
    TRY(host_allocate(bytes, values, error));
    return device_read(prepared->device, prepared->swapped[buffer], prepared->guard, *values, bytes,
                       error);
}

const JobFacts *prepared_facts(const PreparedSide *prepared, size_t step)
{
    return prepared->device->backend->describe(prepared->steps.items[step].job);
}
