/* What a compiler made, kept on disk for as long as the files that it depended on stay the same.
 * An entry is replaced in one step, so any number of threads and processes may write it. */
#ifndef TWINBENCH_SOURCE_BUILD_CACHE_H
#define TWINBENCH_SOURCE_BUILD_CACHE_H

#include "base/note.h"

#include <stdint.h>

typedef struct {
    const char *ptx;
    const void *binary;
    size_t binary_size;
    Notes notes;         /* remarks */
    uint64_t files_hash; /* see JobFacts */
    bool was_cached;
} Compiled;

/* The paths whose change would change a build. One that is missing must stay missing. */
typedef struct {
    Strings paths;
    const char *older_than; /* a file written as the build began */
} BuildInputs;

/* False if the entry is missing, damaged or out of date. `key` spells out all but the inputs. */
bool build_cache_read(const char *folder, const char *key, Arena *arena, Compiled *compiled);

/* Keeps nothing if an input changed during the build, or if the entry cannot be written. */
void build_cache_write(const char *folder, const char *key, const BuildInputs *inputs,
                       const Compiled *compiled);

#endif
