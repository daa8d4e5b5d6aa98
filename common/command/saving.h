/* Saving a run where --json says, so that neither it nor an earlier one is lost. */
#ifndef TWINBENCH_COMMAND_SAVING_H
#define TWINBENCH_COMMAND_SAVING_H

#include "cluster/shard.h"
#include "command/command.h"

/* With no `path`, nothing is saved. */
typedef struct {
    Arena *arena;
    const char *path;
    const char *partial; /* a run that has not ended well; NULL if `path` is a pipe or a device */
    size_t kept;         /* how many cases `partial` has */
    uint64_t due_ns;     /* when it may be written again */
} Saving;

/* Parses a command's words and runs it. While the command has not replaced the result that its
 * --json names, FILE.stale says that this is an earlier run's, however the command ends. */
Status run_marking_stale(const Command *command, int count, char *const *words,
                         Arguments *arguments, Error *error);

/* Fails with `status` if the last command that was to write this result did not. */
Status check_current(const char *path, Status status, Arena *arena, Error *error);

/* Checks the files, before any work. From here on a closed pipe does not end the process. */
Status saving_begin(const char *path, const Strings *inputs, Arena *arena, Saving *saving,
                    Error *error);

/* Keeps the finished cases where they outlive this process. Call it often:
 * it writes only what is new, and only when that takes a small share of the time. */
void saving_keep(Saving *saving, const Result *finished);

/* Says so where it has used another name than `path`. */
Status saving_end(Saving *saving, const Result *result, Error *error);

/* How `merge` and `submit` end: merges the parts, saves that, prints its summary, and gives the
 * exit status. It sets `*whole` if that was saved, and no shard had a problem. */
Status merge_and_report(Arguments *arguments, const ShardParts *parts, Saving *saving, bool *whole,
                        Error *error);

#endif
