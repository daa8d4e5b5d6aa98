/* Each compiler holds a read lock on one shared file, from the byte of its candidate to the end.
 * So a candidate is done with once nobody holds its byte, even if a compiler crashed. */
#include "tune/search.h"

#include "base/host.h"
#include "base/random.h"
#include "verify/prepared_side.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

/* Shared by the supervisor, its workers and the compilers. */
struct CompileAhead {
    const Space *space; /* that is being compiled; or NULL */
    size_t count, compiler_count;
    pid_t compilers[MOST_COMPILERS];
    int locked_file;
    _Atomic size_t unlocked; /* the compilers that have yet to take their lock */
    _Atomic size_t next;     /* the first candidate that no compiler has taken */
    _Atomic size_t allowed;  /* only candidates below this may be compiled */
    _Atomic uint64_t
        keys[MOST_COMBINATIONS]; /* of each candidate's sources, once it has been read */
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

static uint64_t hash_words(uint64_t hash, const Strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        hash = hash_bytes(hash, words->items[i], strlen(words->items[i]) + 1);
    return hash;
}

/* Identifies what a candidate compiles. Only its flags and kernel names can vary. */
static uint64_t sources_key(const Side *side, Arena *arena)
{
    StepList steps = side_kernels(side, true, arena);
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
    StepList steps = side_kernels(side, true, arena);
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

/* It prints nothing, since the worker compiles the same code and reports any error. */
static _Noreturn void become_compiler(Compiling *own)
{
    CompileAhead *ahead = own->ahead;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    bool fit = fcntl(ahead->locked_file, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0 &&
               nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0 &&
               dup2(nowhere, STDERR_FILENO) >= 0;
    ahead->unlocked--;
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    for (size_t candidate; fit && (candidate = ahead->next++) < ahead->count;) {
        if (candidate)
            fcntl(ahead->locked_file, F_SETLK,
                  &(struct flock){.l_type = F_UNLCK, .l_len = (off_t)candidate});
        while (candidate >= ahead->allowed)
            poll(NULL, 0, COMPILER_PAUSE_MS);
        Arena scratch = {0};
        fit = compile(own, candidate, &scratch);
        arena_release(&scratch);
    }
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

CompileAhead *compile_ahead_open(void)
{
    CompileAhead *ahead =
        mmap(NULL, sizeof *ahead, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ahead == MAP_FAILED)
        return NULL;
    ahead->locked_file = memfd_create("candidates", MFD_CLOEXEC);
    return ahead;
}

static void stop_compilers(CompileAhead *ahead)
{
    for (size_t i = 0; i < ahead->compiler_count; i++)
        if (ahead->compilers[i] > 0)
            child_end(ahead->compilers[i]);
    memset(ahead->keys, 0, ahead->count * sizeof *ahead->keys);
    ahead->count = ahead->compiler_count = 0;
    ahead->next = 0;
}

void compile_ahead_close(CompileAhead *ahead)
{
    if (!ahead)
        return;
    stop_compilers(ahead);
    close(ahead->locked_file);
    munmap(ahead, sizeof *ahead);
}

void compile_ahead(CompileAhead *ahead, const Space *space, DeviceSet *devices, Math math)
{
    if (!ahead || space == ahead->space)
        return;
    stop_compilers(ahead);
    ahead->space = space;
    ahead->count = space ? space->count : 0;
    ahead->compiler_count = least(least(host_load().processors, MOST_COMPILERS),
                                  least(host_free_bytes() / BYTES_FOR_EACH, ahead->count));
    ahead->unlocked = ahead->compiler_count;
    allow_batch(ahead, 0);
    for (size_t i = 0; i < ahead->compiler_count; i++) {
        pid_t child = child_fork();
        if (child == 0)
            become_compiler(&(Compiling){ahead, space, devices, math, .number = i});
        ahead->unlocked -= child < 0;
        ahead->compilers[i] = child;
    }
}

/* Whether a compiler has yet to take or to finish one of the candidates below `end`. */
static bool is_pending(const CompileAhead *ahead, size_t end)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = (off_t)end};
    return ahead->unlocked ||
           (fcntl(ahead->locked_file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK);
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
