/* The walk through a log's records, and the taking of their fields. */
#include "recording/reader.h"

#include <string.h>

const void *take(Reader *reader, uint64_t size)
{
    static const CallRecord ZEROS;
    if (!require(reader, size <= (size_t)(reader->end - reader->at), TOO_SHORT))
        return &ZEROS;
    reader->at += size;
    return reader->at - size;
}

const char *take_string(Reader *reader)
{
    return take(reader, strnlen(reader->at, (size_t)(reader->end - reader->at)) + 1);
}

void take_into(Reader *reader, void *record, size_t size)
{
    memcpy(record, take(reader, size), size);
}

uint32_t take_number(Reader *reader)
{
    uint32_t number;
    take_into(reader, &number, sizeof number);
    return number;
}

void *list_for(Reader *reader, size_t count, size_t least, size_t size)
{
    bool is_possible =
        require(reader, count <= (size_t)(reader->end - reader->at) / least, TOO_SHORT);
    return is_possible && count ? spill_allocate(reader->recording, count, size) : NULL;
}

void *add_numbered(Reader *reader, RecordKind kind, const void *item, size_t size)
{
    Numbered *known = &reader->known[kind];
    void *copy = kind == RECORD_CALL ? spill_allocate(reader->recording, 1, size)
                                     : arena_allocate(reader->arena, 1, size);
    return known->items[known->count++] = memcpy(copy, item, size);
}

void *find_optional(Reader *reader, RecordKind kind, uint32_t number)
{
    return number ? find_required(reader, kind, number) : NULL;
}

void *find_required(Reader *reader, RecordKind kind, uint32_t number)
{
    const Numbered *known = &reader->known[kind];
    return require(reader, number && number <= known->count, MISSING) ? known->items[number - 1]
                                                                      : NULL;
}

/* The lists never move, so they are made for as many records as the log has. */
static void make_room(Reader *reader, FileBytes log)
{
    Recording *recording = reader->recording;
    size_t *room = reader->room, at = reader->layout->log_header;
    for (size_t count = 0; at % 8 == 0 && at + sizeof(RecordHeader) <= log.size; count++) {
        const RecordHeader *record = (const void *)((const char *)log.bytes + at);
        unsigned kind = record->size_and_kind & UINT8_MAX;
        if (kind >= RECORD_KIND_COUNT)
            break;
        room[kind]++;
        at += sizeof *record + (record->size_and_kind >> 8);
        spill_move_to(recording, count);
    }
    recording->events = spill_allocate(recording, room[RECORD_EVENT], sizeof(Event));
    recording->launches = spill_allocate(recording, room[RECORD_EVENT], sizeof(Event *));
    reader->spans = spill_allocate(recording, room[RECORD_SPAN], sizeof(SpanRecord));
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++)
        if (kind != RECORD_EVENT && kind != RECORD_SPAN)
            reader->known[kind].items = spill_allocate(recording, room[kind], sizeof(void *));
}

static Status read_records(Reader *reader, FileBytes file, Error *error)
{
    static void (*const READERS[RECORD_KIND_COUNT])(Reader *) = {
        [RECORD_CONTENT] = read_content,     [RECORD_ALLOCATION] = read_allocation,
        [RECORD_CODE] = read_code,           [RECORD_KERNEL] = read_kernel,
        [RECORD_CALL] = read_call,           [RECORD_EVENT] = read_event,
        [RECORD_SNAPSHOTS] = read_snapshots, [RECORD_SPAN] = read_span,
        [RECORD_PAUSE] = read_pause,         [RECORD_VIEW] = read_view,
        [RECORD_RECEIPT] = read_receipt,     [RECORD_NOTE] = read_note,
        [RECORD_SOURCE] = read_source,       [RECORD_NVRTC] = read_nvrtc};
    static const char FAILS[] = "fails its check";
    const char *log = file.bytes;
    size_t at = reader->layout->log_header, length = file.size;
    for (size_t size; at < length; at += sizeof(RecordHeader) + size) {
        reader->at = log + at;
        reader->end = log + length;
        const RecordHeader *record = take(reader, sizeof *record);
        size = record->size_and_kind >> 8;
        unsigned kind = record->size_and_kind & UINT8_MAX;
        if (require(reader, size <= (size_t)(reader->end - reader->at) && size % 8 == 0, FAILS) &&
            require(reader, record->check == record_check(record, at), FAILS) &&
            require(reader, kind < RECORD_KIND_COUNT, UNKNOWN_TERM) &&
            require(reader, reader->room[kind]-- > 0, "changed while it was read")) {
            reader->end = reader->at + size;
            READERS[kind](reader);
        }
        if (reader->data_short)
            return FAIL(error, STATUS_USAGE, "is cut short: its data ends after %zu bytes",
                        reader->data.size);
        if (reader->fault)
            return FAIL(error, STATUS_USAGE, "is damaged: the record at byte %zu of its events %s",
                        at, reader->fault);
    }
    return STATUS_OK;
}

Status read_log(FileBytes log, FileBytes data, const RunHeader *run, Recording *recording,
                Error *error)
{
    Reader reader = {recording, &recording->arena, layout_of(run), .data = data};
    make_room(&reader, log);
    recording->has_waits = reader.layout->is_complete;
    recording->event_count = recording->launch_count = 0;
    Status status = read_records(&reader, log, error);
    recording->allocations = (Allocation **)reader.known[RECORD_ALLOCATION].items;
    recording->allocation_count = reader.known[RECORD_ALLOCATION].count;
    recording->codes = (Code **)reader.known[RECORD_CODE].items;
    recording->code_count = reader.known[RECORD_CODE].count;
    recording->views = (ImageView **)reader.known[RECORD_VIEW].items;
    recording->view_count = reader.known[RECORD_VIEW].count;
    recording->contents = (Content **)reader.known[RECORD_CONTENT].items;
    recording->content_count = reader.known[RECORD_CONTENT].count;
    attach_spans(&reader);
    if (status == STATUS_OK)
        timeline_settle(recording, run->start_ns, run->end_ns, reader.pauses, reader.pause_count);
    arena_release(&reader.scratch);
    table_release(&reader.threads);
    table_release(&reader.queues);
    table_release(&reader.keys);
    table_release(&reader.texts);
    table_release(&reader.part_totals);
    return status;
}
