#include "cluster/batch.h"

#include "base/files.h"
#include "result/result_file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CARDS = 256 }; /* in one node */

#define LOG_OPTION "--output=shard-%a.log"

static bool has_gpus(const Batch *batch)
{
    for (size_t i = 0; i < batch->nodes.count; i++)
        if (batch->nodes.items[i].gpus)
            return true;
    return false;
}

/* sbatch reads these lines itself, with its own quotes and no expansion. */
static void add_directive_word(Text *out, const char *word)
{
    bool plain = !strpbrk(word, " \t\v\f\"'\\#");
    text_add(out, plain ? " " : " \"");
    for (const char *at = word; *at; at++) {
        text_add(out, *at == '"' || *at == '\\' ? "\\" : "");
        text_append(out, at, 1);
    }
    text_add(out, plain ? "" : "\"");
}

static void add_directives(const Batch *batch, Text *out)
{
    text_add(out, "#SBATCH --job-name=twinbench\n#SBATCH " LOG_OPTION "\n");
    if (!batch->every_node)
        text_printf(out, "#SBATCH --array=0-%zu\n", batch->tasks - 1);
    if (!batch->every_node && has_gpus(batch) && !sbatch_options_name_gpus(&batch->options))
        text_add(out, "#SBATCH --gres=gpu:1\n");
    for (size_t i = 0; i < batch->options.count; i++) {
        text_add(out, i == 0 ? "#SBATCH" : "");
        add_directive_word(out, batch->options.items[i]);
        text_add(out, i + 1 == batch->options.count ? "\n" : "");
    }
}

/* Our options come first, since the user's words may hold a `--`. */
static void add_run(const Batch *batch, const char *shard, const char *file, Text *out)
{
    text_add_shell_word(out, batch->program);
    text_printf(out, " run --shard %s --json \"$results/%s\"", shard, file);
    for (size_t i = 0; i < batch->words.count; i++) {
        text_add(out, " ");
        text_add_shell_word(out, batch->words.items[i]);
    }
}

static void add_loop_over_cards(const Batch *batch, Text *out)
{
    text_add(out, "# Each card that was granted, in turn.\n"
                  "IFS=, read -ra cards <<<\"${CUDA_VISIBLE_DEVICES-}\"\n"
                  "count=$((${#cards[@]} > 1 ? ${#cards[@]} : 1))\n"
                  "echo \"$count\" >\"$results/shard-$SLURM_ARRAY_TASK_ID.cards\"\n"
                  "status=0\n"
                  "for ((card = 0; card < count; card++)); do\n"
                  "    ((count == 1)) || export CUDA_VISIBLE_DEVICES=\"${cards[card]}\"\n    ");
    add_run(batch, "0/1", "shard-$SLURM_ARRAY_TASK_ID.$card.json", out);
    text_add(out, " || status=$?\n"
                  "    ((status != 130)) || break\n"
                  "done\n"
                  "exit \"$status\"\n");
}

void batch_script(const Batch *batch, Text *out)
{
    text_add(out, "#!/bin/bash\n");
    add_directives(batch, out);
    text_add(out, "set -eu\ncd ");
    text_add_shell_word(out, batch->here);
    text_add(out, "\nresults=");
    text_add_shell_word(out, batch->folder);
    text_add(out, "\nmkdir -p \"$results\"\n");
    if (has_gpus(batch))
        text_add(out, "# A job that was granted no GPU must not use another job's.\n"
                      "[ -n \"${SLURM_GPUS_ON_NODE-}${CUDA_VISIBLE_DEVICES-}\" ] || "
                      "export CUDA_VISIBLE_DEVICES=\n");
    if (batch->every_node) {
        add_loop_over_cards(batch, out);
        return;
    }
    text_add(out, "exec ");
    add_run(batch, label_printf("\"$SLURM_ARRAY_TASK_ID/%zu\"", batch->tasks).text,
            "shard-$SLURM_ARRAY_TASK_ID.json", out);
    text_add(out, "\n");
}

/* What the script also says is repeated, since sbatch's variables would override it there. */
Strings batch_options(const Batch *batch, const char *tasks, size_t first, Arena *arena)
{
    Strings options = {0};
    for (size_t i = 0; i < batch->options.count; i++)
        strings_add(&options, arena, batch->options.items[i]);
    strings_printf(&options, arena, "--array=%s", tasks);
    strings_add(&options, arena, LOG_OPTION);
    if (!batch->every_node)
        return options;
    const SlurmNode *node = &batch->nodes.items[first];
    strings_printf(&options, arena, "--nodelist=%s", node->name);
    if (node->gpus && !sbatch_options_name_gpus(&batch->options))
        strings_printf(&options, arena, "--gres=gpu:%zu", node->gpus);
    return options;
}

const char *batch_log(const Batch *batch, size_t task, Arena *arena)
{
    return arena_printf(arena, "%s/shard-%zu.log", batch->folder, task);
}

/* A run that was killed has only its `.partial`. */
static void read_part(const Batch *batch, const char *path, Arena *arena, ShardPart *part)
{
    Error error;
    const Shard *found = &part->result.sharding.own;
    path = access(path, F_OK) == 0 ? path : arena_printf(arena, "%s.partial", path);
    if (access(path, F_OK) != 0)
        part->problem = shard_size(&part->shard) ? "it left no result" : NULL;
    else if (result_load(path, arena, &part->result, &error) != STATUS_OK)
        part->problem = arena_string(arena, error.message);
    else if (!same_string(found->plan, batch->plan) || found->index != part->shard.index ||
             found->count != part->shard.count)
        part->problem = "it ran other cases or files than those that were submitted";
    if (part->problem || !part->result.run_count) {
        part->result = (Result){0};
        return;
    }
    part->shard.node = part->shard.node ? part->shard.node : found->node;
    part->problem = shard_problem(part, arena);
}

static size_t count_cards(const char *stem, Arena *arena)
{
    size_t count =
        strtoul(file_text(arena_printf(arena, "%s.cards", stem), sizeof(Label), arena), NULL, 10);
    return count >= 1 && count <= MOST_CARDS ? count : 1;
}

bool batch_read(const Batch *batch, size_t task, Arena *arena, ShardParts *parts)
{
    const char *stem = arena_printf(arena, "%s/shard-%zu", batch->folder, task);
    /* Opening the folder makes NFS forget the files that it found absent. */
    DIR *folder = opendir(batch->folder);
    if (folder)
        closedir(folder);
    bool whole = true;
    size_t count = batch->every_node ? count_cards(stem, arena) : 1;
    for (size_t card = 0; card < count; card++) {
        ShardPart *part = ARENA_PUSH(arena, parts->items, parts->count);
        const char *path = stem;
        part->shard = (Shard){task, batch->tasks, .cases = batch->cases};
        if (batch->every_node) {
            const char *node = batch->nodes.items[task].name;
            part->shard =
                (Shard){0, 1, batch->cases,
                        .node = count > 1 ? arena_printf(arena, "%s/%zu", node, card) : node};
            path = arena_printf(arena, "%s.%zu", stem, card);
        }
        read_part(batch, arena_printf(arena, "%s.json", path), arena, part);
        whole &= !part->problem;
    }
    return whole;
}

void batch_remove_results(const Batch *batch)
{
    DIR *folder = opendir(batch->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (starts_with(entry->d_name, "shard-") &&
            (strstr(entry->d_name, ".json") || strstr(entry->d_name, ".cards")))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
