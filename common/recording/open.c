/* Opening a recording: finding its files, and choosing the log that stands for it. */
#include "recording/private.h"

#include "base/files.h"
#include "base/parallel.h"

#include <errno.h>
#include <fcntl.h>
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

/* A script may run several programs, and a program may use both APIs. The one log that stands for
 * the recording is that with the most launches. NULL if none has an event. */
static const LogHeader *choose_log(const LogHeader *logs, size_t count)
{
    static const LogHeader NONE;
    const LogHeader *best = &NONE;
    for (const LogHeader *log = logs; log < logs + count; log++)
        if (log->launch_count > best->launch_count ||
            (log->launch_count == best->launch_count && log->event_count > best->event_count))
            best = log;
    return best->event_count ? best : NULL;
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

static Status read_folder(Recording *recording, bool whole, Error *error)
{
    Arena *arena = &recording->arena;
    const char *folder = recording->folder;
    FileBytes run_file, data = {0};
    RunHeader run;
    TRY(map_file(recording, path_join(folder, RUN_FILE, arena), &run_file, error));
    TRY(read_run(run_file, &run, recording, error));
    unsigned count = run.ended ? run.log_count : folder_count_logs(folder, arena);
    FileBytes *logs = arena_allocate(arena, count, sizeof *logs);
    LogHeader *headers = arena_allocate(arena, count, sizeof *headers);
    for (unsigned i = 0; i < count; i++) {
        TRY(map_file(recording, events_path(folder, i + 1, arena), &logs[i], error));
        TRY(read_log_header(&logs[i], &headers[i], error));
    }
    const LogHeader *chosen = choose_log(headers, count);
    if (chosen)
        summarise(recording, chosen);
    if (chosen && whole) {
        const char *path = data_path(folder, (unsigned)(chosen - headers) + 1, arena);
        if (access(path, F_OK) == 0)
            TRY(map_file(recording, path, &data, error));
        TRY(read_log(logs[chosen - headers], data, &run, recording, error));
    }
    note_caveats(recording, &run, headers, count, chosen);
    return STATUS_OK;
}

static Status open_folder(const char *folder, bool whole, Recording *recording, Error *error)
{
    *recording = (Recording){.device = ""};
    recording->folder = arena_string(&recording->arena, folder);
    if (access(folder, F_OK) != 0)
        return FAIL(error, STATUS_USAGE, "cannot read %s: %s", folder, strerror(errno));
    if (!is_recording(folder))
        return FAIL(error, STATUS_USAGE, "%s is not a recording; twinbench record makes one",
                    folder);
    return error_within(read_folder(recording, whole, error), error, "the recording %s ", folder);
}

Status recording_open(const char *folder, Recording *recording, Error *error)
{
    return open_folder(folder, true, recording, error);
}

Status recording_open_summary(const char *folder, Recording *recording, Error *error)
{
    return open_folder(folder, false, recording, error);
}

void recording_release(Recording *recording)
{
    for (size_t i = 0; i < recording->mapped_count; i++)
        munmap(recording->mapped[i].bytes, recording->mapped[i].size);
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
