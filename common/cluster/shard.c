#include "cluster/shard.h"

#include "base/files.h"
#include "base/host.h"
#include "base/random.h"
#include "result/matching.h"
#include "source/includes.h"
#include "units/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* In pieces, since an input may be gigabytes of data. */
static uint64_t hash_file(uint64_t hash, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return hash;
    char chunk[1 << 16];
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file));)
        hash = hash_bytes(hash, chunk, got);
    fclose(file);
    return hash;
}

/* The files that a plan reads, and the folders in which its compilers look for headers. */
typedef struct {
    Strings files, folders;
    Arena *arena;
} Inputs;

static void add_input(Inputs *inputs, const char *path)
{
    const char *real = path_real(path, inputs->arena);
    struct stat facts;
    if (!real || stat(real, &facts) != 0 || !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)))
        return;
    Strings *list = S_ISDIR(facts.st_mode) ? &inputs->folders : &inputs->files;
    if (!strings_contain(list, real))
        strings_add(list, inputs->arena, real);
}

/* Compilers spell -I and -include in many ways, so any part of a flag that names a folder or a
 * file counts as one. */
static void add_paths_in_flags(Inputs *inputs, const Source *source)
{
    static const char *const JOINED[] = {"", "-I", "-isystem", "-iquote", "-idirafter", "-include"};
    Arena scratch = {0};
    Strings parts = {0};
    for (size_t i = 0; i < source->flags.count; i++) {
        strings_add(&parts, &scratch, source->flags.items[i]);
        for (char *rest = arena_string(&scratch, source->flags.items[i]); rest;)
            strings_add(&parts, &scratch, strsep(&rest, "=,\""));
    }
    add_input(inputs, source->folder);
    for (size_t i = 0; i < parts.count; i++)
        for (size_t j = 0; j < COUNT_OF(JOINED); j++)
            if (starts_with(parts.items[i], JOINED[j]))
                add_input(inputs,
                          path_join(source->folder, parts.items[i] + strlen(JOINED[j]), &scratch));
    arena_release(&scratch);
}

static uint64_t hash_inputs(const Plan *plan, Arena *arena)
{
    Inputs inputs = {.arena = arena};
    for (size_t i = 0; i < plan->inputs.count; i++)
        add_input(&inputs, plan->inputs.items[i]);
    for (const Case *model = plan->cases; model < plan->cases + plan->count; model++)
        for (const Side *side = model->sides; side < model->sides + model->side_count; side++) {
            StepList kernels = side_kernels(side, true, arena);
            for (size_t i = 0; i < kernels.count; i++)
                if (kernels.items[i]->source->folder)
                    add_paths_in_flags(&inputs, kernels.items[i]->source);
            if (side->reference)
                add_paths_in_flags(&inputs, &side->reference->source);
        }
    includes_follow(&inputs.files, &inputs.folders, &(Strings){0}, arena);
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < inputs.files.count; i++)
        hash = hash_file(hash, inputs.files.items[i]);
    return hash;
}

/* A device's index is left out: shards may well run on the cards of one machine. */
const char *plan_checksum(const Schedule *schedule, Arena *arena)
{
    const Plan *plan = &schedule->plan;
    uint64_t hash = hash_inputs(plan, arena);
    for (const Case *model = plan->cases; model < plan->cases + plan->count; model++) {
        Text key = {0};
        text_printf(&key, "%d %d", schedule->options.cold, schedule->options.math);
        for (const Side *side = model->sides; side < model->sides + model->side_count; side++)
            text_printf(&key, "%s-%s;",
                        KEY(arena, API_NAMES[side->target.api], path_name(model->name)),
                        params_key(&side->params, NULL, arena));
        hash = hash_bytes(hash, key.bytes, key.length);
        text_release(&key);
    }
    return arena_printf(arena, "%016" PRIx64, hash);
}

static Status parse_shard(const char *text, Arena *arena, Shard *shard, Error *error)
{
    const char *slash = strchr(text, '/');
    uint64_t index, count;
    if (!slash)
        return FAIL(error, STATUS_USAGE, "'%s' is not INDEX/COUNT, as in 0/4", text);
    TRY(parse_count(slash + 1, 1, MOST_SHARDS, &count, error));
    if (parse_count(arena_copy(arena, text, (size_t)(slash - text)), 0, count - 1, &index, error))
        return FAIL(error, STATUS_USAGE, "the index of '%s' must be from 0 to %" PRIu64, text,
                    count - 1);
    *shard = (Shard){.index = index, .count = count};
    return STATUS_OK;
}

/* Cases are dealt out in turn, so that the large end of a sweep does not fall to one shard. */
Status shard_take(const char *text, Schedule *schedule, Arena *arena, Error *error)
{
    Shard *shard = &schedule->shard;
    Plan *plan = &schedule->plan;
    if (!text)
        return STATUS_OK;
    TRY(error_within(parse_shard(text, arena, shard, error), error, "--shard: "));
    const char *node = getenv("SLURMD_NODENAME");
    shard->node = arena_string(arena, node ? node : host_name().text);
    shard->cases = plan->count;
    shard->plan = plan_checksum(schedule, arena);
    plan->count = shard_size(shard);
    for (size_t i = 0; i < plan->count; i++)
        plan->cases[i] = plan->cases[shard->index + i * shard->count];
    return STATUS_OK;
}
