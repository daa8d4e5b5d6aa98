/* twinbench's cache, which only its user can read: $XDG_CACHE_HOME/twinbench or ~/.cache/twinbench;
 * or where neither can be written, a folder under the temporary folder. */
#ifndef TWINBENCH_BASE_CACHE_H
#define TWINBENCH_BASE_CACHE_H

#include "base/text.h"

#include <stdint.h>

/* Creates one of the folders that cache.c lists. */
Status folder_for_cache(const char *name, Arena *arena, const char **path, Error *error);

/* An empty folder for work in progress. Closing it removes it, and does nothing if it is zeroed or
 * did not open. If its process is killed, a later cache_tidy removes it. */
typedef struct {
    const char *path;
    int lock;
} Scratch;

Status scratch_open(Scratch *scratch, Arena *arena, Error *error);
void scratch_close(Scratch *scratch);

/* A number that changes when any process adds an entry. It does not read the entries. */
uint64_t cache_stamp(void);

/* Removes what killed runs left. If entries were added since `stamp` was taken, also removes the
 * least recently used ones that exceed the limit. */
void cache_tidy(uint64_t stamp);

#endif
