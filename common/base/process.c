#include "base/process.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(const Strings *words, const char *folder, int output, pid_t *child)
{
    char **argv = reallocate(NULL, words->count + 1, sizeof *argv);
    memcpy(argv, words->items, words->count * sizeof *argv);
    argv[words->count] = NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    if (folder)
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    int cause = posix_spawnp(child, words->items[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(argv);
    return cause;
}

Status process_run(const Strings *words, const char *folder, Text *output, bool *succeeded,
                   Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, STATUS_FAILED, "cannot make a pipe: %s", strerror(errno));
    pid_t child;
    int cause = start(words, folder, ends[1], &child);
    close(ends[1]);
    char chunk[1 << 16];
    for (ssize_t got; (got = read(ends[0], chunk, sizeof chunk)) != 0;) {
        if (got > 0)
            text_append(output, chunk, (size_t)got);
        else if (errno != EINTR)
            break;
    }
    close(ends[0]);
    if (cause != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "cannot run %s: %s", words->items[0],
                    strerror(cause));
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *succeeded = status == 0;
    return STATUS_OK;
}

const char *process_identity(const char *program, const char *folder, Arena *arena)
{
    const char *search = getenv("PATH");
    search = strchr(program, '/') ? "." : search ? search : "/bin:/usr/bin";
    for (size_t length;; search += length + 1) {
        length = strcspn(search, ":");
        const char *place =
            path_join(length ? arena_copy(arena, search, length) : ".", program, arena);
        const char *path = path_real(path_join(folder, place, arena), arena);
        struct stat facts;
        if (path && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0)
            return arena_printf(arena, "%s %lld %lld.%09ld", path, (long long)facts.st_size,
                                (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
        if (!search[length])
            return "";
    }
}
