#include "result/sharding.h"

size_t shard_size(const Shard *shard)
{
    return shard->cases / shard->count + (shard->index < shard->cases % shard->count);
}

size_t sharding_problems(const Sharding *sharding)
{
    size_t count = 0;
    for (size_t i = 0; i < sharding->merged_count; i++)
        count += sharding->merged[i].problem != NULL;
    return count;
}
