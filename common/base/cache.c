#include "base/cache.h"

#include "base/files.h"
#include "base/host.h"
#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Nothing outside these and "scratch" is ever removed. */
static const char *const FOLDERS[] = {"nvcc", "opencl",    "source", "explain",
                                      "tune", "reference", "icd",    "pocl"};

/* The number of entries is limited too, since a command that adds one looks at them all. */
enum { CACHE_BYTES = 256 << 20, CACHE_ENTRIES = 4096 };
/* A lock does not show whether another host still uses its scratch folder. */
enum { ABANDONED_SECONDS = 7 * 24 * 3600 };

typedef struct {
    const char *path;
    time_t used;
    off_t bytes;
} CacheEntry;

static const char *home_cache(Arena *arena)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return arena_printf(arena, "%s/twinbench", cache);
    return home && *home == '/' ? arena_printf(arena, "%s/.cache/twinbench", home) : NULL;
}

/* NULL unless it is the user's alone, since what is cached gets loaded as code. */
static const char *temporary_cache(bool create, Arena *arena)
{
    const char *temporary = getenv("TMPDIR");
    const char *own = arena_printf(arena, "%s/twinbench-%u",
                                   temporary && *temporary == '/' ? temporary : "/tmp", getuid());
    if (create)
        mkdir(own, S_IRWXU);
    struct stat facts;
    bool is_safe = lstat(own, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == getuid() &&
                   !(facts.st_mode & (S_IWGRP | S_IWOTH));
    return is_safe ? own : NULL;
}

static bool create_in(const char *cache, const char *name, Arena *arena, const char **path)
{
    Error unused;
    return cache && folder_create_private(*path = path_join(cache, name, arena), &unused) == 0 &&
           chmod(*path, S_IRWXU) == 0;
}

Status folder_for_cache(const char *name, Arena *arena, const char **path, Error *error)
{
    if (create_in(home_cache(arena), name, arena, path) ||
        create_in(temporary_cache(true, arena), name, arena, path))
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE, "no folder for the cache can be written; set XDG_CACHE_HOME");
}

Status scratch_open(Scratch *scratch, Arena *arena, Error *error)
{
    const char *parent;
    *scratch = (Scratch){0};
    TRY(folder_for_cache("scratch", arena, &parent, error));
    /* Another process may tidy the folder away before it is locked. */
    while (!scratch->path || access(scratch->path, F_OK) != 0) {
        scratch_close(scratch);
        scratch->path = mkdtemp(arena_printf(arena, "%s/%s@XXXXXX", parent, host_name().text));
        if (!scratch->path)
            return FAIL(error, STATUS_USAGE, "cannot write in %s: %s", parent, strerror(errno));
        scratch->lock = open(scratch->path, O_RDONLY | O_CLOEXEC);
        flock(scratch->lock, LOCK_SH);
    }
    return STATUS_OK;
}

void scratch_close(Scratch *scratch)
{
    if (!scratch->path)
        return;
    folder_remove(scratch->path);
    close(scratch->lock);
    scratch->path = NULL;
}

/* The paths in a folder. Links are not followed. */
static Strings paths_in(const char *path, Arena *arena)
{
    Strings paths = {0};
    DIR *folder = fdopendir(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!same_string(entry->d_name, ".") && !same_string(entry->d_name, ".."))
            strings_printf(&paths, arena, "%s/%s", path, entry->d_name);
    if (folder)
        closedir(folder);
    return paths;
}

static CacheEntry entry_at(const char *path, Arena *arena)
{
    struct stat facts = {0};
    lstat(path, &facts);
    CacheEntry entry = {path, facts.st_mtime, facts.st_size};
    if (S_ISREG(facts.st_mode) && facts.st_atime > entry.used)
        entry.used = facts.st_atime;
    Strings inner = S_ISDIR(facts.st_mode) ? paths_in(path, arena) : (Strings){0};
    for (size_t i = 0; i < inner.count; i++)
        entry.bytes += entry_at(inner.items[i], arena).bytes;
    return entry;
}

static void remove_if_abandoned(const char *path, Arena *arena)
{
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    if (starts_with(path_name(path), label_printf("%s@", host_name().text).text)
            ? flock(lock, LOCK_EX | LOCK_NB) == 0
            : entry_at(path, arena).used < time(NULL) - ABANDONED_SECONDS)
        folder_remove(path);
    close(lock);
}

static int newest_first(const void *a, const void *b)
{
    time_t first = ((const CacheEntry *)a)->used, second = ((const CacheEntry *)b)->used;
    return (first < second) - (first > second);
}

static void trim(const char *cache, Arena *arena)
{
    CacheEntry *entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        const char *folder = path_join(cache, FOLDERS[i], arena);
        Strings paths = paths_in(folder, arena);
        if (paths.count)
            chmod(folder, S_IRWXU);
        for (size_t j = 0; j < paths.count; j++)
            *ARENA_PUSH(arena, entries, count) = entry_at(paths.items[j], arena);
    }
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    off_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (i >= CACHE_ENTRIES || total + entries[i].bytes > CACHE_BYTES)
            folder_remove(entries[i].path);
        else
            total += entries[i].bytes;
}

/* Adding an entry to a folder changes the folder's time. */
uint64_t cache_stamp(void)
{
    Arena arena = {0};
    const char *caches[] = {home_cache(&arena), temporary_cache(false, &arena)};
    uint64_t stamp = HASH_START;
    struct stat facts;
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        for (size_t j = 0; caches[i] && j < COUNT_OF(FOLDERS); j++)
            if (lstat(path_join(caches[i], FOLDERS[j], &arena), &facts) == 0)
                stamp = hash_bytes(stamp, &facts.st_mtim, sizeof facts.st_mtim);
    arena_release(&arena);
    return stamp;
}

void cache_tidy(uint64_t stamp)
{
    Arena arena = {0};
    const char *caches[] = {home_cache(&arena), temporary_cache(false, &arena)};
    bool has_changed = cache_stamp() != stamp;
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        if (!caches[i])
            continue;
        Strings scratches = paths_in(path_join(caches[i], "scratch", &arena), &arena);
        for (size_t j = 0; j < scratches.count; j++)
            remove_if_abandoned(scratches.items[j], &arena);
        if (has_changed)
            trim(caches[i], &arena);
    }
    arena_release(&arena);
}
