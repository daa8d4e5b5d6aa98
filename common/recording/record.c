#include "recording/record.h"

#include "base/files.h"
#include "base/host.h"
#include "capture/format.h"
#include "recording/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_EXIT = 128 }; /* what a shell adds to a signal's number */
static const int FORWARDED[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

/* NULL if it was not built. */
static const char *library_path(Api api, Arena *arena)
{
    const char *prefix = host_prefix(arena);
    const char *path = arena_printf(arena, "%s/lib/twinbench/capture/%s.so", prefix ? prefix : ".",
                                    API_NAMES[api]);
    return access(path, R_OK) == 0 ? path : NULL;
}

bool can_record(Api api)
{
    Arena arena = {0};
    bool built = library_path(api, &arena) != NULL;
    arena_release(&arena);
    return built;
}

/* `joined` puts the value after any that the variable has, with a colon between. */
static void set_variable(Strings *environment, const char *name, const char *value, bool joined,
                         Arena *arena)
{
    const char *start = arena_printf(arena, "%s=", name), *old = joined ? getenv(name) : NULL;
    const char *entry =
        arena_printf(arena, "%s%s%s%s", start, old ? old : "", old && *old ? ":" : "", value);
    for (size_t i = 0; i < environment->count; i++)
        if (starts_with(environment->items[i], start)) {
            environment->items[i] = entry;
            return;
        }
    strings_add(environment, arena, entry);
}

/* The dynamic linker splits its list at spaces and colons, so a path with one goes by `*held`. */
static Strings environment_for(const char *folder, int *held, Arena *arena)
{
    Strings environment = {0};
    for (char **entry = environ; *entry; entry++)
        strings_add(&environment, arena, *entry);
    set_variable(&environment, RECORDING_VARIABLE, folder, false, arena);
    const char *cuda = library_path(API_CUDA, arena), *opencl = library_path(API_OPENCL, arena);
    if (cuda)
        set_variable(&environment, "CUDA_INJECTION64_PATH", cuda, false, arena);
    if (opencl && strpbrk(opencl, " :$")) {
        *held = open(opencl, O_RDONLY | O_CLOEXEC);
        opencl = arena_printf(arena, "/proc/%d/fd/%d", getpid(), *held);
    }
    if (opencl) {
        set_variable(&environment, "LD_PRELOAD", opencl, true, arena);
        set_variable(&environment, "OPENCL_LAYERS", opencl, true, arena);
        /* From its cache, PyOpenCL would load a binary and never show the source. */
        set_variable(&environment, "PYOPENCL_NO_CACHE", "1", false, arena);
        /* A program with AddressSanitizer would refuse to start behind a preloaded library. */
        set_variable(&environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true, arena);
    }
    return environment;
}

static char *const *up_to_null(const Strings *strings, Arena *arena)
{
    char **list = arena_allocate(arena, strings->count + 1, sizeof *list);
    memcpy((void *)list, (const void *)strings->items, strings->count * sizeof *list);
    return list;
}

/* Returns an errno. */
static int start(const RecordOptions *options, const Strings *environment, const sigset_t *mask,
                 pid_t *child, Arena *arena)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (options->output_path) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options->output_path,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0666);
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawnp(child, options->command.items[0], &actions, &attributes,
                             up_to_null(&options->command, arena), up_to_null(environment, arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* The program decides what a signal means. One from the terminal has reached it already. */
static int wait_for(pid_t child, const sigset_t *awaited)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        /* Another thread may take the SIGCHLD. */
        if (sigtimedwait(awaited, &signal, &(struct timespec){.tv_sec = 1}) > 0 &&
            signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    return status;
}

static Status run_and_seal(const RecordOptions *options, int *held, int *exit_code, Arena *arena,
                           Error *error)
{
    const char *folder = path_real(options->folder, arena);
    if (!folder)
        return FAIL(error, STATUS_USAGE, "cannot record into %s: %s", options->folder,
                    strerror(errno));
    Strings environment = environment_for(folder, held, arena);
    sigset_t awaited, before;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(FORWARDED); i++)
        sigaddset(&awaited, FORWARDED[i]);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit code would be lost */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t child;
    int cause = start(options, &environment, &before, &child, arena);
    int ending = cause ? 0 : wait_for(child, &awaited);
    Status status = STATUS_USAGE;
    if (cause) {
        error_set(error, "cannot run %s: %s", options->command.items[0], strerror(cause));
        unlink(path_join(folder, RUN_FILE, arena));
    } else {
        status = folder_seal(folder, ending, error);
    }
    /* The signal that ended the program is not for us as well. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    *exit_code = WIFSIGNALED(ending) ? SIGNAL_EXIT + WTERMSIG(ending) : WEXITSTATUS(ending);
    return status;
}

Status record_program(const RecordOptions *options, int *exit_code, Error *error)
{
    if (!options->command.count)
        return FAIL(error, STATUS_USAGE, "name the program to record");
    if (options->range_count > MOST_RANGES)
        return FAIL(error, STATUS_USAGE, "at most %d ranges of launches can be chosen",
                    MOST_RANGES);
    if (!can_record(API_CUDA) && !can_record(API_OPENCL))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "not built: there is no capture library; run make setup all");
    bool is_new = access(options->folder, F_OK) != 0;
    TRY(folder_start(options->folder, &options->command, options->data_cap, options->ranges,
                     options->range_count, error));
    Arena arena = {0};
    int held = -1;
    Status status = run_and_seal(options, &held, exit_code, &arena, error);
    if (status != STATUS_OK && is_new)
        rmdir(options->folder);
    if (held >= 0)
        close(held);
    arena_release(&arena);
    return status;
}

void recording_remove(const char *folder)
{
    Arena arena = {0};
    for (unsigned number = folder_count_logs(folder); number; number--) {
        unlink(events_path(folder, number, &arena));
        unlink(data_path(folder, number, &arena));
    }
    unlink(path_join(folder, RUN_FILE, &arena));
    rmdir(folder);
    arena_release(&arena);
}
