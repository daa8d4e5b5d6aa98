/* A recording's folder: starting one, finding its files, and sealing it. */
#include "recording/private.h"

#include "base/files.h"
#include "base/host.h"
#include "recording/record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_RUN_FILE = 64 << 20 }; /* far beyond any command line */

const char *events_path(const char *folder, unsigned number, Arena *arena)
{
    return arena_printf(arena, "%s/" EVENTS_FILE, folder, number);
}

const char *data_path(const char *folder, unsigned number, Arena *arena)
{
    return arena_printf(arena, "%s/" DATA_FILE, folder, number);
}

unsigned folder_count_logs(const char *folder, Arena *arena)
{
    unsigned count = 0;
    while (count < MOST_LOGS && access(events_path(folder, count + 1, arena), F_OK) == 0)
        count++;
    return count;
}

static Status check_empty(const char *folder, Error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return FAIL(error, STATUS_USAGE, "cannot record into %s: %s", folder, strerror(errno));
    const struct dirent *entry;
    while ((entry = readdir(listing)) &&
           (same_string(entry->d_name, ".") || same_string(entry->d_name, "..")))
        continue;
    bool empty = !entry;
    closedir(listing);
    if (!empty)
        return FAIL(error, STATUS_USAGE, "%s %s; name a new or empty folder", folder,
                    is_recording(folder) ? "already holds a recording" : "is not empty");
    return STATUS_OK;
}

/* In place, since the program's processes have the file mapped. */
static Status write_run(const char *path, int flags, RunHeader *run, size_t size, Error *error)
{
    run->check = run_check(run, size);
    errno = ENOSPC; /* which a short write does not set */
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, 0600);
    bool written = descriptor >= 0 && write(descriptor, run, size) == (ssize_t)size;
    if (descriptor < 0 || close(descriptor) != 0 || !written)
        return FAIL(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
    return STATUS_OK;
}

Status folder_start(const RecordOptions *options, Arena *arena, Error *error)
{
    TRY(folder_create_private(options->folder, error));
    TRY(check_empty(options->folder, error));
    chmod(options->folder,
          S_IRWXU); /* another user's folder keeps its mode; our files are private */
    RunHeader run = {.magic = RUN_MAGIC,
                     .version = RECORDING_VERSION,
                     .data_cap = options->data_cap,
                     .start_ns = host_now_ns(),
                     .range_count = (uint32_t)options->range_count};
    Text file = {0};
    text_append(&file, (const char *)&run, sizeof run);
    for (size_t i = 0; i < options->range_count; i++)
        text_append(&file, (const char *)&options->ranges[i], sizeof(LaunchRange));
    for (size_t i = 0; i < options->command.count; i++)
        text_append(&file, options->command.items[i], strlen(options->command.items[i]) + 1);
    size_t size = file.length;
    return write_run(path_join(options->folder, RUN_FILE, arena), O_CREAT | O_EXCL,
                     (void *)text_finish(&file, arena), size, error);
}

/* With NVIDIA's driver loaded, a lock has been seen to outlast its process by a moment. */
static bool stays_locked(int descriptor, uint64_t until_ns)
{
    enum { PAUSE_MS = 2 };
    while (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (host_now_ns() >= until_ns)
            return true;
        poll(NULL, 0, PAUSE_MS);
    }
    return false;
}

/* A log that stays locked belongs to a process that outlives the program, and stays open. */
static Status seal_log(const char *path, uint64_t end_ns, Error *error)
{
    enum { GRACE_NS = 300000000 };
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    bool done = descriptor >= 0;
    if (done && !stays_locked(descriptor, end_ns + GRACE_NS)) {
        LogHeader header;
        if (pread(descriptor, &header, sizeof header, 0) != sizeof header || !header.length)
            header = (LogHeader){.magic = LOG_MAGIC, .length = sizeof header}; /* it died at once */
        header.seal = log_seal(&header);
        done = ftruncate(descriptor, (off_t)header.length) == 0 &&
               pwrite(descriptor, &header, sizeof header, 0) == sizeof header;
    }
    Status status =
        done ? STATUS_OK : FAIL(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

Status folder_seal(const char *folder, int wait_status, Arena *arena, Error *error)
{
    uint64_t end_ns = host_now_ns();
    const char *path = path_join(folder, RUN_FILE, arena);
    Text file = {0};
    Status status = file_read(path, LARGEST_RUN_FILE, &file, error);
    size_t size = file.length;
    RunHeader *run = (void *)text_finish(&file, arena);
    TRY(status);
    if (size < sizeof *run || run->check != run_check(run, size))
        return FAIL(error, STATUS_USAGE, "%s was changed while the program ran", path);
    bool signalled = WIFSIGNALED(wait_status);
    run->end_ns = end_ns;
    run->ended = signalled ? ENDED_BY_SIGNAL : ENDED_BY_EXIT;
    run->exit_code = (uint32_t)(signalled ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
    run->log_count = folder_count_logs(folder, arena);
    TRY(write_run(path, 0, run, size, error));
    for (unsigned number = 1; number <= run->log_count; number++)
        TRY(seal_log(events_path(folder, number, arena), end_ns, error));
    return STATUS_OK;
}

bool is_recording(const char *folder)
{
    Arena arena = {0};
    bool claims = access(path_join(folder, RUN_FILE, &arena), F_OK) == 0;
    arena_release(&arena);
    return claims;
}
