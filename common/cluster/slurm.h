/* Slurm, through its own commands. Strings and lists come back in `arena`. */
#ifndef TWINBENCH_CLUSTER_SLURM_H
#define TWINBENCH_CLUSTER_SLURM_H

#include "base/text.h"

#include <stdint.h>

/* Splits what --sbatch was given, and refuses the options that `submit` must set itself. */
Status sbatch_options_parse(const char *text, Arena *arena, Strings *options, Error *error);

/* Whether those options, or sbatch's variables, say which GPUs a job is to have. */
bool sbatch_options_name_gpus(const Strings *options);

/* Slurm's commands take defaults from variables such as SQUEUE_PARTITION, which would hide our jobs
 * from them. This unsets those, and refuses one that sends jobs to another cluster. */
Status slurm_clean_environment(Arena *arena, Error *error);

typedef struct {
    const char *name;
    const char *unfit; /* its state, if that keeps jobs off it; or NULL */
    size_t gpus;       /* that Slurm hands out */
} SlurmNode;

typedef struct {
    SlurmNode *items;
    size_t count;
} SlurmNodes;

/* The nodes of the partition that the options lead to. `names` is a list such as gpu[1-4] that
 * picks some of them; or NULL. */
Status slurm_nodes(const Strings *options, const char *names, Arena *arena, SlurmNodes *nodes,
                   Error *error);

/* Runs sbatch in `folder`. */
Status slurm_submit(const Strings *options, const char *folder, const char *script, Arena *arena,
                    uint64_t *job, Error *error);

/* One task of a job array. */
typedef struct {
    uint64_t job;
    size_t index;
    const char *state;  /* as in RUNNING */
    const char *node;   /* or NULL */
    const char *reason; /* why it waits */
    bool ended;
} SlurmTask;

typedef struct {
    SlurmTask *items;
    size_t count;
} SlurmTasks;

/* This user's. Slurm forgets a task some minutes after it has ended. */
Status slurm_tasks(Arena *arena, SlurmTasks *tasks, Error *error);

Status slurm_cancel(const Strings *jobs, Arena *arena, Error *error);

#endif
