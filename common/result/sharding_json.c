#include "result/sharding_json.h"

#include "result/json_output.h"

void sharding_encode(const Sharding *sharding, json_t *root)
{
    const Shard *own = &sharding->own;
    if (own->count)
        json_object_set_new(root, "shard",
                            json_pack("{sI sI sI so* so*}", "index", (json_int_t)own->index,
                                      "count", (json_int_t)own->count, "cases",
                                      (json_int_t)own->cases, "plan", json_text(own->plan), "node",
                                      json_text(own->node)));
    json_t *list = sharding->merged_count ? json_array() : NULL;
    for (size_t i = 0; i < sharding->merged_count; i++) {
        const MergedShard *shard = &sharding->merged[i];
        json_array_append_new(list, json_pack("{sI so* so so*}", "index", (json_int_t)shard->index,
                                              "node", json_text(shard->node), "devices",
                                              json_texts(&shard->devices), "problem",
                                              json_text(shard->problem)));
    }
    json_object_set_new(root, "shards", list);
    json_object_set_new(root, "same_cases", sharding->same_cases ? json_true() : NULL);
}

static Shard read_own(JsonReader *reader, const json_t *object)
{
    Shard own = {get_count(reader, object, "index", 0), get_count(reader, object, "count", 0),
                 get_count(reader, object, "cases", 0),
                 get_string(reader, object, "plan", MAY_HAVE),
                 get_string(reader, object, "node", MAY_HAVE)};
    if (own.index >= own.count || own.count > MOST_SHARDS)
        REFUSE(reader, "\"shard\" must have an index below its count, of at most %d", MOST_SHARDS);
    return own;
}

Sharding sharding_decode(JsonReader *reader, const json_t *root)
{
    Sharding sharding = {.same_cases = get_flag(reader, root, "same_cases")};
    json_t *own = get_member(reader, root, "shard", JSON_OBJECT, MAY_HAVE);
    json_t *list = get_member(reader, root, "shards", JSON_ARRAY, MAY_HAVE);
    if (own)
        sharding.own = read_own(reader, own);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *object = json_array_get(list, i);
        *ARENA_PUSH(reader->arena, sharding.merged, sharding.merged_count) = (MergedShard){
            get_count(reader, object, "index", 0), get_string(reader, object, "node", MAY_HAVE),
            get_strings(reader, object, "devices"),
            get_string(reader, object, "problem", MAY_HAVE)};
        if (reader->failed)
            error_prefix(reader->error, "\"shards\", entry %zu: ", i + 1);
    }
    return sharding;
}
