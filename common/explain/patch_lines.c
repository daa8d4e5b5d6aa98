#include "explain/patch_lines.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/process.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

Strings text_lines(const char *text, Arena *arena)
{
    Strings lines = {0};
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        *ARENA_PUSH(arena, lines.items, lines.count) = arena_copy(arena, text, length);
    }
    return lines;
}

static Status diff_in(const char *folder, const char *format, const char *before, const char *after,
                      Arena *arena, Text *output, Error *error)
{
    const char *words[] = {"env", "LC_ALL=C", "diff", "--text", format, "before", "after"};
    bool is_same;
    TRY(file_write_private(path_join(folder, "before", arena), before, strlen(before), error));
    TRY(file_write_private(path_join(folder, "after", arena), after, strlen(after), error));
    return process_run(&(Strings){words, COUNT_OF(words)}, folder, output, &is_same, error);
}

/* What diff prints in that format; "" if the texts are equal. */
static Status run_diff(const char *format, const char *before, const char *after, Arena *arena,
                       const char **printed, Error *error)
{
    *printed = "";
    if (same_string(before, after))
        return STATUS_OK;
    Scratch scratch;
    Text output = {0};
    TRY(scratch_open(&scratch, arena, error));
    Status status = diff_in(scratch.path, format, before, after, arena, &output, error);
    scratch_close(&scratch);
    *printed = text_finish(&output, arena);
    if (status == STATUS_OK && !isdigit((unsigned char)**printed) && !starts_with(*printed, "--- "))
        return FAIL(error, STATUS_UNAVAILABLE, "cannot run diff, of GNU diffutils: %s", *printed);
    return status;
}

Status text_hunks(const char *before, const char *after, Arena *arena, const char **hunks,
                  Error *error)
{
    TRY(run_diff("--unified", before, after, arena, hunks, error));
    const char *first = strstr(*hunks, "\n@@ ");
    *hunks = first ? first + 1 : "";
    return STATUS_OK;
}

/* "3" or "3,5", which count from 1, as the lines from `first` up to `end`, which count from 0. */
static const char *read_range(const char *at, size_t *first, size_t *end)
{
    char *rest;
    *first = strtoul(at, &rest, 10) - 1;
    *end = *rest == ',' ? strtoul(rest + 1, &rest, 10) : *first + 1;
    return rest;
}

/* For one of diff's commands, such as "3,4c3,5". As many new lines as old make an edit each, so
 * that neighbouring edits merge. */
static void add_edits(const char *command, const Strings *lines, Arena *arena, LineEdits *edits)
{
    size_t first, end, from, to;
    const char *action = read_range(command, &first, &end);
    read_range(action + 1, &from, &to);
    first = *action == 'a' ? end : first;
    from = *action == 'd' ? to : from;
    if (to > lines->count)
        return;
    for (; end - first == to - from && end - first > 1; first++, from++)
        *ARENA_PUSH(arena, edits->items, edits->count) = (LineEdit){first, 1, lines->items[from]};
    const char *text =
        to > from ? strings_join(&(Strings){lines->items + from, to - from}, "", arena) : "";
    *ARENA_PUSH(arena, edits->items, edits->count) = (LineEdit){first, end - first, text};
}

Status text_edits(const char *before, const char *after, Arena *arena, LineEdits *edits,
                  Error *error)
{
    const char *printed;
    *edits = (LineEdits){0};
    TRY(run_diff("--normal", before, after, arena, &printed, error));
    Strings commands = text_lines(printed, arena), lines = text_lines(after, arena);
    for (size_t i = 0; i < commands.count; i++)
        if (isdigit((unsigned char)*commands.items[i]))
            add_edits(commands.items[i], &lines, arena, edits);
    return STATUS_OK;
}

static int by_lines(const void *a, const void *b)
{
    const LineEdit *x = a, *y = b;
    if (x->first != y->first)
        return x->first < y->first ? -1 : 1;
    return (x->count > y->count) - (x->count < y->count);
}

Status text_merge(const char **text, const char *before, const char *after, Arena *arena,
                  Error *error)
{
    if (same_string(*text, before) || same_string(*text, after)) {
        *text = after;
        return STATUS_OK;
    }
    LineEdits all, theirs;
    TRY(text_edits(before, *text, arena, &all, error));
    TRY(text_edits(before, after, arena, &theirs, error));
    for (size_t i = 0; i < theirs.count; i++)
        *ARENA_PUSH(arena, all.items, all.count) = theirs.items[i];
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_lines);
    Strings lines = text_lines(before, arena);
    Text merged = {0};
    size_t done = 0;
    for (const LineEdit *edit = all.items; edit < all.items + all.count; edit++) {
        bool is_same_place = edit > all.items && by_lines(edit - 1, edit) == 0;
        if (is_same_place && same_string(edit[-1].text, edit->text))
            continue;
        if (is_same_place || edit->first < done) {
            text_release(&merged);
            return FAIL(error, STATUS_CHECK, "it conflicts with another change to the same lines");
        }
        while (done < edit->first)
            text_add(&merged, lines.items[done++]);
        text_add(&merged, edit->text);
        done += edit->count;
    }
    while (done < lines.count)
        text_add(&merged, lines.items[done++]);
    *text = text_finish(&merged, arena);
    return STATUS_OK;
}
