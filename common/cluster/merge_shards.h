/* Makes one result, which can be saved, of the results of shards. */
#ifndef TWINBENCH_CLUSTER_MERGE_SHARDS_H
#define TWINBENCH_CLUSTER_MERGE_SHARDS_H

#include "result/result.h"

typedef struct {
    Shard shard;         /* which share it was to have, and where it ran */
    Result result;       /* empty if it left none */
    const char *problem; /* NULL if it ran to its end */
} ShardPart;

/* Why running a shard that left this result again may give more; or NULL. Wrong output is a
 * finding, and no such reason. */
const char *shard_problem(const Result *result, const Shard *shard, Arena *arena);

/* Fills an empty result from every shard of a plan, in order; or with `same_cases`, from runs of
 * the whole plan. It borrows from the parts, so they must outlive it. */
Status shards_merge(const ShardPart *parts, size_t count, bool same_cases, const char *command,
                    Result *merged, Error *error);

void shard_parts_release(ShardPart *parts, size_t count);

#endif
