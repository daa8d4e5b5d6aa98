/* Makes a side's buffers on its device, and fills them. */
#include "verify/prepared_side.h"

static Status find_variable(PreparedSide *prepared, size_t index, Error *error)
{
    const BufferSpec *spec = &prepared->side->buffers[index];
    const Backend *backend = prepared->device->backend;
    StepList kernels = side_kernels(prepared->side, true, &prepared->arena);
    for (size_t i = 0; i < kernels.count && backend->find_variable; i++) {
        const KernelCall *call = &kernels.items[i]->call;
        for (const Argument *at = call->symbols; at && at < call->symbols + call->symbol_count;
             at++)
            if (at->is_bound && at->buffer == index)
                return backend->find_variable(prepared_program(prepared, kernels.items[i]->source),
                                              at->name, buffer_bytes(spec),
                                              &prepared->buffers[index], error);
    }
    return FAIL(error, STATUS_USAGE, "no step that runs has the variable of %s", spec->name);
}

static Status create(PreparedSide *prepared, size_t index, Error *error)
{
    OpenDevice *device = prepared->device;
    const BufferSpec *spec = &prepared->side->buffers[index];
    Buffer **buffer = &prepared->buffers[index];
    if (spec->memory == MEMORY_VARIABLE)
        return find_variable(prepared, index, error);
    if (spec->memory == MEMORY_IMAGE)
        return error_within(
            device->backend->create_image(device->handle, &spec->image, buffer, error), error,
            "%s: ", spec->name);
    Extent extent = {buffer_bytes(spec), buffer_guard_bytes(prepared->side, spec)};
    pass_prove(device, extent.bytes);
    return device->backend->create(device->handle,
                                   prepared->addressing ? MEMORY_ADDRESSED : spec->memory, extent,
                                   buffer, error);
}

/* A handle is a small number like any other, so it is not translated back. */
static Status map_addresses(PreparedSide *prepared, Error *error)
{
    const Side *side = prepared->side;
    const Backend *backend = prepared->device->backend;
    Relocations *to = &prepared->to_device, *back = &prepared->to_case;
    bool has_handles = !DIALECTS[backend->api].has_samplers;
    /* Those that must have a given handle come first, or another might take it. */
    for (const BufferView *view = side->views; view && view < side->views + side->view_count;
         view++)
        if (view->handle && has_handles)
            TRY(backend->address(prepared->buffers[view->buffer], view, &(uint64_t){0}, error));
    *to = side_addresses(side, &prepared->arena);
    for (Relocation *range = to->items; range && range < to->items + to->count; range++) {
        const BufferView *view =
            range->id < side->buffer_count ? NULL : &side->views[range->id - side->buffer_count];
        range->moved_to = range->start;
        bool is_opencls =
            view && view->is_writable && side->buffers[view->buffer].memory != MEMORY_IMAGE;
        if (is_opencls || (view && !has_handles))
            continue;
        TRY(backend->address(prepared->buffers[view ? view->buffer : range->id], view,
                             &range->moved_to, error));
        if (!view)
            *ARENA_PUSH(&prepared->arena, back->items, back->count) =
                (Relocation){range->moved_to, range->size, .moved_to = range->start};
    }
    relocations_sort(back);
    return STATUS_OK;
}

Status prepared_make_original(PreparedSide *prepared, const BufferSpec *buffer, Buffer **original,
                              Error *error)
{
    OpenDevice *device = prepared->device;
    TRY(device->backend->create(device->handle, MEMORY_DEVICE,
                                (Extent){.bytes = buffer_bytes(buffer)}, original, error));
    return prepared_fill(prepared,
                         &(Data){buffer_bytes(buffer), .device = device, .buffer = *original},
                         buffer, error);
}

static Status fill(PreparedSide *prepared, size_t index, Error *error)
{
    OpenDevice *device = prepared->device;
    const BufferSpec *spec = &prepared->side->buffers[index];
    Buffer *buffer = prepared->buffers[index];
    if (buffer_is_poisoned(spec))
        return STATUS_OK;
    if (!buffer_is_restored(spec)) {
        Data data = prepared_data(prepared, prepared->buffers, index);
        TRY(prepared_fill(prepared, &data, spec, error));
        return data_hash(&data, &prepared->checksums[index], error);
    }
    PreparedJob *added =
        ARENA_PUSH(&prepared->arena, prepared->restorers.items, prepared->restorers.count);
    TRY(prepared_make_original(prepared, spec, &added->original, error));
    if (memory_is_opaque(spec->memory))
        return device->backend->prepare(device->handle,
                                        &(JobSpec){JOB_COPY, .copy_bytes = buffer_bytes(spec)},
                                        (Buffer *[]){added->original, buffer}, &added->job, error);
    return device_copier(device, COPY_RESTORING, buffer, added->original, buffer_bytes(spec),
                         &added->job, error);
}

/* A fill may hold the address of any buffer, so all are made first. */
Status prepared_make_buffers(PreparedSide *prepared, Error *error)
{
    prepared->addressing = side_addressing(prepared->side);
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        TRY(create(prepared, i, error));
    if (prepared->addressing == ADDRESSES_STORED)
        TRY(map_addresses(prepared, error));
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        TRY(fill(prepared, i, error));
    return STATUS_OK;
}
