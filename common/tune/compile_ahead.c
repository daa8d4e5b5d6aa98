#include "tune/search.h"

#include "base/host.h"
#include "base/random.h"
#include "run/supervisor.h"
#include "verify/prepared_side.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_COMPILERS = 16, /* more would only get further ahead of the one worker */
    BATCH_FOR_EACH = 8,  /* candidates for each compiler, before a CPU device measures again */
    LOWEST_PRIORITY = 19,
    COMPILER_PAUSE_MS = 20,
    WORKER_PAUSE_MS = 1
};

/* A compiler takes some hundreds of megabytes of the host's memory, and in OpenCL of a GPU's. */
static const uint64_t BYTES_FOR_EACH = (uint64_t)2 << 30;

typedef struct {
    pid_t pid;
    _Atomic bool alive;
    _Atomic size_t busy_with; /* a candidate, or SIZE_MAX */
} Compiler;

/* Shared by the supervisor, its workers and the compilers. */
struct CompileAhead {
    size_t count, compiler_count;
    _Atomic size_t next;    /* the first candidate that no compiler has taken */
    _Atomic size_t allowed; /* only candidates below this may be taken */
    Compiler compilers[MOST_COMPILERS];
    _Atomic uint64_t keys[]; /* of each candidate's sources, once it has been read */
};

/* What one compiler's process has. */
typedef struct {
    CompileAhead *ahead;
    const Space *space;
    DeviceSet *devices;
    Math math;
    size_t number;
    OpenDevice device; /* with no queue: nothing is ever launched on it */
} Compiling;

static size_t bytes_for(size_t count)
{
    return sizeof(CompileAhead) + count * sizeof(uint64_t);
}

static uint64_t hash_words(uint64_t hash, const Strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        hash = hash_bytes(hash, words->items[i], strlen(words->items[i]) + 1);
    return hash;
}

/* Identifies what a candidate compiles. Only its flags and kernel names can vary. */
static uint64_t sources_key(const Side *side, Arena *arena)
{
    StepList steps = side_kernels(side, arena);
    uint64_t key = HASH_START;
    for (size_t i = 0; i < steps.count; i++)
        key = hash_words(hash_words(key, &steps.items[i]->source->flags),
                         &steps.items[i]->source->kernels);
    return key;
}

static bool is_compiled(const Compiling *own, size_t candidate, uint64_t key, Arena *arena)
{
    for (size_t i = 0; i < candidate; i++)
        if (own->ahead->keys[i] == key)
            return true;
    return key == sources_key(own->space->start, arena);
}

static bool is_legal(const Side *side, const LaunchLimits *limits, Arena *arena)
{
    StepList steps = side_kernels(side, arena);
    Error unused;
    for (size_t i = 0; i < steps.count; i++)
        if (launch_check(&steps.items[i]->call.launch, limits, &unused) != STATUS_OK)
            return false;
    return true;
}

/* False if there is no device, or if this compiler would take the worker's core or GPU memory. */
static bool open_device(Compiling *own)
{
    TargetName target = own->space->start->target;
    Result account;
    result_begin(&account, NULL);
    const TargetDevice *found = device_set_find(own->devices, target, &account);
    result_release(&account);
    bool crowds = own->number > 0 && found->info.kind != DEVICE_CPU &&
                  (own->number + 1 >= host_load().processors ||
                   own->number >= found->info.memory_bytes / BYTES_FOR_EACH);
    OpenDevice *device = &own->device;
    *device = (OpenDevice){own->devices->platforms.apis[target.api].backend, .info = found->info};
    return found->status == STATUS_OK && !crowds &&
           device->backend->open(found->index, &device->handle, &(Error){""}) == STATUS_OK;
}

/* False if this compiler should end. */
static bool compile(Compiling *own, size_t candidate, Arena *arena)
{
    Side side;
    Error unused;
    if (space_side(own->space, candidate, arena, &side, &unused) != STATUS_OK)
        return true;
    uint64_t key = sources_key(&side, arena);
    if (is_compiled(own, candidate, key, arena))
        return true;
    if (!own->device.handle && !open_device(own))
        return false;
    if (!is_legal(&side, &own->device.info.limits, arena))
        return true;
    PreparedSide prepared = {0};
    own->ahead->keys[candidate] = key;
    (void)prepared_build(&prepared, &own->device, &side, own->math, &unused);
    prepared_close(&prepared);
    return true;
}

static void compile_in_turn(Compiling *own)
{
    CompileAhead *ahead = own->ahead;
    Compiler *self = &ahead->compilers[own->number];
    bool fit = true;
    for (size_t candidate; fit && (candidate = ahead->next) < ahead->count;) {
        if (candidate >= ahead->allowed) {
            poll(NULL, 0, COMPILER_PAUSE_MS);
            continue;
        }
        Arena scratch = {0};
        self->busy_with = candidate;
        if (atomic_compare_exchange_strong(&ahead->next, &(size_t){candidate}, candidate + 1))
            fit = compile(own, candidate, &scratch);
        self->busy_with = SIZE_MAX;
        arena_release(&scratch);
    }
    self->alive = false;
}

/* It prints nothing, since the worker compiles the same code and reports any error. */
static _Noreturn void become_compiler(Compiling *own)
{
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0)
        compile_in_turn(own);
    _Exit(STATUS_OK);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void allow_batch(CompileAhead *ahead, size_t first)
{
    ahead->allowed = least(first + BATCH_FOR_EACH * ahead->compiler_count, ahead->count);
}

CompileAhead *compile_ahead_begin(const Space *space, DeviceSet *devices, Math math)
{
    CompileAhead *ahead = mmap(NULL, bytes_for(space->count), PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ahead == MAP_FAILED)
        return NULL;
    ahead->count = space->count;
    ahead->compiler_count = least(least(host_load().processors, MOST_COMPILERS),
                                  least(host_free_bytes() / BYTES_FOR_EACH, space->count));
    allow_batch(ahead, 0);
    for (size_t i = 0; i < ahead->compiler_count; i++) {
        Compiler *compiler = &ahead->compilers[i];
        compiler->busy_with = SIZE_MAX;
        compiler->alive = true;
        pid_t child = child_fork();
        if (child == 0)
            become_compiler(&(Compiling){ahead, space, devices, math, .number = i});
        if (child > 0)
            compiler->pid = child;
        else
            compiler->alive = false;
    }
    return ahead;
}

static void end_compiler(Compiler *compiler)
{
    child_end(compiler->pid);
    compiler->alive = false;
    compiler->pid = 0;
}

void compile_ahead_check(CompileAhead *ahead)
{
    for (size_t i = 0; ahead && i < ahead->compiler_count; i++) {
        Compiler *compiler = &ahead->compilers[i];
        siginfo_t state = {0};
        if (compiler->pid)
            waitid(P_PID, (id_t)compiler->pid, &state, WEXITED | WNOHANG | WNOWAIT);
        if (state.si_pid)
            end_compiler(compiler);
    }
}

void compile_ahead_end(CompileAhead *ahead)
{
    if (!ahead)
        return;
    for (size_t i = 0; i < ahead->compiler_count; i++)
        if (ahead->compilers[i].pid)
            end_compiler(&ahead->compilers[i]);
    munmap(ahead, bytes_for(ahead->count));
}

/* Whether a compiler has yet to take or to finish one of the candidates below `end`. */
static bool is_pending(const CompileAhead *ahead, size_t end)
{
    bool untaken = ahead->next < end;
    for (size_t i = 0; i < ahead->compiler_count; i++)
        if (ahead->compilers[i].alive && (untaken || ahead->compilers[i].busy_with < end))
            return true;
    return false;
}

void compile_ahead_wait(CompileAhead *ahead, size_t candidate, bool on_cpu)
{
    if (!ahead)
        return;
    if (!on_cpu)
        ahead->allowed = ahead->count;
    else if (candidate >= ahead->allowed)
        allow_batch(ahead, candidate);
    for (size_t seen = ahead->next; is_pending(ahead, on_cpu ? ahead->allowed : candidate + 1);) {
        poll(NULL, 0, WORKER_PAUSE_MS);
        if (on_cpu && seen != ahead->next) /* the time limit is for one build, and not a batch */
            watch_beat();
        seen = ahead->next;
    }
}
