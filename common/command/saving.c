#include "command/saving.h"

#include "base/files.h"
#include "base/host.h"
#include "base/terminal.h"
#include "command/overwriting.h"
#include "result/result_file.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REST_PER_WRITE = 30 }; /* so that a long sweep spends a thirtieth of its time on saving */

/* Beside the file itself, since a link such as /dev/stdout may be where nothing can be written. */
static const char *beside(const char *path, const char *ending, Arena *arena)
{
    struct stat facts;
    const char *real =
        lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) ? path_real(path, arena) : NULL;
    return arena_printf(arena, "%s.%s", real ? real : path, ending);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* The words may be ones that arguments_parse refuses. */
static const char *json_among(const Command *command, int count, char *const *words)
{
    const Option *option = command->options;
    while (option && option->name && !same_string(option->name, "json"))
        option++;
    const char *path = NULL;
    for (int i = 0; option && option->name && i < count && !same_string(words[i], "--"); i++)
        if (starts_with(words[i], "--json="))
            path = words[i] + strlen("--json=");
        else if (same_string(words[i], "--json") && i + 1 < count)
            path = words[i + 1];
    return path;
}

static bool holds_result(const char *path)
{
    Result result = {0};
    Error unread;
    bool holds = !file_is_special(path) && result_load(path, &result, &unread) == STATUS_OK;
    result_release(&result);
    return holds;
}

Status run_marking_stale(const Command *command, int count, char *const *words,
                         Arguments *arguments, Error *error)
{
    static const char WHY[] = "A later command was to replace this result, and did not.\n";
    Arena *arena = &arguments->arena;
    const char *path = json_among(command, count, words);
    const char *mark = path ? beside(path, "stale", arena) : NULL;
    struct stat before = {0}, after = {0};
    Error unwritten; /* then the result cannot be written either, and the command says so */
    bool marked = path && stat(path, &before) == 0 && !exists(mark) && holds_result(path) &&
                  file_write(mark, WHY, strlen(WHY), &unwritten) == STATUS_OK;
    Status status = arguments_parse(command, count, words, arguments, error);
    if (status == STATUS_OK)
        status = command->run(arguments, error);
    bool replaced = path && stat(path, &after) == 0 && after.st_ino != before.st_ino;
    /* A command that succeeds and writes nothing is a dry run. A `.partial` is a mark by itself. */
    if (replaced || (marked && (status == STATUS_OK || exists(beside(path, "partial", arena)))))
        unlink(mark);
    return status;
}

Status check_current(const char *path, Status status, Arena *arena, Error *error)
{
    const char *partial = beside(path, "partial", arena), *mark = beside(path, "stale", arena);
    if (exists(partial))
        return FAIL(error, status,
                    "the last run for %s did not end well, and is in %s; use that, or remove it",
                    path, partial);
    if (exists(mark))
        return FAIL(error, status,
                    "%s is from an earlier run: the last command that was to replace it gave no "
                    "result; run that again, or remove %s to use the earlier one",
                    path, mark);
    return STATUS_OK;
}

/* Unlike SIG_IGN, a handler is not passed on to the compilers. */
static void carry_on(int number)
{
    (void)number;
}

Status saving_begin(const char *path, const Strings *inputs, Arena *arena, Saving *saving,
                    Error *error)
{
    *saving = (Saving){arena, .path = path};
    if (!path)
        return STATUS_OK;
    TRY(check_output("json", path, inputs, error));
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = carry_on, .sa_flags = SA_RESTART}, NULL);
    if (file_is_special(path))
        return STATUS_OK;
    saving->partial = beside(path, "partial", arena);
    saving->previous = beside(path, "previous", arena);
    TRY(check_output("json", saving->partial, inputs, error));
    return check_output("json", saving->previous, inputs, error);
}

void saving_keep(Saving *saving, const Result *finished)
{
    uint64_t start_ns = host_now_ns();
    size_t count = finished->case_count + tunings_tried(&finished->tunings);
    if (!saving->partial || count == saving->kept || start_ns < saving->due_ns)
        return;
    Result so_far = *finished;
    so_far.interrupted = true;
    Error unsaved;
    (void)result_save(&so_far, saving->partial, &unsaved); /* saving_end meets the same fault */
    saving->kept = count;
    saving->due_ns = start_ns + REST_PER_WRITE * (host_now_ns() - start_ns);
}

static size_t count_sides(const Result *result, SideStatus status)
{
    size_t count = 0;
    for (size_t i = 0; i < result->case_count; i++)
        for (size_t j = 0; j < result->cases[i].side_count; j++)
            count += result->cases[i].sides[j].status == status;
    return count;
}

typedef enum { ENDED_EARLY, ENDED_WITH_FAULTS, ENDED_WELL } Completeness;

static Completeness completeness(const Result *result)
{
    if (result->interrupted)
        return ENDED_EARLY;
    return result_status(result) == STATUS_OK ? ENDED_WELL : ENDED_WITH_FAULTS;
}

/* Whether the run went badly, and the file has a result that went better or timed more. */
static bool holds_better(const char *path, const Result *result)
{
    if (completeness(result) == ENDED_WELL)
        return false;
    Result old = {0};
    Error unread;
    bool better = result_load(path, &old, &unread) == STATUS_OK &&
                  (completeness(&old) > completeness(result) ||
                   count_sides(&old, SIDE_OK) > count_sides(result, SIDE_OK));
    result_release(&old);
    return better;
}

static Status copy_file(const char *from, const char *to, Error *error)
{
    Text contents = {0};
    Status status = file_read(from, RESULT_FILE_LIMIT, &contents, error);
    if (status == STATUS_OK)
        status = file_write(to, contents.bytes, contents.length, error);
    text_release(&contents);
    return status;
}

Status saving_end(Saving *saving, const Result *result, Error *error)
{
    if (!saving->partial)
        return saving->path ? result_save(result, saving->path, error) : STATUS_OK;
    bool better = holds_better(saving->path, result);
    if (better && (result->interrupted || count_sides(result, SIDE_FAILED))) {
        TRY(result_save(result, saving->partial, error));
        print_notice(arena_printf(saving->arena,
                                  "%s keeps its earlier result, and this run is in %s",
                                  saving->path, saving->partial));
        return STATUS_OK;
    }
    /* Wrong output is a finding, which whoever reads the file next must see. */
    if (better) {
        TRY(copy_file(saving->path, saving->previous, error));
        print_notice(arena_printf(saving->arena, "%s had a better result, which is now in %s",
                                  saving->path, saving->previous));
    }
    TRY(result_save(result, saving->path, error));
    unlink(saving->partial);
    return STATUS_OK;
}
