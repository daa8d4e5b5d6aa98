/* How a result was shared out between machines. */
#ifndef TWINBENCH_RESULT_SHARDING_H
#define TWINBENCH_RESULT_SHARDING_H

#include "base/text.h"

enum { MOST_SHARDS = 1000 }; /* a Slurm array's limit, unless the site has raised it */

/* A run of `--shard INDEX/COUNT`. It has every `count`th case of the plan, from number `index`. */
typedef struct {
    size_t index, count; /* `count` is 0 for a run that is no shard */
    size_t cases;        /* of the whole plan */
    const char *plan;    /* a checksum of those cases and their files */
    const char *node;
} Shard;

/* What a merged result had from one shard, or from one card. */
typedef struct {
    size_t index;
    const char *node;
    Strings devices;     /* each target's name, device and identity */
    const char *problem; /* NULL if it ran to its end */
} MergedShard;

/* Empty when zeroed. Lives in its result's arena. */
typedef struct {
    Shard own;
    MergedShard *merged;
    size_t merged_count;
    bool same_cases; /* each merged shard ran the whole plan, on a card of its own */
} Sharding;

size_t shard_size(const Shard *shard); /* in cases */
size_t sharding_problems(const Sharding *sharding);

#endif
