#include "diff/runs.h"

#include "base/files.h"
#include "base/terminal.h"
#include "diff/closing_in.h"
#include "diff/divergence.h"
#include "recording/record.h"

#include <inttypes.h>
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
        return arena_string(arena, words->items[2]);
    Text text = {0};
    for (size_t i = 0; i < words->count; i++) {
        text_add(&text, i ? " " : "");
        text_add_shell_word(&text, words->items[i]);
    }
    return text_finish(&text, arena);
}

/* The last lines that the program printed, after a newline; or nothing. */
static const char *last_words(const char *path, Arena *arena)
{
    enum { LINES = 5, LONGEST = 1000, LARGEST_OUTPUT = 16 << 20 };
    Text output = {0};
    Error unread;
    (void)file_read(path, LARGEST_OUTPUT, &output, &unread);
    char *text = text_finish(&output, arena), *end = text + strlen(text), *start;
    while (end > text && end[-1] == '\n')
        *--end = '\0';
    size_t lines = 0;
    for (start = end;
         start > text && end - start < LONGEST && (start[-1] != '\n' || ++lines < LINES);)
        start--;
    return *start ? arena_printf(arena, " It printed:\n%s", start) : "";
}

static Status record(const Runs *runs, size_t side, RecordOptions options, Recording *recording,
                     Arena *arena, Error *error)
{
    int exit_code;
    options.command = (Strings){(const char *[]){SHELL, "-c", runs->commands[side]}, 3};
    options.data_cap = runs->data_cap;
    TRY(record_program(&options, &exit_code, error));
    if (exit_code == STATUS_INTERRUPTED)
        return FAIL(error, STATUS_INTERRUPTED, "interrupted");
    TRY(recording_open(options.folder, recording, error));
    if (recording->launch_count)
        return STATUS_OK;
    Strings caveats = {0};
    if (exit_code == 0)
        recording_caveats(recording, &caveats, arena);
    return FAIL(error,
                exit_code == 0 || exit_code == CANNOT_EXECUTE || exit_code == NOT_FOUND
                    ? STATUS_USAGE
                    : STATUS_FAILED,
                "'%s' launched no kernel, and exited with %d.%s%s%s", runs->commands[side],
                exit_code, caveats.count ? " " : "", strings_join(&caveats, " ", arena),
                last_words(options.output_path, arena));
}

static Status record_quietly(const Runs *runs, size_t side, RecordOptions options,
                             Recording *recording, Error *error)
{
    Arena arena = {0};
    options.output_path = path_join(runs->scratch, "output", &arena);
    Status status = record(runs, side, options, recording, &arena, error);
    unlink(options.output_path);
    arena_release(&arena);
    return status;
}

Status runs_record(const Runs *runs, size_t side, const char *folder, Recording *recording,
                   Error *error)
{
    return record_quietly(runs, side, (RecordOptions){.folder = folder}, recording, error);
}

static const char *closer_folder(const Runs *runs, size_t side, Arena *arena)
{
    return arena_printf(arena, "%s/closer-%zu", runs->scratch, side + 1);
}

void runs_release(Runs *runs)
{
    Arena arena = {0};
    for (size_t side = 0; side < 2; side++) {
        recording_release(&runs->closer[side]);
        runs->closer[side] = (Recording){0};
        if (runs->scratch)
            recording_remove(closer_folder(runs, side, &arena));
    }
    arena_release(&arena);
}

static bool is_repeat(const Wanted *a, const Wanted *b)
{
    return a->count == b->count &&
           memcmp(a->ranges[0], b->ranges[0], a->count * sizeof(LaunchRange)) == 0;
}

/* STATUS_CHECK if a program does not launch what it did before. */
static Status record_again(Runs *runs, const Recording *const first[2], const Wanted *wanted,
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
        RecordOptions options = {.folder = closer_folder(runs, side, arena),
                                 .ranges = wanted->ranges[side],
                                 .range_count = wanted->count};
        TRY(record_quietly(runs, side, options, &runs->closer[side], error));
        if (!same_launches(first[side], &runs->closer[side]))
            return FAIL(error, STATUS_CHECK, "'%s' made different launches when it ran again",
                        runs->commands[side]);
    }
    return STATUS_OK;
}

Status runs_close_in(Runs *runs, Search *search, Divergence *found, Notes *notes, Arena *arena,
                     Error *error)
{
    Diff *diff = search->diff;
    const Recording *const first[2] = {diff->recordings[0], diff->recordings[1]};
    Wanted last = {0};
    Status status = STATUS_OK;
    while (status == STATUS_OK && diff->status == STATUS_OK && runs->repeats < MOST_REPEATS) {
        Wanted wanted = closing_in_next(search, found, runs->data_cap, arena);
        if (wanted.count == 0 || (last.count && is_repeat(&wanted, &last)))
            break;
        last = wanted;
        status = record_again(runs, first, &wanted, arena, error);
        for (int pass = status == STATUS_OK ? 0 : 1; pass < 2; pass++) {
            /* What the closer recordings clear is remembered in the next pass over the first. */
            for (size_t side = 0; side < 2; side++)
                diff->recordings[side] = pass == 0 ? &runs->closer[side] : first[side];
            *found = divergence_find(search);
            if (found->events[0])
                break;
        }
    }
    if (status != STATUS_OK && status != STATUS_INTERRUPTED)
        notes_add(notes, arena, NOTE_REMARK, "unnamed", "Recording again did not help: %.*s.",
                  (int)strcspn(error->message, "\n"), error->message);
    else if (runs->repeats)
        notes_add(notes, arena, NOTE_REMARK, "unnamed",
                  "Some data was missing at first, so each program was run %zu more "
                  "time%s, for the data of chosen launches.",
                  runs->repeats, runs->repeats == 1 ? "" : "s");
    return status == STATUS_INTERRUPTED ? status : diff->status;
}
