/* Sees a batch through Slurm: submits the tasks that have no result yet, and waits for them. */
#ifndef TWINBENCH_CLUSTER_SUBMISSION_H
#define TWINBENCH_CLUSTER_SUBMISSION_H

#include "cluster/batch.h"

/* Gives every task's parts, with Slurm's account of any that has a problem. They are given also
 * with STATUS_INTERRUPTED, after Ctrl-C has cancelled the jobs. The caller releases them. */
Status batch_submit(const Batch *batch, Arena *arena, ShardParts *parts, Error *error);

#endif
