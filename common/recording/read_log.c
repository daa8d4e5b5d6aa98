/* Turning a log's records into a Recording's events and all that they refer to. Names and values
 * are not copied: they point into the log. */
#include "recording/private.h"

#include "capture/table.h"

#include <string.h>

/* The things of one kind, by their numbers. */
typedef struct {
    void **items;
    size_t count;
} Numbered;

typedef struct {
    Recording *recording;
    Arena *arena;
    FileBytes data;
    const char *at, *end; /* what is left of the record that is being read */
    bool sound, data_short;
    Numbered known[RECORD_KIND_COUNT];
    Table threads, queues, keys, texts;
    PauseRecord *pauses;
    size_t pause_count;
} Reader;

static bool require(Reader *reader, bool holds)
{
    reader->sound &= holds;
    return reader->sound;
}

/* Reading past the record's end clears `sound`, and gives enough zeros for any part of a record. */
static const void *take(Reader *reader, uint64_t size)
{
    static const CallRecord ZEROS;
    if (!require(reader, size <= (size_t)(reader->end - reader->at)))
        return &ZEROS;
    reader->at += size;
    return reader->at - size;
}

static const char *take_string(Reader *reader)
{
    return take(reader, strnlen(reader->at, (size_t)(reader->end - reader->at)) + 1);
}

/* Room for a list whose items each take at least `least` bytes of the record. */
static void *list_for(Reader *reader, size_t count, size_t least, size_t size)
{
    bool is_possible = require(reader, count <= (size_t)(reader->end - reader->at) / least);
    return arena_allocate(reader->arena, is_possible ? count : 0, size);
}

/* Keeps a copy, under the next number of its kind. */
static void add(Reader *reader, RecordKind kind, const void *item, size_t size)
{
    Numbered *known = &reader->known[kind];
    *ARENA_PUSH(reader->arena, known->items, known->count) = arena_copy(reader->arena, item, size);
}

/* NULL for the number 0. */
static void *find(Reader *reader, RecordKind kind, uint32_t number)
{
    const Numbered *known = &reader->known[kind];
    return require(reader, number <= known->count) && number ? known->items[number - 1] : NULL;
}

static bool fits(uint64_t offset, uint64_t size, uint64_t room)
{
    return offset <= room && size <= room - offset;
}

static void read_content(Reader *reader)
{
    static const _Alignas(DATA_ALIGNMENT) char NO_BYTES[1];
    const ContentRecord *record = take(reader, sizeof *record);
    Content content = {.hash = record->hash, .size = record->size};
    if (record->offset != NOT_STORED && require(reader, record->offset % DATA_ALIGNMENT == 0)) {
        reader->data_short = !fits(record->offset, record->size, reader->data.size);
        if (!reader->data_short)
            content.stored = record->size ? (char *)reader->data.bytes + record->offset : NO_BYTES;
    }
    add(reader, RECORD_CONTENT, &content, sizeof content);
    const Numbered *contents = &reader->known[RECORD_CONTENT];
    if (contents->count > 1)
        ((Content *)contents->items[contents->count - 2])->next =
            contents->items[contents->count - 1];
}

static void read_allocation(Reader *reader)
{
    const AllocationRecord *record = take(reader, sizeof *record);
    const char *name = take_string(reader);
    require(reader, record->kind < ALLOCATION_KIND_COUNT);
    Allocation allocation = {reader->known[RECORD_ALLOCATION].count, record->size,
                             (AllocationKind)record->kind,
                             record->kind == ALLOCATION_SYMBOL ? name : NULL};
    add(reader, RECORD_ALLOCATION, &allocation, sizeof allocation);
}

/* A content with a NUL after it, copied once however often a program builds it. */
static const char *text_of(Reader *reader, uint32_t number, size_t *size)
{
    const Content *content = find(reader, RECORD_CONTENT, number);
    TableValue *text = table_place(&reader->texts, number);
    const void *bytes;
    Error damaged;
    if (!text->pointer && content && content_bytes(content, &bytes, &damaged) == STATUS_OK && bytes)
        text->pointer = arena_copy(reader->arena, bytes, content->size);
    require(reader, text->pointer != NULL);
    *size = content ? content->size : 0;
    return text->pointer;
}

static void read_code(Reader *reader)
{
    const CodeRecord *record = take(reader, sizeof *record);
    require(reader, record->kind < CODE_KIND_COUNT);
    Code code = {reader->known[RECORD_CODE].count, record->kind, .hash = record->hash};
    code.bytes = text_of(reader, record->content, &code.size);
    code.flags = take_string(reader);
    code.folder = take_string(reader);
    uint32_t number;
    code.headers = list_for(reader, record->header_count, sizeof number, sizeof *code.headers);
    while (reader->sound && code.header_count < record->header_count) {
        memcpy(&number, take(reader, sizeof number), sizeof number); /* it is not aligned */
        code.headers[code.header_count].text = text_of(reader, number, &(size_t){0});
        code.headers[code.header_count++].name = take_string(reader);
    }
    add(reader, RECORD_CODE, &code, sizeof code);
}

static void read_kernel(Reader *reader)
{
    enum { SPACE, IS_CONST, MARKS };
    const KernelRecord *record = take(reader, sizeof *record);
    RecordedKernel kernel = {.code = find(reader, RECORD_CODE, record->code)};
    kernel.name = take_string(reader);
    kernel.parameters = list_for(reader, record->parameter_count, MARKS, sizeof *kernel.parameters);
    while (reader->sound && kernel.parameter_count < record->parameter_count) {
        const uint8_t *marks = take(reader, MARKS);
        require(reader, marks[SPACE] < SPACE_COUNT);
        const char *name = take_string(reader), *type = take_string(reader);
        kernel.parameters[kernel.parameter_count++] = (RecordedParameter){
            *name ? name : NULL, *type ? type : NULL, marks[SPACE], marks[IS_CONST]};
    }
    add(reader, RECORD_KERNEL, &kernel, sizeof kernel);
}

static RecordedArgument read_argument(Reader *reader)
{
    const ArgumentRecord *record = take(reader, sizeof *record);
    require(reader, record->kind < PASSED_KIND_COUNT);
    RecordedArgument argument = {.kind = record->kind, .size = record->size};
    if (record->kind == PASSED_POINTER) {
        argument.allocation = find(reader, RECORD_ALLOCATION, record->allocation);
        argument.offset = record->offset;
        require(reader, argument.allocation &&
                            fits(record->offset, record->size, argument.allocation->size));
    } else if (record->kind == PASSED_VALUE && require(reader, record->size <= LARGEST_RECORD)) {
        argument.bytes = take(reader, round_up(record->size, 8));
    }
    return argument;
}

static Launch read_geometry(Reader *reader, const CallRecord *record)
{
    Launch launch = {.api = reader->recording->api,
                     .dimensions = (int)record->dimensions,
                     .group_auto = !record->group[0] || !record->group[1] || !record->group[2],
                     .shared_bytes = record->shared_bytes};
    for (size_t axis = 0; axis < AXES; axis++) {
        require(reader, record->extent[axis] != 0);
        launch.extent.axis[axis] = record->extent[axis];
        launch.group.axis[axis] = launch.group_auto ? 1 : record->group[axis];
    }
    require(reader, record->dimensions <= AXES &&
                        (DIALECTS[launch.api].has_auto_group || !launch.group_auto));
    return launch;
}

static void read_call(Reader *reader)
{
    const CallRecord *record = take(reader, sizeof *record);
    RecordedCall call = {find(reader, RECORD_KERNEL, record->kernel), read_geometry(reader, record),
                         .unreplayable = record->unreplayable};
    memcpy(call.global_offset, record->global_offset, sizeof call.global_offset);
    size_t count = record->argument_count;
    bool unseen = !count && call.unreplayable >> FEATURE_UNSEEN_ARGUMENTS & 1;
    require(reader, call.kernel && call.unreplayable < 1U << FEATURE_COUNT &&
                        (unseen || count == call.kernel->parameter_count));
    call.arguments = list_for(reader, count, sizeof(ArgumentRecord), sizeof *call.arguments);
    while (reader->sound && call.argument_count < count)
        call.arguments[call.argument_count++] = read_argument(reader);
    add(reader, RECORD_CALL, &call, sizeof call);
}

static const RecordedTransfer *read_transfer(Reader *reader)
{
    const TransferRecord *record = take(reader, sizeof *record);
    const Allocation *to = find(reader, RECORD_ALLOCATION, record->to);
    const Allocation *from = find(reader, RECORD_ALLOCATION, record->from);
    const Content *content = find(reader, RECORD_CONTENT, record->content);
    require(reader, record->direction < DIRECTION_COUNT &&
                        (!to || fits(record->to_offset, record->size, to->size)) &&
                        (!from || fits(record->from_offset, record->size, from->size)) &&
                        (!content || content->size == record->size));
    RecordedTransfer transfer = {record->direction, record->pinned,      to,           from,
                                 record->to_offset, record->from_offset, record->size, content};
    return arena_copy(reader->arena, &transfer, sizeof transfer);
}

static void add_launch(Reader *reader, Event *event, const RecordedCall *call)
{
    Recording *recording = reader->recording;
    if (!require(reader, call != NULL) || !call)
        return;
    RecordedKernel *kernel = (RecordedKernel *)call->kernel;
    if (!kernel->launch_count++) {
        kernel->index = recording->kernel_count;
        *ARENA_PUSH(reader->arena, recording->kernels, recording->kernel_count) = kernel;
    }
    *ARENA_PUSH(reader->arena, recording->launches, recording->launch_count) = event;
    event->launch = (RecordedLaunch){.call = call, .number = (uint32_t)recording->launch_count};
}

static uint32_t in_order_of_use(Table *numbers, uint32_t *count, uint32_t name)
{
    TableValue *number = table_place(numbers, name);
    if (!number->number)
        number->number = ++*count;
    return (uint32_t)number->number;
}

static void read_event(Reader *reader)
{
    Recording *recording = reader->recording;
    const EventRecord *record = take(reader, sizeof *record);
    if (!require(reader, record->kind < EVENT_KIND_COUNT && record->flags <= EVENT_FLAGS))
        return;
    Event *event = &recording->events[recording->event_count++];
    *event = (Event){record->kind, record->flags, record->kind == EVENT_LAUNCH && !record->key,
                     .host_start_ns = record->start_ns, .host_end_ns = record->end_ns};
    event->thread = in_order_of_use(&reader->threads, &recording->thread_count, record->thread);
    if (record->queue)
        event->queue = in_order_of_use(&reader->queues, &recording->queue_count, record->queue);
    if (record->key)
        table_place(&reader->keys, record->key)->pointer = event;
    if (event->kind == EVENT_LAUNCH)
        add_launch(reader, event, find(reader, RECORD_CALL, record->subject));
    else if (event->kind == EVENT_TRANSFER)
        event->transfer = read_transfer(reader);
    else if (event->kind == EVENT_BUILD)
        event->code = find(reader, RECORD_CODE, record->subject);
    else if (event->kind == EVENT_ALLOCATE || event->kind == EVENT_FREE)
        event->allocation = find(reader, RECORD_ALLOCATION, record->subject);
}

static void read_snapshots(Reader *reader)
{
    const Recording *recording = reader->recording;
    const SnapshotsRecord *record = take(reader, sizeof *record);
    if (!require(reader,
                 record->count && record->launch && record->launch <= recording->launch_count))
        return;
    RecordedLaunch *launch = &((Event *)recording->launches[record->launch - 1])->launch;
    require(reader, !launch->snapshots);
    launch->snapshots = list_for(reader, record->count, sizeof(SnapshotRecord), sizeof(Snapshot));
    while (reader->sound && launch->snapshot_count < record->count) {
        const SnapshotRecord *numbers = take(reader, sizeof *numbers);
        Snapshot one = {find(reader, RECORD_ALLOCATION, numbers->allocation),
                        find(reader, RECORD_CONTENT, numbers->before),
                        find(reader, RECORD_CONTENT, numbers->after)};
        require(reader, one.allocation && one.before && one.after &&
                            one.before->size == one.allocation->size &&
                            one.after->size == one.allocation->size);
        launch->snapshots[launch->snapshot_count++] = one;
    }
}

static void read_span(Reader *reader)
{
    const SpanRecord *span = take(reader, sizeof *span);
    require(reader, span->start_ns && span->start_ns <= span->end_ns);
    add(reader, RECORD_SPAN, span, sizeof *span);
}

static void read_pause(Reader *reader)
{
    const PauseRecord *pause = take(reader, sizeof *pause);
    *ARENA_PUSH(reader->arena, reader->pauses, reader->pause_count) = *pause;
}

static Status read_records(Reader *reader, const char *log, size_t length, Error *error)
{
    static void (*const READERS[RECORD_KIND_COUNT])(Reader *) = {
        [RECORD_CONTENT] = read_content,     [RECORD_ALLOCATION] = read_allocation,
        [RECORD_CODE] = read_code,           [RECORD_KERNEL] = read_kernel,
        [RECORD_CALL] = read_call,           [RECORD_EVENT] = read_event,
        [RECORD_SNAPSHOTS] = read_snapshots, [RECORD_SPAN] = read_span,
        [RECORD_PAUSE] = read_pause};
    for (size_t at = sizeof(LogHeader), size; at < length; at += sizeof(RecordHeader) + size) {
        reader->at = log + at;
        reader->end = log + length;
        const RecordHeader *record = take(reader, sizeof *record);
        size = record->size_and_kind >> 8;
        unsigned kind = record->size_and_kind & UINT8_MAX;
        if (require(reader, size <= (size_t)(reader->end - reader->at) && size % 8 == 0 &&
                                kind < RECORD_KIND_COUNT) &&
            require(reader, record->check == record_check(record, at))) {
            reader->end = reader->at + size;
            READERS[kind](reader);
        }
        if (reader->data_short)
            return FAIL(error, STATUS_USAGE, "is cut short: its data ends after %zu bytes",
                        reader->data.size);
        if (!reader->sound)
            return FAIL(error, STATUS_USAGE,
                        "is damaged: the record at byte %zu of its events fails its check", at);
    }
    return STATUS_OK;
}

/* A span may come before its event. One call may be several pieces of work, as a graph is. */
static void attach_spans(const Reader *reader)
{
    for (size_t i = 0; i < reader->known[RECORD_SPAN].count; i++) {
        const SpanRecord *span = reader->known[RECORD_SPAN].items[i];
        Event *event = table_get(&reader->keys, span->key).pointer;
        if (event && (!event->device_start_ns || span->start_ns < event->device_start_ns))
            event->device_start_ns = span->start_ns;
        if (event && span->end_ns > event->device_end_ns)
            event->device_end_ns = span->end_ns;
    }
}

Status read_log(FileBytes log, FileBytes data, const RunHeader *run, Recording *recording,
                Error *error)
{
    Reader reader = {recording, &recording->arena, data, .sound = true};
    /* Events never move, so there is room for as many as the log could hold. */
    recording->events = arena_allocate(reader.arena, log.size / sizeof(EventRecord), sizeof(Event));
    recording->event_count = recording->launch_count = 0;
    Status status = read_records(&reader, log.bytes, log.size, error);
    recording->allocations = (Allocation **)reader.known[RECORD_ALLOCATION].items;
    recording->allocation_count = reader.known[RECORD_ALLOCATION].count;
    recording->codes = (Code **)reader.known[RECORD_CODE].items;
    recording->code_count = reader.known[RECORD_CODE].count;
    attach_spans(&reader);
    if (status == STATUS_OK)
        timeline_settle(recording, run->start_ns, run->end_ns, reader.pauses, reader.pause_count);
    table_release(&reader.threads);
    table_release(&reader.queues);
    table_release(&reader.keys);
    table_release(&reader.texts);
    return status;
}
