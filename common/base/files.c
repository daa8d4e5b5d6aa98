#include "base/files.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Permissions, before the umask. */
enum { SHARED_FILE = 0666, SHARED_FOLDER = 0777, PRIVATE_FILE = 0600, PRIVATE_FOLDER = 0700 };

static Status refuse(Error *error, const char *action, const char *path)
{
    return FAIL(error, STATUS_USAGE, "cannot %s %s: %s", action, path, strerror(errno));
}

Status file_read(const char *path, size_t limit, Text *contents, Error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return refuse(error, "read", path);
    struct stat facts;
    bool too_large =
        fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) && (size_t)facts.st_size > limit;
    char chunk[1 << 16];
    for (size_t total = 0, got; !too_large && (got = fread(chunk, 1, sizeof chunk, file));) {
        text_append(contents, chunk, got);
        total += got;
        too_large = total > limit;
    }
    Status status = ferror(file) ? refuse(error, "read", path) : STATUS_OK;
    fclose(file);
    if (too_large)
        return FAIL(error, STATUS_USAGE, "%s is too large: the limit is %s", path,
                    format_bytes(limit).text);
    return status;
}

static void write_text(FILE *file, const void *context)
{
    const Text *text = context;
    if (text->length)
        fwrite(text->bytes, text->length, 1, file);
}

char *file_text(const char *path, size_t limit, Arena *arena)
{
    Text text = {0};
    if (file_read(path, limit, &text, &(Error){""}) != STATUS_OK)
        text_release(&text);
    return text_finish(&text, arena);
}

/* Writes everything and closes the descriptor. On failure errno has the cause. */
static bool write_and_close(int descriptor, FileWriter *writer, const void *context, bool to_disk)
{
    FILE *file = fdopen(descriptor, "w");
    if (file)
        writer(file, context);
    bool whole = file && !ferror(file) && fflush(file) == 0 && (!to_disk || fsync(descriptor) == 0);
    int cause = errno;
    bool closed = (file ? fclose(file) : close(descriptor)) == 0;
    errno = whole ? errno : cause;
    return whole && closed;
}

static int reserved_stdout = -1;

/* A worker that outlives this process must not keep the reader of a pipe waiting. */
static void release_stdout(void)
{
    if (reserved_stdout >= 0)
        close(reserved_stdout);
    reserved_stdout = -1;
}

Status file_reserve_stdout(Error *error)
{
    reserved_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (reserved_stdout < 0)
        return refuse(error, "write", "to standard output");
    pthread_atfork(NULL, NULL, release_stdout);
    return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 ? STATUS_OK
                                                   : refuse(error, "write", "to standard error");
}

bool file_is_stdout(const char *path)
{
    return reserved_stdout >= 0 && same_string(path, "-");
}

bool file_is_special(const char *path)
{
    struct stat facts;
    return file_is_stdout(path) || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

const char *path_real(const char *path, Arena *arena)
{
    char real[PATH_MAX];
    return arena_string(arena, realpath(path, real));
}

/* `link` becomes the file behind any symbolic link, so that the link survives the rename. */
static int open_beside(const char **link, mode_t mode, Arena *arena, char **temporary)
{
    const char *path = path_real(*link, arena);
    path = *link = path ? path : *link;
    /* mkstemp ignores the umask, which cannot be read without changing it for every thread. */
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return -1;
    *temporary = arena_printf(arena, "%s/.twinbench-%" PRIx64, path_folder(path, arena), unique);
    int descriptor = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    struct stat old;
    if (descriptor >= 0 && stat(path, &old) == 0)
        fchmod(descriptor, old.st_mode & (mode == PRIVATE_FILE ? PRIVATE_FOLDER : SHARED_FOLDER));
    return descriptor;
}

static Status write_with_mode(const char *path, FileWriter *writer, const void *context,
                              mode_t mode, Error *error)
{
    if (file_is_stdout(path)) {
        bool written = write_and_close(dup(reserved_stdout), writer, context, false) ||
                       errno == EPIPE; /* a reader such as `head` has seen enough */
        return written ? STATUS_OK : refuse(error, "write", "to standard output");
    }
    if (file_is_special(path)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        bool written = descriptor >= 0 && write_and_close(descriptor, writer, context, false);
        return written ? STATUS_OK : refuse(error, "write", path);
    }
    Arena arena = {0};
    const char *target = path;
    char *temporary;
    int descriptor = open_beside(&target, mode, &arena, &temporary);
    Status status = STATUS_OK;
    if (descriptor < 0 || !write_and_close(descriptor, writer, context, true) ||
        rename(temporary, target) != 0)
        status = refuse(error, "write", path);
    if (status != STATUS_OK && descriptor >= 0)
        unlink(temporary);
    arena_release(&arena);
    return status;
}

Status file_write(const char *path, const void *bytes, size_t length, Error *error)
{
    return write_with_mode(path, write_text, &(Text){(char *)bytes, .length = length}, SHARED_FILE,
                           error);
}

Status file_write_private(const char *path, const void *bytes, size_t length, Error *error)
{
    return write_with_mode(path, write_text, &(Text){(char *)bytes, .length = length}, PRIVATE_FILE,
                           error);
}

Status file_write_private_by(const char *path, FileWriter *writer, const void *context,
                             Error *error)
{
    return write_with_mode(path, writer, context, PRIVATE_FILE, error);
}

Status file_check_writable(const char *path, Error *error)
{
    struct stat facts;
    if (file_is_stdout(path))
        return STATUS_OK;
    if (stat(path, &facts) == 0) {
        if (S_ISDIR(facts.st_mode))
            return FAIL(error, STATUS_USAGE, "cannot write %s: it is a folder", path);
        if (access(path, W_OK) != 0)
            return refuse(error, "write", path);
        if (!S_ISREG(facts.st_mode))
            return STATUS_OK;
    } else if (errno != ENOENT || !*path_name(path)) {
        return refuse(error, "write", path);
    }
    Arena arena = {0};
    char *temporary;
    int descriptor = open_beside(&(const char *){path}, PRIVATE_FILE, &arena, &temporary);
    Status status = descriptor < 0 ? refuse(error, "write", path) : STATUS_OK;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(temporary);
    }
    arena_release(&arena);
    return status;
}

static Status create_with_mode(const char *path, mode_t mode, Error *error)
{
    Text parent = {0};
    for (const char *at = path; *at; at++) {
        text_append(&parent, at, 1);
        if (at[1] == '/' && at[1 + strspn(at + 1, "/")])
            mkdir(parent.bytes, SHARED_FOLDER); /* a failure shows in the last step */
    }
    text_release(&parent);
    struct stat facts;
    if (mkdir(path, mode) != 0 && errno != EEXIST)
        return refuse(error, "create the folder", path);
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return FAIL(error, STATUS_USAGE, "%s is not a folder", path);
    return access(path, W_OK) == 0 ? STATUS_OK : refuse(error, "write in", path);
}

Status folder_create(const char *path, Error *error)
{
    return create_with_mode(path, SHARED_FOLDER, error);
}

Status folder_create_private(const char *path, Error *error)
{
    return create_with_mode(path, PRIVATE_FOLDER, error);
}

static int remove_visited(const char *path, const struct stat *facts, int kind, struct FTW *depth)
{
    (void)facts, (void)kind, (void)depth;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_visited, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *path_folder(const char *path, Arena *arena)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_join(const char *folder, const char *path, Arena *arena)
{
    if (*path == '/' || strcmp(folder, ".") == 0)
        return arena_string(arena, path);
    return arena_printf(arena, "%s/%s", folder, path);
}
