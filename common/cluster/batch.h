/* A run that is to be shared out by Slurm: its batch script, and the files that its tasks leave. */
#ifndef TWINBENCH_CLUSTER_BATCH_H
#define TWINBENCH_CLUSTER_BATCH_H

#include "cluster/shard.h"
#include "cluster/slurm.h"

/* Every path is absolute. */
typedef struct {
    const char *program, *here; /* twinbench, and the folder to run it in */
    const char *folder;         /* for the script, and the tasks' results and logs */
    Strings words;              /* the arguments of `run` */
    Strings options;            /* the user's, for sbatch */
    const char *plan;           /* its checksum */
    size_t cases, tasks;
    bool every_node;  /* each task runs every case, on each card of its own node */
    SlurmNodes nodes; /* of the partition; with `every_node`, one for each task */
} Batch;

#define BATCH_SCRIPT "job.sh"

void batch_script(const Batch *batch, Text *out);

/* What sbatch is told besides the script, for the array `tasks` that begins with task `first`. */
Strings batch_options(const Batch *batch, const char *tasks, size_t first, Arena *arena);

const char *batch_log(const Batch *batch, size_t task, Arena *arena);

/* Appends what the task has left: one part, or one for each card. False if any has a problem. */
bool batch_read(const Batch *batch, size_t task, Arena *arena, ShardParts *parts);

void batch_remove_results(const Batch *batch);

/* Submits the tasks that have no result yet, and waits for them. Gives every task's parts, with
 * Slurm's account of any that has a problem. They are given also with STATUS_INTERRUPTED, after
 * Ctrl-C has cancelled the jobs. */
Status batch_submit(const Batch *batch, Arena *arena, ShardParts *parts, Error *error);

#endif
