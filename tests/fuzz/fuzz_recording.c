/* A recording that is accepted must keep every promise of recording.h. The input is a run file, or
 * a log and then its data, which is read as each format. Its checks are mended first, or no change
 * would get past them. */
#include "fuzz/fuzz.h"
#include "recording/private.h"

static void mend_log(char *log, size_t size)
{
    LogHeader *header = (void *)log;
    header->seal = 0;
    size_t end = header->length < size ? header->length : size;
    for (size_t at = sizeof *header; at % 8 == 0 && at + sizeof(RecordHeader) <= end;) {
        RecordHeader *record = (void *)(log + at);
        size_t next = at + sizeof *record + (record->size_and_kind >> 8);
        if (next <= end)
            record->check = record_check(record, at);
        at = next;
    }
}

/* Reads all of it, for the sanitizers to see. */
static void check_content(const Content *content, uint64_t size)
{
    MUST(content->size == size);
    if (content->stored)
        content_hash(0, content->stored, content->size);
}

typedef unsigned __int128 Wide; /* so that these checks cannot overflow as the reader might */

static void check_range(const Allocation *allocation, uint64_t offset, Wide size)
{
    MUST(!allocation || (size <= allocation->size && offset + size <= allocation->size));
}

static void check_image(const ImageFormat *image)
{
    Wide bytes = image_pixel_bytes(image);
    for (size_t axis = 0; axis < AXES; axis++) {
        bytes *= image->size[axis];
        MUST(bytes && bytes <= UINT64_MAX);
    }
    MUST(image->dimensions && image->dimensions + image->is_layered <= AXES);
    MUST(image->channel_kind < CHANNEL_KIND_COUNT && image->channel_bytes <= sizeof(float));
}

static void check_view(const ImageView *view)
{
    const ImageFormat *image = &view->image;
    if (!view->allocation)
        return;
    check_image(image);
    check_range(view->allocation, view->offset, image_bytes(image));
    check_range(view->allocation, view->offset,
                (Wide)(image->size[1] * image->size[2] - 1) * view->row_pitch +
                    image_row_bytes(image));
}

static void check_end(const RecordedTransfer *transfer, const Allocation *memory, uint64_t offset,
                      Pitch pitch)
{
    const TransferRows *rows = &transfer->rows;
    check_range(memory, offset, transfer->size);
    if (!memory || !rows->width)
        return;
    MUST(rows->height && transfer->size % ((Wide)rows->width * rows->height) == 0);
    Wide slices = (Wide)(transfer->size / rows->width / rows->height - 1) * pitch.slice;
    check_range(memory, offset, slices);
    check_range(memory, offset, slices + (Wide)(rows->height - 1) * pitch.row + rows->width);
    if (memory->kind == ALLOCATION_IMAGE)
        MUST(pitch.row == image_row_bytes(&memory->image) &&
             offset % pitch.row + rows->width <= pitch.row);
}

static void check_transfer(const RecordedTransfer *transfer)
{
    check_end(transfer, transfer->to, transfer->to_offset, transfer->rows.to);
    check_end(transfer, transfer->from, transfer->from_offset, transfer->rows.from);
    if (transfer->content)
        check_content(transfer->content, transfer->size);
    if (transfer->pattern) {
        MUST(transfer->pattern->size);
        check_content(transfer->pattern, transfer->pattern->size);
    }
}

static void check_lists(const Recording *recording)
{
    for (size_t i = 0; i < recording->allocation_count; i++) {
        const Allocation *own = recording->allocations[i];
        MUST(own->index == i && own->address + own->size >= own->address);
        if (own->kind == ALLOCATION_IMAGE) {
            check_image(&own->image);
            MUST(image_bytes(&own->image) == own->size);
        }
    }
    for (size_t i = 0; i < recording->view_count; i++)
        check_view(recording->views[i]);
    for (size_t i = 0; i < recording->code_count; i++) {
        const Code *code = recording->codes[i];
        MUST(((const char *)code->bytes)[code->size] == '\0');
        for (size_t at = 0; at < code->part_count; at++)
            MUST(code->parts[at]->index < i);
    }
}

static void check_launch(const Recording *recording, const Event *event)
{
    const RecordedLaunch *launch = &event->launch;
    const RecordedCall *call = launch->call;
    const RecordedKernel *kernel = call->kernel;
    MUST(recording->launches[launch->number - 1] == event);
    MUST(recording->kernels[kernel->index] == kernel && strlen(kernel->name) < LARGEST_RECORD);
    MUST(shape_total(call->launch.extent) && shape_total(call->launch.group));
    MUST(!call->argument_count || call->argument_count == kernel->parameter_count);
    for (size_t i = 0; i < call->argument_count; i++) {
        const RecordedArgument *argument = &call->arguments[i];
        MUST((argument->kind == PASSED_POINTER) == (argument->allocation != NULL));
        MUST((argument->kind == PASSED_VIEW) == (argument->view != NULL));
        check_range(argument->allocation, argument->offset, argument->size);
        if (argument->kind == PASSED_VALUE)
            content_hash(0, argument->bytes, argument->size);
    }
    for (size_t i = 0; i < call->reached_count; i++)
        MUST(recording->allocations[call->reached[i]->index] == call->reached[i]);
    for (size_t i = 0; i < launch->snapshot_count; i++) {
        const Snapshot *snapshot = &launch->snapshots[i];
        check_content(snapshot->before, snapshot->allocation->size);
        check_content(snapshot->after, snapshot->allocation->size);
    }
}

static void check_events(const Recording *recording)
{
    uint64_t *free_ns = calloc((size_t)recording->thread_count + 1, sizeof *free_ns);
    MUST(free_ns);
    for (const Event *at = recording->events; at < recording->events + recording->event_count;
         at++) {
        MUST(at->thread && at->thread <= recording->thread_count &&
             at->queue <= recording->queue_count);
        MUST(free_ns[at->thread] <= at->host_start_ns && at->host_start_ns <= at->host_end_ns);
        MUST(at->host_end_ns <= recording->whole_ns);
        MUST(at->device_start_ns <= at->device_end_ns && at->device_end_ns <= recording->whole_ns);
        free_ns[at->thread] = at->host_end_ns;
        if (at->kind == EVENT_LAUNCH)
            check_launch(recording, at);
        if (at->kind == EVENT_TRANSFER)
            check_transfer(at->transfer);
        MUST(at->kind != EVENT_VIEW || at->view);
        for (size_t i = 0; i < at->wait_count; i++)
            MUST(at->waits[i] >= recording->events && at->waits[i] < at);
    }
    free(free_ns);
}

static void read_as(uint32_t version, FileBytes file)
{
    Error error = {""};
    Recording recording = {0};
    LogHeader header;
    FolderHeaders headers = {{.version = version}, &header, 1, .chosen = &header};
    size_t size = file.size;
    if (accepted(read_log_header(&file, &headers.run, &header, &error), &error)) {
        FileBytes stored = {
            arena_copy(&recording.arena, (char *)file.bytes + file.size, size - file.size),
            size - file.size};
        recording.api = header.api;
        recording.data_cap = 1;
        recording.cap_reached = header.cap_reached;
        /* These two fields are of no use to read_log, so they serve as the run's times. */
        headers.run.start_ns = header.event_count;
        headers.run.end_ns = header.data_bytes;
        if (accepted(read_log(file, stored, &headers.run, &recording, &error), &error)) {
            check_lists(&recording);
            check_events(&recording);
            const char *why = why_unreplayable(&recording, &headers);
            for (size_t i = 0; !why && i < recording.launch_count; i++)
                MUST(recording.launches[i]->launch.call->code);
        }
    }
    arena_release(&recording.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {""};
    Recording recording = {0};
    FileBytes file = {reallocate(NULL, size, 1), size};
    memcpy(file.bytes, data, size);
    if (size >= sizeof(RunHeader))
        ((RunHeader *)file.bytes)->check = run_check(file.bytes, size);
    if (accepted(read_run(file, &(RunHeader){0}, &recording, &error), &error))
        MUST(recording.command.count > 0);
    arena_release(&recording.arena);

    memcpy(file.bytes, data, size);
    if (size >= sizeof(LogHeader))
        mend_log(file.bytes, size);
    for (uint32_t version = 1; version <= RECORDING_VERSION; version++)
        read_as(version, file);
    free(file.bytes);
    return 0;
}
