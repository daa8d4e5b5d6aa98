/* The records of events, and those that add to an event: receipts, snapshots, times and notes. */
#include "recording/reader.h"

enum { MOST_DEVICES = 4096 }; /* so that a list by device stays small */

static void add_launch(Reader *reader, Event *event, const RecordedCall *call)
{
    Recording *recording = reader->recording;
    if (!call)
        return;
    RecordedKernel *kernel = (RecordedKernel *)call->kernel;
    if (!kernel->launch_count++) {
        kernel->index = recording->kernel_count;
        *ARENA_PUSH(reader->arena, recording->kernels, recording->kernel_count) = kernel;
    }
    if (call->attributes.stack_bytes > recording->most_stack_bytes)
        recording->most_stack_bytes = call->attributes.stack_bytes;
    if (call->attributes.heap_bytes > recording->most_heap_bytes)
        recording->most_heap_bytes = call->attributes.heap_bytes;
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

/* Among the events that have been read whole. */
static Event *find_event(Reader *reader, uint32_t number)
{
    Recording *recording = reader->recording;
    return require(reader, number && number <= recording->event_count, MISSING)
               ? &recording->events[number - 1]
               : NULL;
}

static void read_subject(Reader *reader, Event *event, uint32_t subject)
{
    if (event->kind == EVENT_LAUNCH)
        add_launch(reader, event, find_required(reader, RECORD_CALL, subject));
    else if (event->kind == EVENT_TRANSFER)
        read_transfer(reader, event);
    else if (event->kind == EVENT_BUILD)
        event->code = find_optional(reader, RECORD_CODE, subject);
    else if (event->kind == EVENT_ALLOCATE || event->kind == EVENT_FREE)
        event->allocation = find_optional(reader, RECORD_ALLOCATION, subject);
    else if (event->kind == EVENT_VIEW)
        event->view = find_required(reader, RECORD_VIEW, subject);
}

static void read_waits(Reader *reader, Event *event, uint32_t count)
{
    event->waits = list_for(reader, count, sizeof(uint32_t), sizeof(Event *));
    while (!reader->fault && event->wait_count < count)
        event->waits[event->wait_count++] = find_event(reader, take_number(reader));
    if (event->kind == EVENT_OPEN && !reader->fault)
        require(reader, count == 1 && event->waits[0]->kind == EVENT_GATE,
                "opens something that is no user event");
}

void read_event(Reader *reader)
{
    Recording *recording = reader->recording;
    EventRecord record = {0};
    take_into(reader, &record, reader->layout->event);
    if (!require(reader,
                 record.kind < EVENT_KIND_COUNT && record.flags <= EVENT_FLAGS &&
                     record.device < MOST_DEVICES,
                 UNKNOWN_TERM))
        return;
    Event *event = &recording->events[recording->event_count];
    recording_visit(recording, event);
    *event = (Event){record.kind,
                     record.flags,
                     record.kind == EVENT_LAUNCH && !record.key,
                     .host_start_ns = record.start_ns,
                     .host_end_ns = record.end_ns,
                     .device = record.device};
    event->thread = in_order_of_use(&reader->threads, &recording->thread_count, record.thread);
    if (record.queue)
        event->queue = in_order_of_use(&reader->queues, &recording->queue_count, record.queue);
    if (record.key)
        table_place(&reader->keys, record.key)->pointer = event;
    read_subject(reader, event, record.subject);
    read_waits(reader, event, record.wait_count);
    recording->event_count++;
}

void read_receipt(Reader *reader)
{
    const ReceiptRecord *record = take(reader, sizeof *record);
    const Event *event = find_event(reader, record->event);
    const Content *content = find_optional(reader, RECORD_CONTENT, record->content);
    if (!event || !require(reader, event->kind == EVENT_TRANSFER, MISSING))
        return;
    RecordedTransfer *transfer = (RecordedTransfer *)event->transfer;
    require(reader, !content || content->size == transfer->size, WRONG_SIZE);
    transfer->content = content;
    transfer->is_discarded = !content && transfer->direction == DIRECTION_DOWNLOAD;
}

void read_source(Reader *reader)
{
    const SourceRecord *record = take(reader, sizeof *record);
    const Event *event = find_event(reader, record->event);
    const Content *content = find_required(reader, RECORD_CONTENT, record->content);
    if (!event || !content ||
        !require(reader,
                 event->kind == EVENT_TRANSFER && event->transfer->direction == DIRECTION_UPLOAD &&
                     event->transfer->content,
                 MISSING))
        return;
    RecordedTransfer *transfer = (RecordedTransfer *)event->transfer;
    require(reader, content->size == transfer->size, WRONG_SIZE);
    transfer->has_changed_source |= content->hash != transfer->content->hash;
}

void read_snapshots(Reader *reader)
{
    const Recording *recording = reader->recording;
    const SnapshotsRecord *record = take(reader, sizeof *record);
    if (!require(reader,
                 record->count && record->launch && record->launch <= recording->launch_count,
                 MISSING))
        return;
    const Event *event = recording_visit(recording, recording->launches[record->launch - 1]);
    RecordedLaunch *launch = &((Event *)event)->launch;
    require(reader, !launch->snapshots, "gives a launch its snapshots a second time");
    launch->snapshots = list_for(reader, record->count, sizeof(SnapshotRecord), sizeof(Snapshot));
    while (!reader->fault && launch->snapshot_count < record->count) {
        const SnapshotRecord *numbers = take(reader, sizeof *numbers);
        Snapshot one = {find_required(reader, RECORD_ALLOCATION, numbers->allocation),
                        find_required(reader, RECORD_CONTENT, numbers->before),
                        find_required(reader, RECORD_CONTENT, numbers->after)};
        require(reader,
                one.allocation && one.before && one.after &&
                    one.before->size == one.allocation->size &&
                    one.after->size == one.allocation->size,
                WRONG_SIZE);
        launch->snapshots[launch->snapshot_count++] = one;
    }
}

void read_span(Reader *reader)
{
    const SpanRecord *span = take(reader, sizeof *span);
    if (require(reader, span->start_ns && span->start_ns <= span->end_ns, "has impossible times"))
        reader->spans[reader->span_count++] = *span;
}

void read_pause(Reader *reader)
{
    const PauseRecord *pause = take(reader, sizeof *pause);
    *ARENA_PUSH(&reader->scratch, reader->pauses, reader->pause_count) = *pause;
}

void read_note(Reader *reader)
{
    enum { MOST_NOTES = 1024 };
    const NoteRecord *record = take(reader, sizeof *record);
    const char *code = take_string(reader), *text = take_string(reader);
    if (require(reader, record->severity < SEVERITY_COUNT, UNKNOWN_TERM) &&
        require(reader, reader->recording->notes.count < MOST_NOTES, "is one note too many"))
        NOTE(reader->recording, record->severity, code, "%s", text);
}

/* A span may come before its event. One call may be several pieces of work, as a graph is. */
void attach_spans(const Reader *reader)
{
    for (size_t i = 0; i < reader->span_count; i++) {
        const SpanRecord *span = &reader->spans[i];
        Event *event = table_get(&reader->keys, span->key).pointer;
        if (event)
            recording_visit(reader->recording, event);
        if (event && (!event->device_start_ns || span->start_ns < event->device_start_ns))
            event->device_start_ns = span->start_ns;
        if (event && span->end_ns > event->device_end_ns)
            event->device_end_ns = span->end_ns;
    }
}
