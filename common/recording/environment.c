/* The environment that makes a program load the capture libraries. */
#include "recording/record.h"

#include "base/files.h"
#include "base/host.h"
#include "recording/private.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NULL if it was not built. */
static const char *library_path(const char *name, Arena *arena)
{
    const char *prefix = host_prefix(arena);
    const char *path =
        arena_printf(arena, "%s/lib/twinbench/capture/%s.so", prefix ? prefix : ".", name);
    return access(path, R_OK) == 0 ? path : NULL;
}

bool can_record(Api api)
{
    Arena arena = {0};
    bool built = library_path(API_NAMES[api], &arena) != NULL;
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

/* LD_PRELOAD cannot quote, so an awkward path is reached through a descriptor of its folder. */
static const char *preloadable(const char *path, int *held, Arena *arena)
{
    if (!path || !strpbrk(path, " :$"))
        return path;
    if (*held < 0)
        *held = open(path_folder(path, arena), O_RDONLY | O_CLOEXEC);
    return arena_printf(arena, "/proc/%d/fd/%d/%s", getpid(), *held, path_name(path));
}

Strings recorded_environment(const char *folder, int *held, Arena *arena)
{
    Strings environment = {0}, preloaded = {0};
    for (char **entry = environ; *entry; entry++)
        strings_add(&environment, arena, *entry);
    set_variable(&environment, RECORDING_VARIABLE, folder, false, arena);
    const char *cuda = library_path(API_NAMES[API_CUDA], arena);
    const char *opencl = preloadable(library_path(API_NAMES[API_OPENCL], arena), held, arena);
    const char *nvrtc = preloadable(library_path("nvrtc", arena), held, arena);
    if (cuda)
        set_variable(&environment, "CUDA_INJECTION64_PATH", cuda, false, arena);
    if (opencl) {
        strings_add(&preloaded, arena, opencl);
        set_variable(&environment, "OPENCL_LAYERS", opencl, true, arena);
    }
    if (cuda && nvrtc)
        strings_add(&preloaded, arena, nvrtc);
    if (preloaded.count) {
        set_variable(&environment, "LD_PRELOAD", strings_join(&preloaded, ":", arena), true, arena);
        /* A program with AddressSanitizer would refuse to start behind a preloaded library. */
        set_variable(&environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true, arena);
    }
    return environment;
}
