#include "recording/append.h"

#include "base/files.h"
#include "recording/private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define IS_STORED ((uint64_t)1 << 32) /* beside a content's number */

static Status cannot_write(const Appendix *appendix, Error *error)
{
    return FAIL(error, STATUS_USAGE, "cannot add to the recording %s: %s",
                appendix->recording->folder, strerror(errno));
}

static bool write_at(int descriptor, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static void remember(Appendix *appendix, const Content *content, bool is_stored)
{
    TableValue *known = table_place(&appendix->known, content->hash);
    if (!(known->number & IS_STORED))
        known->number = content->number | (is_stored ? IS_STORED : 0);
}

static void cut_to(const Appendix *appendix, uint64_t events_end, uint64_t data_end)
{
    /* What a failure leaves lies past the ends, and does no harm. */
    (void)!ftruncate(appendix->events, (off_t)events_end);
    (void)!ftruncate(appendix->data, (off_t)data_end);
}

void appendix_restart(Appendix *appendix)
{
    const Recording *recording = appendix->recording;
    appendix->events_end = appendix->header.length;
    appendix->data_end = appendix->data_start;
    appendix->room = appendix->first_room;
    appendix->content_count = (uint32_t)recording->content_count;
    cut_to(appendix, appendix->events_end, appendix->data_end);
    table_release(&appendix->known);
    for (size_t i = 0; i < recording->content_count; i++)
        remember(appendix, recording->contents[i], recording->contents[i]->stored != NULL);
}

/* All logs share the cap. Adds to what they have spent, and gives what is left. */
static uint64_t spend(Recording *recording, uint64_t bytes)
{
    uint64_t spent = UINT64_MAX;
    int run = open(path_join(recording->folder, RUN_FILE, &recording->arena), O_RDWR | O_CLOEXEC);
    if (run < 0)
        return 0;
    if (pread(run, &spent, sizeof spent, offsetof(RunHeader, data_spent)) == sizeof spent) {
        spent += bytes;
        write_at(run, &spent, sizeof spent, offsetof(RunHeader, data_spent));
    }
    close(run);
    return spent < recording->data_cap ? recording->data_cap - spent : 0;
}

Status appendix_open(Recording *recording, Appendix *appendix, Error *error)
{
    const char *folder = recording->folder;
    Arena *arena = &recording->arena;
    LogHeader header;
    *appendix = (Appendix){recording, .events = -1, .data = -1};
    appendix->events = open(events_path(folder, recording->log_number, arena), O_RDWR | O_CLOEXEC);
    if (appendix->events < 0 || pread(appendix->events, &header, sizeof header, 0) != sizeof header)
        return cannot_write(appendix, error);
    if (!header.seal)
        return FAIL(error, STATUS_UNDECIDED, "its process is still running");
    appendix->data =
        open(data_path(folder, recording->log_number, arena), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (appendix->data < 0)
        return cannot_write(appendix, error);
    appendix->header = header;
    appendix->data_start = (uint64_t)lseek(appendix->data, 0, SEEK_END);
    appendix->first_room = spend(recording, 0);
    appendix_restart(appendix);
    return STATUS_OK;
}

Status appendix_open_apart(Recording *recording, uint64_t room, Appendix *appendix, Error *error)
{
    *appendix = (Appendix){recording, memfd_create("events", MFD_CLOEXEC),
                           memfd_create("data", MFD_CLOEXEC), .first_room = room};
    if (appendix->events < 0 || appendix->data < 0)
        return FAIL(error, STATUS_FAILED, "cannot make a file in memory: %s", strerror(errno));
    appendix_restart(appendix);
    return STATUS_OK;
}

void appendix_close(Appendix *appendix)
{
    if (appendix->header.seal)
        cut_to(appendix, appendix->header.length, appendix->data_start);
    if (appendix->events >= 0)
        close(appendix->events);
    if (appendix->data >= 0)
        close(appendix->data);
    table_release(&appendix->known);
    text_release(&appendix->record);
}

static Status add_record(Appendix *appendix, RecordKind kind, const void *head, size_t head_size,
                         const void *tail, size_t tail_size, Error *error)
{
    size_t size = round_up(head_size + tail_size, 8);
    Text *record = &appendix->record;
    record->length = 0;
    text_append(record, (const char *)&(RecordHeader){(uint32_t)size << 8 | kind, 0},
                sizeof(RecordHeader));
    text_append(record, head, head_size);
    text_append(record, tail, tail_size);
    text_append(record, (const char[8]){0}, size - head_size - tail_size);
    RecordHeader *header = (void *)record->bytes;
    header->check = record_check(header, appendix->events_end);
    errno = EMSGSIZE;
    if (size > LARGEST_RECORD ||
        !write_at(appendix->events, header, record->length, appendix->events_end))
        return cannot_write(appendix, error);
    appendix->events_end += record->length;
    return STATUS_OK;
}

bool appendix_has_bytes(const Appendix *appendix, const Content *content)
{
    return (table_get(&appendix->known, content->hash).number & IS_STORED) != 0;
}

Status appendix_add_content(Appendix *appendix, const void *bytes, Appending how, Content *content,
                            Error *error)
{
    ContentRecord record = {content->hash, content->size, NOT_STORED};
    bool stores =
        !appendix_has_bytes(appendix, content) &&
        (how == APPEND_ALWAYS || (how == APPEND_IF_ROOM && record.size <= appendix->room));
    content->number = (uint32_t)table_get(&appendix->known, content->hash).number;
    if (content->number && !stores)
        return STATUS_OK;
    if (stores) {
        record.offset = record.size ? round_up(appendix->data_end, DATA_ALIGNMENT) : 0;
        if (!write_at(appendix->data, bytes, record.size, record.offset))
            return cannot_write(appendix, error);
        appendix->data_end = record.size ? record.offset + record.size : appendix->data_end;
        appendix->room -= how == APPEND_IF_ROOM ? record.size : 0;
    }
    TRY(add_record(appendix, RECORD_CONTENT, &record, sizeof record, "", 0, error));
    content->number = ++appendix->content_count;
    remember(appendix, content, stores);
    return STATUS_OK;
}

Status appendix_add_snapshots(Appendix *appendix, const Event *launch,
                              const SnapshotRecord *snapshots, size_t count, Error *error)
{
    SnapshotsRecord record = {launch->launch.number, (uint32_t)count};
    return add_record(appendix, RECORD_SNAPSHOTS, &record, sizeof record, snapshots,
                      count * sizeof *snapshots, error);
}

Status appendix_add_receipt(Appendix *appendix, const Event *download, const Content *content,
                            Error *error)
{
    ReceiptRecord record = {(uint32_t)(download - appendix->recording->events) + 1,
                            content->number};
    return add_record(appendix, RECORD_RECEIPT, &record, sizeof record, "", 0, error);
}

static const Content *content_numbered(const Appendix *appendix, uint32_t number)
{
    size_t old_count = appendix->recording->content_count;
    return number <= old_count ? appendix->recording->contents[number - 1]
                               : appendix->added[number - 1 - old_count];
}

static void take_content(Appendix *appendix, const ContentRecord *record, const char *data)
{
    Arena *arena = &appendix->recording->arena;
    Content content = {record->hash, record->size, .number = ++appendix->content_count};
    if (record->offset != NOT_STORED) {
        content.stored = data ? data + record->offset : "";
        appendix->data_end = record->size ? record->offset + record->size : appendix->data_end;
    }
    *ARENA_PUSH(arena, appendix->added, appendix->added_count) =
        arena_copy(arena, &content, sizeof content);
}

static bool is_stored(const RecordedLaunch *launch)
{
    bool all = launch->snapshot_count > 0;
    for (size_t i = 0; i < launch->snapshot_count; i++)
        all &= launch->snapshots[i].before->stored && launch->snapshots[i].after->stored;
    return all;
}

static void take_snapshots(Appendix *appendix, const SnapshotsRecord *record)
{
    Recording *recording = appendix->recording;
    const SnapshotRecord *numbers = (const void *)(record + 1);
    const Event *event = recording_visit(recording, recording->launches[record->launch - 1]);
    RecordedLaunch *launch = &((Event *)event)->launch;
    recording->launches_hashed += !launch->snapshot_count;
    recording->launches_stored -= is_stored(launch);
    launch->snapshots = arena_allocate(&recording->arena, record->count, sizeof(Snapshot));
    launch->snapshot_count = record->count;
    for (size_t i = 0; i < record->count; i++)
        launch->snapshots[i] = (Snapshot){recording->allocations[numbers[i].allocation - 1],
                                          content_numbered(appendix, numbers[i].before),
                                          content_numbered(appendix, numbers[i].after)};
    recording->launches_stored += is_stored(launch);
}

static void take_receipt(Appendix *appendix, const ReceiptRecord *record)
{
    Recording *recording = appendix->recording;
    const Event *event = recording_visit(recording, &recording->events[record->event - 1]);
    RecordedTransfer *transfer = (RecordedTransfer *)event->transfer;
    if (transfer->content->stored)
        *ARENA_PUSH(&recording->arena, appendix->replaced, appendix->replaced_count) =
            transfer->content;
    transfer->content = content_numbered(appendix, record->content);
}

static Status map_whole(Appendix *appendix, int descriptor, FileBytes *file, Error *error)
{
    Recording *recording = appendix->recording;
    *file = (FileBytes){NULL, (size_t)lseek(descriptor, 0, SEEK_END)};
    if (!file->size)
        return STATUS_OK;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file->bytes == MAP_FAILED)
        return cannot_write(appendix, error);
    *ARENA_PUSH(&recording->arena, recording->mapped, recording->mapped_count) = *file;
    return STATUS_OK;
}

Status appendix_read_back(Appendix *appendix, Error *error)
{
    FileBytes events, data;
    TRY(map_whole(appendix, appendix->events, &events, error));
    TRY(map_whole(appendix, appendix->data, &data, error));
    spill_set_writable(appendix->recording, true);
    while (events.bytes && appendix->events_end + sizeof(RecordHeader) <= events.size) {
        const RecordHeader *record = (const void *)((char *)events.bytes + appendix->events_end);
        size_t end = appendix->events_end + sizeof *record + (record->size_and_kind >> 8);
        if (end > events.size || record->check != record_check(record, appendix->events_end))
            break;
        RecordKind kind = record->size_and_kind & UINT8_MAX;
        if (kind == RECORD_CONTENT)
            take_content(appendix, (const void *)(record + 1), data.bytes);
        else if (kind == RECORD_SNAPSHOTS)
            take_snapshots(appendix, (const void *)(record + 1));
        else
            take_receipt(appendix, (const void *)(record + 1));
        appendix->events_end = end;
    }
    spill_set_writable(appendix->recording, false);
    return STATUS_OK;
}

/* The hashes of all that the recording still needs. */
static Table hashes_in_use(const Recording *recording)
{
    Table used = {0};
    for (size_t at = 0; at < recording->event_count; at++) {
        const Event *event = recording_visit(recording, &recording->events[at]);
        if (event->kind == EVENT_TRANSFER && event->transfer->content)
            table_place(&used, event->transfer->content->hash)->number = 1;
        if (event->kind == EVENT_TRANSFER && event->transfer->pattern)
            table_place(&used, event->transfer->pattern->hash)->number = 1;
        for (size_t i = 0; event->kind == EVENT_LAUNCH && i < event->launch.snapshot_count; i++) {
            table_place(&used, event->launch.snapshots[i].before->hash)->number = 1;
            table_place(&used, event->launch.snapshots[i].after->hash)->number = 1;
        }
    }
    for (size_t i = 0; i < recording->code_count; i++) {
        const Code *code = recording->codes[i];
        table_place(&used, content_hash(0, code->bytes, code->size))->number = 1;
        for (const IncludedFile *at = code->headers; at < code->headers + code->header_count; at++)
            table_place(&used, content_hash(0, at->text, strlen(at->text)))->number = 1;
    }
    return used;
}

/* Leaves in `replaced` each content, once, that nothing needs. Returns their size. */
static uint64_t choose_erased(Appendix *appendix)
{
    Table used = appendix->replaced_count ? hashes_in_use(appendix->recording) : (Table){0};
    uint64_t bytes = 0;
    size_t count = 0;
    for (size_t i = 0; i < appendix->replaced_count; i++)
        if (!table_place(&used, appendix->replaced[i]->hash)->number++) {
            appendix->replaced[count++] = appendix->replaced[i];
            bytes += appendix->replaced[i]->size;
        }
    appendix->replaced_count = count;
    table_release(&used);
    return bytes;
}

static bool erase(const Appendix *appendix, const Content *content)
{
    static const char ZEROS[1 << 16];
    const FileBytes *file = appendix->recording->mapped;
    while ((uintptr_t)content->stored - (uintptr_t)file->bytes >= file->size)
        file++;
    uint64_t offset = (uintptr_t)content->stored - (uintptr_t)file->bytes;
    if (fallocate(appendix->data, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)content->size) == 0)
        return true;
    for (uint64_t left = content->size, size; left; left -= size, offset += size) {
        size = left < sizeof ZEROS ? left : sizeof ZEROS;
        if (!write_at(appendix->data, ZEROS, size, offset))
            return false;
    }
    return true;
}

static Status add_note(Appendix *appendix, const Note *note, Error *error)
{
    Text strings = {0};
    text_append(&strings, note->code, strlen(note->code) + 1);
    text_append(&strings, note->text, strlen(note->text) + 1);
    Status status = add_record(appendix, RECORD_NOTE, &(NoteRecord){note->severity, 0},
                               sizeof(NoteRecord), strings.bytes, strings.length, error);
    text_release(&strings);
    return status;
}

Status appendix_commit(Appendix *appendix, const Notes *notes, bool cap_reached, Error *error)
{
    Recording *recording = appendix->recording;
    cut_to(appendix, appendix->events_end, appendix->data_end);
    for (size_t i = 0; i < notes->count; i++)
        TRY(add_note(appendix, &notes->items[i], error));
    uint64_t growth = -choose_erased(appendix);
    for (size_t i = 0; i < appendix->added_count; i++)
        growth += appendix->added[i]->stored ? appendix->added[i]->size : 0;
    LogHeader header = appendix->header;
    header.length = appendix->events_end;
    header.cap_reached |= cap_reached;
    header.data_bytes += growth;
    header.launches_hashed = recording->launches_hashed;
    header.launches_stored = recording->launches_stored;
    header.seal = log_seal(&header);
    if (!write_at(appendix->events, &header, sizeof header, 0))
        return cannot_write(appendix, error);
    appendix->header = header;
    appendix->data_start = appendix->data_end;
    spend(recording, growth);
    for (size_t i = 0; i < appendix->replaced_count; i++)
        if (!erase(appendix, appendix->replaced[i]))
            return cannot_write(appendix, error);
    return STATUS_OK;
}
