/* Saving a run where --json says, so that neither it nor an earlier one is lost. */
#ifndef TWINBENCH_COMMAND_SAVING_H
#define TWINBENCH_COMMAND_SAVING_H

#include "result/result.h"

/* With no `path`, nothing is saved. */
typedef struct {
    const char *path;
    const char *partial;  /* a run that has not ended well; NULL if `path` is a pipe or a device */
    const char *previous; /* a result that a run with a failed check replaced */
    size_t kept;          /* how many cases `partial` has */
    uint64_t due_ns;      /* when it may be written again */
} Saving;

/* Where a run that was to be saved as `path` is, if it did not end well. */
const char *partial_path(const char *path, Arena *arena);

/* Checks the files, before any work. From here on a closed pipe does not end the process. */
Status saving_begin(const char *path, const Strings *inputs, Arena *arena, Saving *saving,
                    Error *error);

/* Keeps the finished cases where they outlive this process. Call it often:
 * it writes only what is new, and only when that takes a small share of the time. */
void saving_keep(Saving *saving, const Result *finished);

/* Says so where it has used another name than `path`. */
Status saving_end(Saving *saving, const Result *result, Error *error);

#endif
