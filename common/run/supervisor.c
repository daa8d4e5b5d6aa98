#include "run/supervisor.h"

#include "base/host.h"
#include "result/result_file.h"
#include "units/units.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100 };

/* Compiling with a cold cache is slow but does end, so a short --timeout does not apply to it. */
static const double PATIENCE_NS = 600e9;

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t interrupted;
static FILE *to_supervisor;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

void supervisor_catch_signals(void)
{
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESTART}, old;
        sigaction(STOP_SIGNALS[i], NULL, &old);
        if (STOP_SIGNALS[i] != SIGHUP || old.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(STOP_SIGNALS[i], &action, NULL);
    }
}

bool supervisor_interrupted(void)
{
    return interrupted;
}

/* A part is its JSON and a NUL. */
void worker_send(Result *part)
{
    Text json = {0};
    result_encode(part, &json);
    fwrite(json.bytes, json.length + 1, 1, to_supervisor);
    fflush(to_supervisor);
    text_release(&json);
    result_release(part);
}

pid_t child_fork(void)
{
    pid_t parent = getpid(), child = fork();
    if (child >= 0)
        setpgid(child, child); /* in both processes, since either may run first */
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _Exit(STATUS_FAILED);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return 0;
}

int child_end(pid_t child)
{
    int status = 0;
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    while (waitpid(-child, NULL, 0) > 0)
        continue;
    return status;
}

static _Noreturn void become_worker(const Task *task, Watch *watch, const int *ends)
{
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++)
        signal(STOP_SIGNALS[i], SIG_DFL);
    signal(SIGTTOU, SIG_IGN);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what a kernel or a library prints is not our table */
    close(ends[0]);
    to_supervisor = fdopen(ends[1], "w");
    watch_attach(watch);
    Error error;
    Status status = task->work(task->context, &error);
    if (status != STATUS_OK)
        watch->error = error;
    exit((int)status);
}

/* Adds the bytes to the part in the inbox, and absorbs each part that they complete. */
static void receive(Text *inbox, const char *bytes, size_t size, Result *result, Ending *ending)
{
    for (const char *end; (end = memchr(bytes, '\0', size)); bytes = end + 1) {
        Result part = {0};
        size -= (size_t)(end + 1 - bytes);
        text_add(inbox, bytes);
        if (result_decode(inbox->bytes, inbox->length, "the worker's result", &part,
                          &ending->cause) == STATUS_OK)
            result_absorb(result, &part);
        else
            ending->status = STATUS_FAILED;
        result_release(&part);
        text_release(inbox);
    }
    text_append(inbox, bytes, size);
}

static bool has_stalled(const Task *task, const Watch *watch, double *limit_ns)
{
    bool launching =
        (watch->phase == PHASE_RUNNING || watch->phase == PHASE_MEASURING) && watch->compiling <= 0;
    *limit_ns = launching ? task->timeout_ns : fmax(task->timeout_ns, PATIENCE_NS);
    return host_since_ns(watch->beat_ns) > *limit_ns;
}

/* Returns when the child has ended, or must be ended. */
static void listen_to(pid_t child, int channel, const Task *task, const Watch *watch,
                      Result *result, Ending *ending)
{
    Text inbox = {0};
    for (bool open = true; ending->status == STATUS_OK;) {
        char chunk[1 << 16];
        struct pollfd waiting = {.fd = open ? channel : -1, .events = POLLIN};
        siginfo_t state = {0};
        waitid(P_PID, (id_t)child, &state, WEXITED | WNOHANG | WNOWAIT);
        ssize_t got = -1;
        if (poll(&waiting, 1, state.si_pid ? 0 : open ? TICK_MS : 1) > 0)
            got = read(channel, chunk, sizeof chunk);
        open &= got != 0;
        double limit_ns;
        if (got > 0) {
            receive(&inbox, chunk, (size_t)got, result, ending);
        } else if (state.si_pid) {
            break;
        } else if (has_stalled(task, watch, &limit_ns)) {
            ending->status = STATUS_FAILED;
            ending->timed_out = true;
            error_set(&ending->cause, "timed out after %g s while %s; --timeout sets the limit",
                      limit_ns / unit_in_ns(UNIT_S), PHASE_NAMES[watch->phase % PHASE_COUNT]);
        }
        if (interrupted)
            ending->status = STATUS_INTERRUPTED;
        if (task->tick)
            task->tick(task->context, watch);
    }
    text_release(&inbox);
}

static void reap(pid_t child, const Watch *watch, Ending *ending)
{
    int status = child_end(child);
    ending->side = watch->side;
    ending->phase = (Phase)(watch->phase % PHASE_COUNT);
    if (ending->status != STATUS_OK || status == 0)
        return;
    ending->status = STATUS_FAILED;
    if (WIFSIGNALED(status))
        error_set(&ending->cause, "crashed while %s: signal %d (%s)", PHASE_NAMES[ending->phase],
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (*watch->error.message && WEXITSTATUS(status) < STATUS_UNDECIDED)
        error_set(&ending->cause, "%.*s", ERROR_CAPACITY - 1, watch->error.message);
    else
        error_set(&ending->cause, "crashed while %s: the process exited with code %d",
                  PHASE_NAMES[ending->phase], WEXITSTATUS(status));
}

static Ending cannot_start(void)
{
    Ending ending = {STATUS_FAILED, .side = NO_SIDE};
    error_set(&ending.cause, "cannot start a process: %s", strerror(errno));
    return ending;
}

static Ending supervise_with(const Task *task, Watch *watch, Result *result)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cannot_start();
    watch->beat_ns = host_now_ns();
    watch->side = NO_SIDE;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t child = child_fork();
    if (child == 0)
        become_worker(task, watch, ends);
    Ending ending = child < 0 ? cannot_start() : (Ending){0};
    close(ends[1]);
    if (child > 0) {
        listen_to(child, ends[0], task, watch, result, &ending);
        reap(child, watch, &ending);
    }
    close(ends[0]);
    return ending;
}

Ending supervise(const Task *task, Result *result)
{
    if (interrupted)
        return (Ending){.status = STATUS_INTERRUPTED, .side = NO_SIDE};
    Watch *watch =
        mmap(NULL, sizeof *watch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watch == MAP_FAILED)
        return cannot_start();
    Ending ending = supervise_with(task, watch, result);
    munmap(watch, sizeof *watch);
    return ending;
}
