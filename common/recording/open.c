/* Opening a recording: finding its files, and choosing the log that stands for it. */
#include "recording/private.h"

#include "base/files.h"
#include "base/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* It stays mapped until the recording is released. */
static Status map_file(Recording *recording, const char *path, FileBytes *file, Error *error)
{
    if (file_is_special(path))
        return FAIL(error, STATUS_USAGE, "is damaged: %s is not a plain file", path_name(path));
    struct stat facts;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = descriptor < 0 || fstat(descriptor, &facts) != 0 ? MAP_FAILED
                  : facts.st_size
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : NULL;
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (descriptor < 0 || bytes == MAP_FAILED)
        return FAIL(error, STATUS_USAGE, "cannot be read: %s: %s", path_name(path),
                    strerror(cause));
    *file = (FileBytes){bytes, (size_t)facts.st_size};
    if (bytes)
        *ARENA_PUSH(&recording->arena, recording->mapped, recording->mapped_count) = *file;
    return STATUS_OK;
}

/* Most launches first; then most events; then in the order of their starts. */
static int by_rank(const void *a, const void *b)
{
    const LogHeader *first = *(const LogHeader *const *)a, *second = *(const LogHeader *const *)b;
    if (first->launch_count != second->launch_count)
        return first->launch_count > second->launch_count ? -1 : 1;
    if (first->event_count != second->event_count)
        return first->event_count > second->event_count ? -1 : 1;
    return (first > second) - (first < second);
}

/* A script may run several programs, and a program may use both APIs. Where none launched a kernel,
 * the one part is the log with the most events. */
static Status choose_log(Recording *recording, FolderHeaders *headers, Error *error)
{
    size_t count = headers->log_count;
    const LogHeader **ranked = arena_allocate(&recording->arena, count, sizeof(LogHeader *));
    for (size_t i = 0; i < count; i++) {
        ranked[i] = &headers->logs[i];
        recording->part_count += headers->logs[i].launch_count > 0;
    }
    qsort((void *)ranked, count, sizeof(LogHeader *), by_rank);
    recording->part_count += !recording->part_count;
    if (recording->part >= recording->part_count)
        return FAIL(error, STATUS_USAGE, "has no part %zu", recording->part + 1);
    if (count && ranked[recording->part]->event_count)
        headers->chosen = ranked[recording->part];
    return STATUS_OK;
}

static void summarise(Recording *recording, const LogHeader *header)
{
    recording->api = header->api;
    recording->device = arena_string(&recording->arena, header->device);
    recording->event_count = header->event_count;
    recording->launch_count = header->launch_count;
    recording->launches_hashed = header->launches_hashed;
    recording->launches_stored = header->launches_stored;
    recording->data_bytes = header->data_bytes;
    recording->cap_reached = header->cap_reached;
    memcpy(recording->features, header->features, sizeof recording->features);
}

/* A summary reads no other record. */
static void note_first_refusal(Recording *recording, FileBytes log, uint64_t at)
{
    size_t text_at = sizeof(RecordHeader) + sizeof(NoteRecord) + sizeof NOTE_CALL_REFUSED;
    if (!at || at % 8 || at > log.size || log.size - at <= text_at ||
        notes_find(&recording->notes, NOTE_CALL_REFUSED))
        return;
    const RecordHeader *record = (const void *)((const char *)log.bytes + at);
    size_t size = sizeof *record + (record->size_and_kind >> 8);
    if (size > text_at && size <= log.size - at && record->check == record_check(record, at))
        NOTE(recording, NOTE_REMARK, NOTE_CALL_REFUSED, "%.*s", (int)(size - text_at),
             (const char *)record + text_at);
}

typedef enum { OPEN_SUMMARY, OPEN_FIRST, OPEN_PART } Opening;

static Status read_folder(Recording *recording, Opening opening, Error *error)
{
    Arena *arena = &recording->arena;
    const char *folder = recording->folder;
    FileBytes run_file, data = {0};
    FolderHeaders headers = {.stands_for_all = opening != OPEN_PART};
    const RunHeader *run = &headers.run;
    TRY(map_file(recording, path_join(folder, RUN_FILE, arena), &run_file, error));
    TRY(read_run(run_file, &headers.run, recording, error));
    headers.log_count = run->ended ? run->log_count : folder_count_logs(folder, arena);
    headers.logs = arena_allocate(arena, headers.log_count, sizeof *headers.logs);
    FileBytes *logs = arena_allocate(arena, headers.log_count, sizeof *logs);
    for (unsigned i = 0; i < headers.log_count; i++) {
        TRY(map_file(recording, events_path(folder, i + 1, arena), &logs[i], error));
        TRY(read_log_header(&logs[i], run, &headers.logs[i], error));
    }
    TRY(choose_log(recording, &headers, error));
    if (headers.chosen) {
        summarise(recording, headers.chosen);
        recording->log_number = (unsigned)(headers.chosen - headers.logs) + 1;
    }
    if (headers.chosen && opening != OPEN_SUMMARY) {
        const char *path = data_path(folder, recording->log_number, arena);
        if (access(path, F_OK) == 0)
            TRY(map_file(recording, path, &data, error));
        FileBytes log = logs[recording->log_number - 1];
        spill_open(recording, log.size);
        TRY(read_log(log, data, run, recording, error));
        spill_set_writable(recording, false);
    }
    recording->unreplayable = why_unreplayable(recording, &headers);
    note_caveats(recording, &headers);
    for (size_t i = 0; opening == OPEN_SUMMARY && i < headers.log_count; i++)
        note_first_refusal(recording, logs[i], headers.logs[i].first_refusal);
    return STATUS_OK;
}

static Status open_folder(const char *folder, Opening opening, size_t part, Recording *recording,
                          Error *error)
{
    *recording = (Recording){.device = "", .part = part};
    recording->folder = arena_string(&recording->arena, folder);
    if (access(folder, F_OK) != 0)
        return FAIL(error, STATUS_USAGE, "cannot read %s: %s", folder, strerror(errno));
    if (!is_recording(folder))
        return FAIL(error, STATUS_USAGE, "%s is not a recording; twinbench record makes one",
                    folder);
    return error_within(read_folder(recording, opening, error), error, "the recording %s ", folder);
}

Status recording_open(const char *folder, Recording *recording, Error *error)
{
    return open_folder(folder, OPEN_FIRST, 0, recording, error);
}

Status recording_open_part(const char *folder, size_t part, Recording *recording, Error *error)
{
    return open_folder(folder, OPEN_PART, part, recording, error);
}

Status recording_open_summary(const char *folder, Recording *recording, Error *error)
{
    return open_folder(folder, OPEN_SUMMARY, 0, recording, error);
}

void recording_release(Recording *recording)
{
    for (size_t i = 0; i < recording->mapped_count; i++)
        munmap(recording->mapped[i].bytes, recording->mapped[i].size);
    spill_release(recording);
    arena_release(&recording->arena);
    *recording = (Recording){0};
}

static Status check_content(void *contents, LoopRange range, Error *error)
{
    (void)error;
    Content *content = ((Content **)contents)[range.first];
    content->is_checked = content_hash(0, content->stored, content->size) == content->hash;
    return STATUS_OK;
}

/* One hash cannot be shared between cores. So beside a large content, the other cores check those
 * that follow it and take no longer, which are likely to be needed next. */
static void check_with_followers(Content *first)
{
    enum { LARGE = 1 << 20, LOOK_AHEAD = 4 * MOST_THREADS };
    Content *contents[MOST_THREADS] = {first}, *next = first->next;
    size_t count = 1, most = first->size < LARGE ? 1 : parallel_threads();
    for (size_t seen = 0; next && count < most && seen < LOOK_AHEAD; next = next->next, seen++)
        if (next->stored && !next->is_checked && next->size >= LARGE && next->size <= first->size)
            contents[count++] = next;
    Error never;
    (void)parallel_for(count, 1, check_content, (void *)contents, &never);
}

Status content_bytes(const Content *content, const void **bytes, Error *error)
{
    if (content->stored && !content->is_checked)
        check_with_followers((Content *)content);
    *bytes = content->is_checked ? content->stored : NULL;
    return *bytes == content->stored
               ? STATUS_OK
               : FAIL(error, STATUS_USAGE, "a recording is damaged: its data fails its check");
}
