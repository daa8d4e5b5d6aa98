/* Opening a recording: finding its files, and choosing the log that stands for it. */
#include "recording/recording.h"

#include "base/files.h"
#include "recording/private.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static Status map_file(const char *path, FileBytes *file, Error *error)
{
    *file = (FileBytes){0};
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
    return STATUS_OK;
}

static void unmap_file(FileBytes file)
{
    if (file.bytes)
        munmap(file.bytes, file.size);
}

static Status header_of(Recording *recording, unsigned number, LogHeader *header, Error *error)
{
    FileBytes log;
    TRY(map_file(events_path(recording->folder, number, &recording->arena), &log, error));
    Status status = read_log_header(log, header, error);
    unmap_file(log);
    return status;
}

/* A script may run several programs, and a program may use both APIs. The one log that stands for
 * the recording is that with the most launches. NULL if none has an event. */
static const LogHeader *choose_log(const LogHeader *logs, size_t count)
{
    const LogHeader *best = NULL;
    for (const LogHeader *log = logs; log < logs + count; log++)
        if (!best                                     ? log->event_count > 0
            : log->launch_count == best->launch_count ? log->event_count > best->event_count
                                                      : log->launch_count > best->launch_count)
            best = log;
    return best;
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

static Status read_events(Recording *recording, const RunHeader *run, unsigned number, Error *error)
{
    FileBytes log, data = {0};
    LogHeader header;
    TRY(map_file(events_path(recording->folder, number, &recording->arena), &log, error));
    Status status = read_log_header(log, &header, error);
    const char *path = data_path(recording->folder, number, &recording->arena);
    if (status == STATUS_OK && access(path, F_OK) == 0)
        status = map_file(path, &data, error);
    recording->data.bytes = data.bytes;
    recording->data.size = data.size;
    if (status == STATUS_OK)
        status = read_log(log, &header, run, recording, error);
    unmap_file(log);
    return status;
}

static Status read_folder(Recording *recording, FileBytes run_file, bool whole, Error *error)
{
    RunHeader run;
    TRY(read_run(run_file, &run, recording, error));
    unsigned count = run.ended ? run.log_count : folder_count_logs(recording->folder);
    LogHeader *logs = arena_allocate(&recording->arena, count, sizeof *logs);
    for (unsigned i = 0; i < count; i++)
        TRY(header_of(recording, i + 1, &logs[i], error));
    const LogHeader *chosen = choose_log(logs, count);
    if (chosen)
        summarise(recording, chosen);
    if (chosen && whole)
        TRY(read_events(recording, &run, (unsigned)(chosen - logs) + 1, error));
    note_caveats(recording, &run, logs, count, chosen);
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
    FileBytes run;
    Status status = map_file(path_join(folder, RUN_FILE, &recording->arena), &run, error);
    if (status == STATUS_OK)
        status = read_folder(recording, run, whole, error);
    unmap_file(run);
    return error_within(status, error, "the recording %s ", folder);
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
    unmap_file((FileBytes){recording->data.bytes, recording->data.size});
    arena_release(&recording->arena);
    *recording = (Recording){0};
}

Status content_bytes(const Content *content, const void **bytes, Error *error)
{
    *bytes = NULL;
    if (content->stored && content_hash(0, content->stored, content->size) != content->hash)
        return FAIL(error, STATUS_USAGE, "a recording is damaged: its data fails its check");
    *bytes = content->stored;
    return STATUS_OK;
}
