/* A fixed share of a plan's cases. */
#ifndef TWINBENCH_CLUSTER_SHARD_H
#define TWINBENCH_CLUSTER_SHARD_H

#include "run/scheduler.h"

/* The same wherever the same cases are planned from the same files. */
const char *plan_checksum(const Schedule *schedule, Arena *arena);

/* Leaves in the schedule only the share that `text` names, as in 0/4. NULL leaves it whole. */
Status shard_take(const char *text, Schedule *schedule, Arena *arena, Error *error);

#endif
