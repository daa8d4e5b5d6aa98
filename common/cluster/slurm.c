#include "cluster/slurm.h"

#include "base/phrase.h"
#include "base/process.h"
#include "case/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name; /* as in --partition */
    char letter;      /* or 0 */
} SbatchOption;

/* What follows the option in the word, if sbatch reads the word as that option; or NULL. It takes
 * any abbreviation of a name, and a letter after those that have no value, as in -HW. */
static const char *after_option(const char *word, SbatchOption option)
{
    if (starts_with(word, "--")) {
        size_t length = strcspn(word, "=");
        return strncmp(word, option.name, length) == 0 ? word + length + (word[length] == '=')
                                                       : NULL;
    }
    if (*word != '-' || !option.letter)
        return NULL;
    word += 1 + strspn(word + 1, "HOsv");
    return *word == option.letter ? word + 1 : NULL;
}

Status sbatch_options_parse(const char *text, Arena *arena, Strings *options, Error *error)
{
    static const SbatchOption TAKEN[] = {{"--array", 'a'}, {"--output", 'o'}, {"--error", 'e'},
                                         {"--wait", 'W'},  {"--wrap", 0},     {"--clusters", 'M'},
                                         {"--quiet", 'Q'}, {"--test-only", 0}};
    size_t first = options->count;
    TRY(split_words(text, arena, options, error));
    for (size_t i = first; i < options->count; i++) {
        const char *word = options->items[i];
        bool after_name = i > first && *options->items[i - 1] == '-';
        if (strpbrk(word, "\r\n"))
            return FAIL(error, STATUS_USAGE, "an option cannot hold a line break");
        if (*word != '-' && !after_name)
            return FAIL(error, STATUS_USAGE, "'%s' is not an option of sbatch's", word);
        for (size_t j = 0; j < COUNT_OF(TAKEN); j++)
            if (after_option(word, TAKEN[j]))
                return FAIL(error, STATUS_USAGE, "submit could not follow its jobs with %s",
                            TAKEN[j].name);
    }
    return STATUS_OK;
}

bool sbatch_options_name_gpus(const Strings *options)
{
    static const char *const VARIABLES[] = {"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE",
                                            "SBATCH_GPUS_PER_SOCKET", "SBATCH_GPUS_PER_TASK"};
    static const SbatchOption OPTIONS[] = {{"--gres", 0},
                                           {"--gpus-per-node", 'G'},
                                           {"--gpus-per-socket", 0},
                                           {"--gpus-per-task", 0},
                                           {"--tres-per-task", 0}};
    bool named = false;
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++)
        named |= getenv(VARIABLES[i]) != NULL;
    for (size_t i = 0; i < options->count; i++)
        for (size_t j = 0; j < COUNT_OF(OPTIONS); j++)
            named |= after_option(options->items[i], OPTIONS[j]) != NULL;
    return named;
}

static const char *partition_of(const Strings *options)
{
    const char *partition = getenv("SBATCH_PARTITION");
    for (size_t i = 0; i < options->count; i++) {
        const char *value = after_option(options->items[i], (SbatchOption){"--partition", 'p'});
        if (value)
            partition = *value || i + 1 == options->count ? value : options->items[i + 1];
    }
    return partition;
}

Status slurm_clean_environment(Arena *arena, Error *error)
{
    static const char *const PREFIXES[] = {"SQUEUE_",   "SINFO_",       "SCANCEL_",
                                           "SCONTROL_", "SBATCH_WAIT=", "SBATCH_ERROR="};
    const char *clusters = getenv("SBATCH_CLUSTERS");
    if (clusters && *clusters)
        return FAIL(error, STATUS_USAGE,
                    "submit could not follow its jobs with SBATCH_CLUSTERS set");
    Strings names = {0};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
            if (starts_with(*variable, PREFIXES[i]))
                strings_printf(&names, arena, "%.*s", (int)strcspn(*variable, "="), *variable);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    return STATUS_OK;
}

static Strings split_at(const char *text, const char *separators, Arena *arena)
{
    Strings parts = {0};
    for (char *rest = arena_string(arena, text); rest;)
        strings_add(&parts, arena, strsep(&rest, separators));
    return parts;
}

/* A command that fails has said why, and that becomes the message. */
static Status ask(const Strings *words, const char *folder, Arena *arena, Strings *lines,
                  Error *error)
{
    Text output = {0};
    bool succeeded = false;
    Status status = process_run(words, folder, &output, &succeeded, error);
    const char *said = phrase_trim(text_finish(&output, arena), NULL, arena);
    TRY(error_within(status, error, "submit needs Slurm: "));
    *lines = split_at(said, "\n", arena);
    return succeeded ? STATUS_OK
                     : FAIL(error, STATUS_UNAVAILABLE, "%s failed: %s", words->items[0],
                            strings_join(lines, "; ", arena));
}

/* Some fixed words, which hold no spaces, and then `more`, which may be NULL. */
static Strings command_of(const char *words, const Strings *more, Arena *arena)
{
    Strings command = split_at(words, " ", arena);
    for (size_t i = 0; more && i < more->count; i++)
        strings_add(&command, arena, more->items[i]);
    return command;
}

/* From a list such as gpu:a100:4(S:0,1),mps:400. */
static size_t count_gpus(const char *resources, Arena *arena)
{
    Strings kinds = phrase_split(resources, arena);
    size_t count = 0;
    for (size_t i = 0; i < kinds.count; i++) {
        const char *kind = arena_copy(arena, kinds.items[i], strcspn(kinds.items[i], "("));
        if (starts_with(kind, "gpu:"))
            count += strtoul(strrchr(kind, ':') + 1, NULL, 10);
    }
    return count;
}

/* A star marks a node that does not answer. */
static bool takes_no_jobs(const char *state)
{
    static const char *const STATES[] = {"down", "drain", "fail", "future", "inval", "maint"};
    bool unfit = strchr(state, '*') != NULL;
    for (size_t i = 0; i < COUNT_OF(STATES); i++)
        unfit |= starts_with(state, STATES[i]);
    return unfit;
}

static const SlurmNode *find_node(const SlurmNodes *nodes, const char *name)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (same_string(nodes->items[i].name, name))
            return &nodes->items[i];
    return NULL;
}

static Status pick_nodes(const char *names, Arena *arena, SlurmNodes *nodes, Error *error)
{
    Strings command = command_of("scontrol show hostnames --", &(Strings){&names, 1}, arena), lines;
    TRY(ask(&command, NULL, arena, &lines, error));
    SlurmNodes picked = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const SlurmNode *node = find_node(nodes, lines.items[i]);
        if (!node)
            return FAIL(error, STATUS_USAGE,
                        "--nodes: the partition has no node '%s'; see sinfo --Node, and name "
                        "another partition with --sbatch",
                        lines.items[i]);
        if (!find_node(&picked, node->name))
            *ARENA_PUSH(arena, picked.items, picked.count) = *node;
    }
    *nodes = picked;
    return STATUS_OK;
}

Status slurm_nodes(const Strings *options, const char *names, Arena *arena, SlurmNodes *nodes,
                   Error *error)
{
    const char *partition = partition_of(options);
    Strings command = command_of("sinfo --noheader --Node --format=%N|%P|%T|%G", NULL, arena),
            lines;
    if (partition)
        strings_printf(&command, arena, "--partition=%s", partition);
    TRY(ask(&command, NULL, arena, &lines, error));
    *nodes = (SlurmNodes){0};
    for (size_t i = 0; i < lines.count; i++) {
        Strings row = split_at(lines.items[i], "|", arena);
        if (row.count == 4 && (partition || strchr(row.items[1], '*')) && /* the default's mark */
            !find_node(nodes, row.items[0]))
            *ARENA_PUSH(arena, nodes->items, nodes->count) =
                (SlurmNode){row.items[0], takes_no_jobs(row.items[2]) ? row.items[2] : NULL,
                            count_gpus(row.items[3], arena)};
    }
    return names ? pick_nodes(names, arena, nodes, error) : STATUS_OK;
}

/* A site's plug-in may print lines of its own. The job's is a number, and perhaps ";CLUSTER". */
Status slurm_submit(const Strings *options, const char *folder, const char *script, Arena *arena,
                    uint64_t *job, Error *error)
{
    Strings command = command_of("sbatch --parsable", options, arena), lines;
    strings_add(&command, arena, script);
    TRY(ask(&command, folder, arena, &lines, error));
    for (size_t i = lines.count; i-- > 0;) {
        char *end;
        *job = strtoull(lines.items[i], &end, 10);
        if (*job && isdigit((unsigned char)*lines.items[i]) && (!*end || *end == ';'))
            return STATUS_OK;
    }
    return FAIL(error, STATUS_FAILED, "sbatch named no job: %s", strings_join(&lines, "; ", arena));
}

static bool has_ended(const char *state)
{
    static const char *ENDS[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                 "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};
    return strings_contain(&(Strings){ENDS, COUNT_OF(ENDS)}, state);
}

/* Tasks that were cancelled as they waited share one row, as in 0,2-5. */
static void add_tasks(SlurmTasks *tasks, const Strings *row, Arena *arena)
{
    enum { MOST_IN_RANGE = 1 << 16 };
    SlurmTask task = {strtoull(row->items[0], NULL, 10), .state = row->items[2],
                      .node = *row->items[3] ? row->items[3] : NULL, .reason = row->items[4],
                      .ended = has_ended(row->items[2])};
    for (const char *at = row->items[1]; isdigit((unsigned char)*at); at += *at == ',') {
        char *end;
        size_t first = strtoul(at, &end, 10),
               last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (task.index = first; task.index <= last && task.index < MOST_IN_RANGE; task.index++)
            *ARENA_PUSH(arena, tasks->items, tasks->count) = task;
        at = end;
    }
}

/* Asking for the jobs by number would fail once Slurm had forgotten them. */
Status slurm_tasks(Arena *arena, SlurmTasks *tasks, Error *error)
{
    Strings lines,
        command = command_of("squeue --noheader --all --array --states=all --format=%F|%K|%T|%N|%r",
                             NULL, arena);
    strings_printf(&command, arena, "--user=%u", getuid());
    TRY(ask(&command, NULL, arena, &lines, error));
    *tasks = (SlurmTasks){0};
    for (size_t i = 0; i < lines.count; i++) {
        Strings row = split_at(lines.items[i], "|", arena);
        if (row.count >= 5)
            add_tasks(tasks, &row, arena);
    }
    return STATUS_OK;
}

Status slurm_cancel(const Strings *jobs, Arena *arena, Error *error)
{
    Strings command = command_of("scancel --quiet", jobs, arena), lines;
    return jobs->count ? ask(&command, NULL, arena, &lines, error) : STATUS_OK;
}
