/* Shards: taking a fixed share of a plan's cases, and making one result of the shares' results. */
#ifndef TWINBENCH_CLUSTER_SHARD_H
#define TWINBENCH_CLUSTER_SHARD_H

#include "run/scheduler.h"

/* The same wherever the same cases are planned from the same files. */
const char *plan_checksum(const Schedule *schedule, Arena *arena);

/* Leaves in the schedule only the share that `text` names, as in 0/4. NULL leaves it whole. */
Status shard_take(const char *text, Schedule *schedule, Arena *arena, Error *error);

/* Lives in an arena. */
typedef struct {
    Shard shard;         /* which share it was to have, and where it ran */
    Result result;       /* empty if it left none */
    const char *problem; /* NULL if it ran to its end */
} ShardPart;

typedef struct {
    ShardPart *items;
    size_t count;
    bool same_cases; /* each is a run of the whole plan; otherwise, they are its shards in order */
} ShardParts;

/* Why running a shard that left this result again may give more; or NULL. Wrong output is a
 * finding, and no such reason. */
const char *shard_problem(const ShardPart *part, Arena *arena);

/* Fills an empty result. It borrows from the parts, so they must outlive it. */
Status shards_merge(const ShardParts *parts, const char *command, Result *merged, Error *error);

#endif
