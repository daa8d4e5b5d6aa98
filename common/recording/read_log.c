/* Turning a log's records into a Recording's events and all that they refer to. */
#include "recording/private.h"

#include "capture/table.h"

#include <string.h>

/* What is left of one record. Reading past its end gives zeros, and clears `sound`. */
typedef struct {
    const char *at, *end;
    bool sound;
} Body;

/* The things of one kind, by their numbers. */
typedef struct {
    void **items;
    size_t count;
} Numbered;

typedef struct {
    Recording *recording;
    Arena scratch;
    Numbered known[RECORD_KIND_COUNT];
    Table threads, queues, keys, texts;
    PauseRecord *pauses;
    size_t pause_count;
    bool data_short;
} Reader;

static bool require(Body *body, bool holds)
{
    body->sound &= holds;
    return body->sound;
}

static const void *take_bytes(Body *body, uint64_t size)
{
    const char *bytes = body->at;
    if (!require(body, size <= (size_t)(body->end - body->at)))
        return NULL;
    body->at += size;
    return bytes;
}

static void take(Body *body, void *into, size_t size)
{
    const void *bytes = take_bytes(body, size);
    if (bytes)
        memcpy(into, bytes, size);
    else
        memset(into, 0, size);
}

static const char *take_string(Reader *reader, Body *body)
{
    size_t length = strnlen(body->at, (size_t)(body->end - body->at));
    const char *string = take_bytes(body, length + 1);
    return string ? arena_copy(&reader->recording->arena, string, length) : "";
}

/* Room for a list whose items each take at least `least` bytes of the record. */
static void *list_for(Reader *reader, Body *body, size_t count, size_t least, size_t size)
{
    return require(body, count <= (size_t)(body->end - body->at) / least)
               ? arena_allocate(&reader->recording->arena, count, size)
               : NULL;
}

static void *add_numbered(Reader *reader, RecordKind kind, size_t size)
{
    Numbered *known = &reader->known[kind];
    void *item = arena_allocate(&reader->recording->arena, 1, size);
    *ARENA_PUSH(&reader->scratch, known->items, known->count) = item;
    return item;
}

/* NULL for the number 0. */
static void *find(const Reader *reader, Body *body, RecordKind kind, uint32_t number)
{
    const Numbered *known = &reader->known[kind];
    return require(body, number <= known->count) && number ? known->items[number - 1] : NULL;
}

static bool fits(uint64_t offset, uint64_t size, uint64_t room)
{
    return offset <= room && size <= room - offset;
}

static void read_content(Reader *reader, Body *body)
{
    static const _Alignas(DATA_ALIGNMENT) char NO_BYTES[1];
    const Recording *recording = reader->recording;
    ContentRecord record;
    take(body, &record, sizeof record);
    Content *content = add_numbered(reader, RECORD_CONTENT, sizeof *content);
    *content = (Content){record.hash, record.size, NULL};
    if (record.offset == NOT_STORED || !require(body, record.offset % DATA_ALIGNMENT == 0))
        return;
    reader->data_short = !require(body, fits(record.offset, record.size, recording->data.size));
    if (body->sound)
        content->stored = record.size ? (char *)recording->data.bytes + record.offset : NO_BYTES;
}

static void read_allocation(Reader *reader, Body *body)
{
    Recording *recording = reader->recording;
    AllocationRecord record;
    take(body, &record, sizeof record);
    const char *name = take_string(reader, body);
    if (!require(body, record.kind < ALLOCATION_KIND_COUNT))
        return;
    Allocation *allocation = add_numbered(reader, RECORD_ALLOCATION, sizeof *allocation);
    *allocation =
        (Allocation){recording->allocation_count, record.size, (AllocationKind)record.kind,
                     record.kind == ALLOCATION_SYMBOL ? name : NULL};
    *ARENA_PUSH(&recording->arena, recording->allocations, recording->allocation_count) =
        allocation;
}

/* A content with a NUL after it, copied once however often a program builds it. */
static const char *text_of(Reader *reader, Body *body, uint32_t number, size_t *size)
{
    const Content *content = find(reader, body, RECORD_CONTENT, number);
    if (!content || !content->stored) {
        require(body, false);
        return "";
    }
    TableValue *text = table_place(&reader->texts, number);
    if (!text->pointer &&
        require(body, content_hash(0, content->stored, content->size) == content->hash))
        text->pointer = arena_copy(&reader->recording->arena, content->stored, content->size);
    *size = content->size;
    return text->pointer;
}

static void read_code(Reader *reader, Body *body)
{
    Recording *recording = reader->recording;
    CodeRecord record;
    take(body, &record, sizeof record);
    require(body, record.kind < CODE_KIND_COUNT);
    Code *code = add_numbered(reader, RECORD_CODE, sizeof *code);
    *code = (Code){.index = recording->code_count, .kind = record.kind, .hash = record.hash};
    code->bytes = text_of(reader, body, record.content, &code->size);
    code->flags = take_string(reader, body);
    code->folder = take_string(reader, body);
    code->headers =
        list_for(reader, body, record.header_count, sizeof(uint32_t), sizeof *code->headers);
    while (body->sound && code->header_count < record.header_count) {
        IncludedFile *header = &code->headers[code->header_count++];
        uint32_t number;
        take(body, &number, sizeof number);
        header->text = text_of(reader, body, number, &(size_t){0});
        header->name = take_string(reader, body);
    }
    *ARENA_PUSH(&recording->arena, recording->codes, recording->code_count) = code;
}

static void read_kernel(Reader *reader, Body *body)
{
    KernelRecord record;
    take(body, &record, sizeof record);
    RecordedKernel *kernel = add_numbered(reader, RECORD_KERNEL, sizeof *kernel);
    kernel->code = find(reader, body, RECORD_CODE, record.code);
    kernel->name = take_string(reader, body);
    uint8_t marks[2];
    kernel->parameters =
        list_for(reader, body, record.parameter_count, sizeof marks, sizeof *kernel->parameters);
    while (body->sound && kernel->parameter_count < record.parameter_count) {
        take(body, marks, sizeof marks);
        require(body, marks[0] < SPACE_COUNT);
        const char *name = take_string(reader, body), *type = take_string(reader, body);
        kernel->parameters[kernel->parameter_count++] =
            (RecordedParameter){*name ? name : NULL, *type ? type : NULL, marks[0], marks[1]};
    }
}

static void read_argument(Reader *reader, Body *body, RecordedArgument *argument)
{
    ArgumentRecord record;
    take(body, &record, sizeof record);
    require(body, record.kind < PASSED_KIND_COUNT);
    *argument = (RecordedArgument){.kind = record.kind, .size = record.size};
    if (record.kind == PASSED_POINTER) {
        argument->allocation = find(reader, body, RECORD_ALLOCATION, record.allocation);
        argument->offset = record.offset;
        require(body, argument->allocation &&
                          fits(record.offset, record.size, argument->allocation->size));
    } else if (record.kind == PASSED_VALUE && require(body, record.size <= LARGEST_RECORD)) {
        const void *bytes = take_bytes(body, round_up(record.size, 8));
        argument->bytes = bytes ? arena_copy(&reader->recording->arena, bytes, record.size) : NULL;
    }
}

static void read_geometry(Body *body, const CallRecord *record, Api api, RecordedCall *call)
{
    Launch *launch = &call->launch;
    *launch = (Launch){.api = api, .shared_bytes = record->shared_bytes};
    for (size_t axis = 0; axis < AXES; axis++)
        launch->group_auto |= !record->group[axis];
    for (size_t axis = 0; axis < AXES; axis++) {
        require(body, record->extent[axis] != 0);
        launch->extent.axis[axis] = record->extent[axis];
        launch->group.axis[axis] = launch->group_auto ? 1 : record->group[axis];
        call->global_offset[axis] = record->global_offset[axis];
    }
    if (require(body, record->dimensions <= AXES &&
                          (DIALECTS[api].has_auto_group || !launch->group_auto)))
        launch->dimensions = (int)record->dimensions;
}

static void read_call(Reader *reader, Body *body)
{
    CallRecord record;
    take(body, &record, sizeof record);
    RecordedCall *call = add_numbered(reader, RECORD_CALL, sizeof *call);
    call->kernel = find(reader, body, RECORD_KERNEL, record.kernel);
    call->unreplayable = record.unreplayable;
    bool unseen = !record.argument_count && record.unreplayable >> FEATURE_UNSEEN_ARGUMENTS & 1;
    require(body, call->kernel && record.unreplayable < 1U << FEATURE_COUNT &&
                      (unseen || record.argument_count == call->kernel->parameter_count));
    read_geometry(body, &record, reader->recording->api, call);
    call->arguments = list_for(reader, body, record.argument_count, sizeof(ArgumentRecord),
                               sizeof *call->arguments);
    while (body->sound && call->argument_count < record.argument_count)
        read_argument(reader, body, &call->arguments[call->argument_count++]);
}

static const RecordedTransfer *read_transfer(Reader *reader, Body *body)
{
    TransferRecord record;
    take(body, &record, sizeof record);
    RecordedTransfer transfer = {.direction = record.direction,
                                 .pinned = record.pinned,
                                 .to = find(reader, body, RECORD_ALLOCATION, record.to),
                                 .from = find(reader, body, RECORD_ALLOCATION, record.from),
                                 .to_offset = record.to_offset,
                                 .from_offset = record.from_offset,
                                 .size = record.size,
                                 .content = find(reader, body, RECORD_CONTENT, record.content)};
    require(body,
            record.direction < DIRECTION_COUNT &&
                (!transfer.to || fits(record.to_offset, record.size, transfer.to->size)) &&
                (!transfer.from || fits(record.from_offset, record.size, transfer.from->size)) &&
                (!transfer.content || transfer.content->size == record.size));
    return arena_copy(&reader->recording->arena, &transfer, sizeof transfer);
}

static void add_launch(Recording *recording, Event *event, const RecordedCall *call)
{
    RecordedKernel *kernel = (RecordedKernel *)call->kernel;
    if (!kernel->launch_count++) {
        kernel->index = recording->kernel_count;
        *ARENA_PUSH(&recording->arena, recording->kernels, recording->kernel_count) = kernel;
    }
    recording->launches[recording->launch_count++] = event;
    event->launch = (RecordedLaunch){.call = call, .number = (uint32_t)recording->launch_count};
}

static uint32_t in_order_of_use(Table *numbers, uint32_t *count, uint32_t name)
{
    TableValue *number = table_place(numbers, name);
    if (!number->number)
        number->number = ++*count;
    return (uint32_t)number->number;
}

static void read_event(Reader *reader, Body *body)
{
    Recording *recording = reader->recording;
    EventRecord record;
    take(body, &record, sizeof record);
    require(body, record.kind < EVENT_KIND_COUNT && record.flags <= EVENT_FLAGS);
    Event *event = &recording->events[recording->event_count++];
    *event = (Event){.kind = record.kind,
                     .flags = record.flags,
                     .estimated = record.kind == EVENT_LAUNCH && !record.key,
                     .thread =
                         in_order_of_use(&reader->threads, &recording->thread_count, record.thread),
                     .host_start_ns = record.start_ns,
                     .host_end_ns = record.end_ns};
    if (record.queue)
        event->queue = in_order_of_use(&reader->queues, &recording->queue_count, record.queue);
    if (record.key)
        table_place(&reader->keys, record.key)->pointer = event;
    if (record.kind == EVENT_LAUNCH) {
        const RecordedCall *call = find(reader, body, RECORD_CALL, record.subject);
        if (require(body, call != NULL) && call)
            add_launch(recording, event, call);
    } else if (record.kind == EVENT_TRANSFER)
        event->transfer = read_transfer(reader, body);
    else if (record.kind == EVENT_BUILD)
        event->code = find(reader, body, RECORD_CODE, record.subject);
    else if (record.kind == EVENT_ALLOCATE || record.kind == EVENT_FREE)
        event->allocation = find(reader, body, RECORD_ALLOCATION, record.subject);
}

static void read_snapshots(Reader *reader, Body *body)
{
    Recording *recording = reader->recording;
    SnapshotsRecord record;
    take(body, &record, sizeof record);
    if (!require(body, record.count && record.launch && record.launch <= recording->launch_count))
        return;
    RecordedLaunch *launch = &((Event *)recording->launches[record.launch - 1])->launch;
    require(body, !launch->snapshots);
    launch->snapshots =
        list_for(reader, body, record.count, sizeof(SnapshotRecord), sizeof(Snapshot));
    bool stored = true;
    while (body->sound && launch->snapshot_count < record.count) {
        SnapshotRecord numbers;
        take(body, &numbers, sizeof numbers);
        Snapshot one = {find(reader, body, RECORD_ALLOCATION, numbers.allocation),
                        find(reader, body, RECORD_CONTENT, numbers.before),
                        find(reader, body, RECORD_CONTENT, numbers.after)};
        bool whole = one.allocation && one.before && one.after &&
                     one.before->size == one.allocation->size &&
                     one.after->size == one.allocation->size;
        require(body, whole);
        stored &= whole && one.before->stored && one.after->stored;
        launch->snapshots[launch->snapshot_count++] = one;
    }
    recording->launches_hashed++;
    recording->launches_stored += stored;
}

/* One call may be several pieces of work, as a graph is. */
static void read_span(Reader *reader, Body *body)
{
    SpanRecord span;
    take(body, &span, sizeof span);
    Event *event = table_get(&reader->keys, span.key).pointer;
    if (!require(body, span.start_ns && span.start_ns <= span.end_ns) || !event)
        return;
    if (!event->device_start_ns || span.start_ns < event->device_start_ns)
        event->device_start_ns = span.start_ns;
    if (span.end_ns > event->device_end_ns)
        event->device_end_ns = span.end_ns;
}

static void read_pause(Reader *reader, Body *body)
{
    take(body, ARENA_PUSH(&reader->scratch, reader->pauses, reader->pause_count),
         sizeof(PauseRecord));
}

static void count_event(Reader *reader, Body *body)
{
    (void)body;
    reader->known[RECORD_EVENT].count++;
}

typedef void (*Pass[RECORD_KIND_COUNT])(Reader *reader, Body *body);

/* The events are counted first, so that they never move; and a span may come before its event. */
static const Pass COUNTING = {[RECORD_EVENT] = count_event}, SPANS = {[RECORD_SPAN] = read_span};
static const Pass READING = {
    [RECORD_CONTENT] = read_content,     [RECORD_ALLOCATION] = read_allocation,
    [RECORD_CODE] = read_code,           [RECORD_KERNEL] = read_kernel,
    [RECORD_CALL] = read_call,           [RECORD_EVENT] = read_event,
    [RECORD_SNAPSHOTS] = read_snapshots, [RECORD_PAUSE] = read_pause};

static Status each_record(Reader *reader, const Pass pass, const char *log, size_t length,
                          Error *error)
{
    for (size_t at = sizeof(LogHeader), size; at < length; at += sizeof(RecordHeader) + size) {
        RecordHeader record;
        Body body = {log + at, log + length, true};
        take(&body, &record, sizeof record);
        size = record.size_and_kind >> 8;
        unsigned kind = record.size_and_kind & UINT8_MAX;
        require(&body,
                size <= (size_t)(body.end - body.at) && size % 8 == 0 && kind < RECORD_KIND_COUNT);
        if (body.sound && pass == COUNTING)
            require(&body, record.check == record_check((const void *)(log + at), at));
        if (body.sound && kind < RECORD_KIND_COUNT && pass[kind]) {
            body.end = body.at + size;
            pass[kind](reader, &body);
        }
        if (reader->data_short)
            return FAIL(error, STATUS_USAGE, "is cut short: its data ends after %zu bytes",
                        reader->recording->data.size);
        if (!body.sound)
            return FAIL(error, STATUS_USAGE,
                        "is damaged: the record at byte %zu of its events fails its check", at);
    }
    return STATUS_OK;
}

static Status read_records(Reader *reader, const char *log, size_t length, Error *error)
{
    Recording *recording = reader->recording;
    TRY(each_record(reader, COUNTING, log, length, error));
    size_t events = reader->known[RECORD_EVENT].count;
    recording->events = arena_allocate(&recording->arena, events, sizeof *recording->events);
    recording->launches = arena_allocate(&recording->arena, events, sizeof *recording->launches);
    TRY(each_record(reader, READING, log, length, error));
    return each_record(reader, SPANS, log, length, error);
}

Status read_log(FileBytes log, const LogHeader *header, const RunHeader *run, Recording *recording,
                Error *error)
{
    Reader reader = {.recording = recording};
    recording->api = header->api;
    recording->event_count = recording->launch_count = 0;
    recording->launches_hashed = recording->launches_stored = 0;
    Status status = read_records(&reader, log.bytes, header->length, error);
    if (status == STATUS_OK)
        timeline_settle(recording, run->start_ns, run->end_ns, reader.pauses, reader.pause_count);
    table_release(&reader.threads);
    table_release(&reader.queues);
    table_release(&reader.keys);
    table_release(&reader.texts);
    arena_release(&reader.scratch);
    return status;
}
