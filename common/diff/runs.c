#include "diff/runs.h"

#include "base/files.h"
#include "base/redact.h"
#include "base/terminal.h"
#include "recording/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SHELL "/bin/sh"

enum { MOST_REPEATS = 24 };                     /* enough to halve a million launches down to one */
enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 }; /* as a shell exits */

const char *recorded_command(const Recording *recording, Arena *arena)
{
    const Strings *words = &recording->command;
    if (words->count == 3 && same_string(words->items[0], SHELL) &&
        same_string(words->items[1], "-c"))
        return command_redacted(words->items[2], arena);
    Text text = {0};
    for (size_t i = 0; i < words->count; i++) {
        text_add(&text, i ? " " : "");
        text_add_shell_word(&text, words->items[i]);
    }
    return command_redacted(text_finish(&text, arena), arena);
}

/* The last few lines of a file, however large it is; or "". */
static const char *last_lines(const char *path, Arena *arena)
{
    enum { LINES = 10, LONGEST = 2000 };
    char *text = arena_allocate(arena, LONGEST + 1, 1), *end = text, *start;
    FILE *file = fopen(path, "rbe");
    if (file) {
        fseek(file, -LONGEST, SEEK_END); /* a shorter file is read from its start */
        end += fread(text, 1, LONGEST, file);
        fclose(file);
    }
    while (end > text && end[-1] == '\n')
        *--end = '\0';
    size_t lines = 0;
    for (start = end; start > text && start[-1] && (start[-1] != '\n' || ++lines < LINES);)
        start--;
    return start;
}

/* The end of the program's standard error, or else of its output, to follow a sentence. */
static const char *last_words(const RecordOptions *options, Arena *arena)
{
    const char *errors = last_lines(options->errors_path, arena),
               *output = last_lines(options->output_path, arena);
    if (!*errors && !*output)
        return "";
    return arena_printf(arena, " Its standard %s ends with:\n%s", *errors ? "error" : "output",
                        *errors ? errors : output);
}

bool has_nothing_to_compare(const Recording *recording)
{
    for (size_t i = 0; i < recording->notes.count; i++)
        if (recording->notes.items[i].severity == NOTE_WARNING &&
            !same_string(recording->notes.items[i].code, NOTE_NOTHING_SEEN))
            return false;
    return !recording->launch_count;
}

static Status record(const Runs *runs, size_t side, RecordOptions options, Recording *recording,
                     Arena *arena, Error *error)
{
    int exit_code;
    options.command = (Strings){(const char *[]){SHELL, "-c", runs->commands[side]}, 3};
    options.data_cap = runs->data_cap;
    TRY(record_program(&options, &exit_code, error));
    TRY(recording_open(options.folder, recording, error));
    const char *command = recorded_command(recording, arena), *said = last_words(&options, arena);
    bool never_ran =
        !recording->launch_count && (exit_code == CANNOT_EXECUTE || exit_code == NOT_FOUND);
    if (never_ran || has_nothing_to_compare(recording)) {
        Text caveats = {0};
        for (size_t i = 0; i < recording->notes.count && !never_ran; i++)
            text_printf(&caveats, " %s", recording->notes.items[i].text);
        return FAIL(error, STATUS_USAGE, "'%s' launched no kernel, and exited with %d.%s%s",
                    command, exit_code, text_finish(&caveats, arena), said);
    }
    if (exit_code && !runs->repeats)
        print_notice(arena_printf(arena, "'%s' exited with %d.%s", command, exit_code, said));
    return STATUS_OK;
}

static Status record_quietly(const Runs *runs, size_t side, RecordOptions options,
                             Recording *recording, Error *error)
{
    Arena arena = {0};
    options.output_path = path_join(runs->scratch, "output", &arena);
    options.errors_path = path_join(runs->scratch, "errors", &arena);
    Status status = record(runs, side, options, recording, &arena, error);
    unlink(options.output_path);
    unlink(options.errors_path);
    arena_release(&arena);
    return status;
}

Status runs_record(const Runs *runs, size_t side, const char *folder, Recording *recording,
                   Error *error)
{
    return record_quietly(runs, side, (RecordOptions){.folder = folder}, recording, error);
}

static const char *latest_folder(const Runs *runs, size_t side, Arena *arena)
{
    return arena_printf(arena, "%s/again-%zu", runs->scratch, side + 1);
}

void runs_release(Runs *runs)
{
    Arena arena = {0};
    for (size_t side = 0; side < 2; side++) {
        recording_release(&runs->latest[side]);
        runs->latest[side] = (Recording){0};
        if (runs->scratch)
            recording_remove(latest_folder(runs, side, &arena));
    }
    arena_release(&arena);
}

static bool was_tried(const Rerun *wanted, const Rerun *tried, size_t count)
{
    for (const Rerun *own = tried; own < tried + count; own++)
        if (own->count == wanted->count &&
            memcmp(own->ranges[0], wanted->ranges[0], own->count * sizeof(LaunchRange)) == 0)
            return true;
    return false;
}

/* STATUS_CHECK if a program does not launch what it did before. */
static Status record_again(Runs *runs, const Recording *const first[2], const Rerun *wanted,
                           Arena *arena, Error *error)
{
    uint64_t from = UINT64_MAX, to = 0;
    for (const LaunchRange *range = wanted->ranges[0]; range < wanted->ranges[0] + wanted->count;
         range++) {
        from = range->first < from ? range->first : from;
        to = range->last > to ? range->last : to;
    }
    print_notice(arena_printf(arena,
                              "running both programs again, for the data of %s %" PRIu64 "%s",
                              from == to          ? "launch"
                              : wanted->count > 1 ? "some of launches"
                                                  : "launches",
                              from, from == to ? "" : label_printf(" to %" PRIu64, to).text));
    runs_release(runs);
    runs->repeats++;
    for (size_t side = 0; side < 2; side++) {
        RecordOptions options = {.folder = latest_folder(runs, side, arena),
                                 .ranges = wanted->ranges[side],
                                 .range_count = wanted->count};
        TRY(record_quietly(runs, side, options, &runs->latest[side], error));
        if (!same_launches(first[side], &runs->latest[side]))
            return FAIL(error, STATUS_CHECK, "'%s' made different launches when it ran again",
                        recorded_command(first[side], arena));
    }
    return STATUS_OK;
}

Status runs_repeat(Runs *runs, DiffSearch *search, Divergence *found, Notes *notes, Arena *arena,
                   Error *error)
{
    Diff *diff = search->diff;
    const Recording *const first[2] = {diff->recordings[0], diff->recordings[1]};
    Rerun tried[MOST_REPEATS];
    Status status = STATUS_OK;
    while (status == STATUS_OK && diff->status == STATUS_OK && runs->repeats < MOST_REPEATS) {
        Rerun wanted = rerun_choose(search, found, runs->data_cap, arena);
        if (wanted.count == 0 || was_tried(&wanted, tried, runs->repeats))
            break;
        tried[runs->repeats] = wanted;
        status = record_again(runs, first, &wanted, arena, error);
        for (int pass = status == STATUS_OK ? 0 : 1; pass < 2; pass++) {
            /* The pass over the first recordings takes up what agreed in the new ones. */
            for (size_t side = 0; side < 2; side++)
                diff->recordings[side] = pass == 0 ? &runs->latest[side] : first[side];
            *found = divergence_find(search);
            if (found->events[0])
                break;
        }
    }
    if (status != STATUS_OK && status != STATUS_INTERRUPTED)
        notes_add(notes, arena, NOTE_REMARK, "rerun-failed", "Recording again did not help: %.*s.",
                  (int)strcspn(error->message, "\n"), error->message);
    else if (runs->repeats)
        notes_add(notes, arena, NOTE_REMARK, "rerun",
                  "Some data was missing at first, so each program was run %zu more "
                  "time%s, for the data of chosen launches.",
                  runs->repeats, runs->repeats == 1 ? "" : "s");
    return status == STATUS_INTERRUPTED ? status : diff->status;
}
