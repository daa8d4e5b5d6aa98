#include "explain/patch.h"

#include "base/files.h"
#include "base/terminal.h"
#include "explain/patch_files.h"
#include "explain/patch_lines.h"
#include "report/wording.h"
#include "source/files.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_TEXT = 64 << 20 };

static const char SIGNATURE[] = "# twinbench --explain: ";

/* One text that a subject compiled, with the fixes that the patch has for it so far. */
typedef struct {
    const char *subject, *path;
    const char *original, *edited;
} Compiled;

typedef struct {
    const char *subject;
    Fix fix;
    const char *diff;     /* of its edits alone; or NULL */
    const char *left_out; /* why they are not in the patch; or NULL */
    const char *inexact;  /* a file that is not exactly what was compiled; or NULL */
} Entry;

/* What adding a fix changes, all together or not at all. */
typedef struct {
    Compiled *texts; /* the last for a subject and path is the one that counts */
    size_t text_count;
    EditedFiles files;
} Edited;

struct Patch {
    Arena *arena;
    Strings given, remarks, advice;
    Entry *entries;
    size_t entry_count;
    Edited edited;
};

Status patch_prepare(const char *path, Error *error)
{
    TRY(file_check_writable(path, error));
    Arena arena = {0};
    const char *real = path_real(path, &arena);
    Status status = STATUS_OK;
    if (real && !file_is_special(real)) {
        Text held = {0};
        bool is_read = file_read(real, LARGEST_TEXT, &held, error) == STATUS_OK;
        bool is_patch = !fnmatch("*.patch", real, 0) || !fnmatch("*.diff", real, 0) ||
                        (is_read && (!held.length || starts_with(held.bytes, SIGNATURE)));
        if (is_patch && held.length)
            unlink(real);
        else if (!is_patch)
            status = FAIL(error, STATUS_USAGE,
                          "--patch would overwrite %s, which is no patch; name a new file", path);
        text_release(&held);
    }
    arena_release(&arena);
    return status;
}

Patch *patch_new(const Strings *given, Arena *arena)
{
    Patch *patch = arena_allocate(arena, 1, sizeof *patch);
    *patch = (Patch){.arena = arena, .given = given ? *given : (Strings){0}};
    return patch;
}

void patch_remark(Patch *patch, const char *sentence)
{
    strings_add(&patch->remarks, patch->arena, sentence);
}

void patch_advise(Patch *patch, const char *sentence)
{
    strings_add(&patch->advice, patch->arena, sentence);
}

static const char *text_of(const Source *source, const char *path, Arena *arena)
{
    const SourceFile *held = source_held_file(source, path);
    return held ? held->text : file_text(path, LARGEST_TEXT, arena);
}

static RecordedFile as_compiled(const PatchSubject *subject, const Source *original,
                                const char *path, Arena *arena)
{
    const SourceFile *held = source_held_file(original, path);
    for (size_t i = 0; i < subject->recorded.count; i++)
        if (held && held == source_held_file(original, subject->recorded.items[i].path_in_side))
            return subject->recorded.items[i];
    return (RecordedFile){path, path, text_of(original, path, arena)};
}

/* The texts that a fix changes, by the paths under which they were compiled. `originals` gets
 * each as it was with no fix. */
static EditedFiles texts_changed(const PatchSubject *subject, const Fix *fix, Arena *arena,
                                 Strings *originals)
{
    StepList first = side_kernels(subject->original, false, arena),
             before = side_kernels(&fix->before, false, arena),
             after = side_kernels(&fix->after, false, arena);
    EditedFiles texts = {0};
    for (size_t i = 0; i < after.count && i < before.count && i < first.count; i++) {
        const Source *source = after.items[i]->source;
        if (i && source == after.items[i - 1]->source)
            continue;
        for (size_t k = 0; k < source->file_count; k++) {
            const SourceFile *file = &source->files[k];
            const char *was = text_of(before.items[i]->source, file->path, arena);
            RecordedFile original = as_compiled(subject, first.items[i]->source, file->path, arena);
            const EditedFile *known = files_find(&texts, original.path);
            if (same_string(was, file->text) || (known && same_string(known->after, file->text)))
                continue;
            *ARENA_PUSH(arena, texts.items, texts.count) =
                (EditedFile){.path = original.path, .before = was, .after = file->text};
            strings_add(originals, arena, original.text);
        }
    }
    return texts;
}

/* A text that is not the file of its name was made by a program, from files that must be found. */
static Status find_origins(const Patch *patch, const PatchSubject *subject, const Compiled *text,
                           LineOrigins *origins, Error *error)
{
    Arena *arena = patch->arena;
    if (same_string(file_text(text->path, LARGEST_TEXT, arena), text->original)) {
        *origins = origins_in_file(text->path, text->original, arena);
        return STATUS_OK;
    }
    if (access(text->path, F_OK) == 0)
        return FAIL(error, STATUS_CHECK, "%s has changed since it was compiled", text->path);
    *origins = user_files_trace(text->original, &patch->given, subject->folder, arena);
    return STATUS_OK;
}

/* Takes the change of one text into `edited`, and adds to `alone` what it does to the files. */
static Status add_text(const Patch *patch, const PatchSubject *subject, const EditedFile *change,
                       const char *original, Edited *edited, EditedFiles *alone, Error *error)
{
    Arena *arena = patch->arena;
    Compiled text = {arena_string(arena, subject->name), change->path, original, original};
    for (const Compiled *each = edited->texts; each < edited->texts + edited->text_count; each++)
        if (same_string(each->subject, text.subject) && same_string(each->path, text.path) &&
            same_string(each->original, original))
            text = *each;
    LineOrigins origins;
    EditedFiles was, now;
    TRY(find_origins(patch, subject, &text, &origins, error));
    TRY(files_edit(original, &origins, text.edited, arena, &was, error));
    TRY(text_merge(&text.edited, change->before, change->after, arena, error));
    TRY(files_edit(original, &origins, text.edited, arena, &now, error));
    for (EditedFile *file = now.items; file < now.items + now.count; file++) {
        const EditedFile *earlier = files_find(&was, file->path);
        file->before = earlier ? earlier->after : file->before;
    }
    *ARENA_PUSH(arena, edited->texts, edited->text_count) = text;
    TRY(files_merge(alone, &now, arena, error));
    return files_merge(&edited->files, &now, arena, error);
}

static Edited edited_copy(const Edited *edited, Arena *arena)
{
    Edited copy = {0};
    for (size_t i = 0; i < edited->text_count; i++)
        *ARENA_PUSH(arena, copy.texts, copy.text_count) = edited->texts[i];
    for (size_t i = 0; i < edited->files.count; i++)
        *ARENA_PUSH(arena, copy.files.items, copy.files.count) = edited->files.items[i];
    return copy;
}

const char *patch_add(Patch *patch, const PatchSubject *subject, const Fix *fix)
{
    Arena *arena = patch->arena;
    Entry entry = {.subject = arena_string(arena, subject->name), .fix = *fix};
    Strings originals = {0};
    EditedFiles texts = texts_changed(subject, fix, arena, &originals), alone = {0};
    Edited edited = edited_copy(&patch->edited, arena);
    Error error;
    for (size_t i = 0; i < texts.count && !entry.left_out; i++)
        if (add_text(patch, subject, &texts.items[i], originals.items[i], &edited, &alone,
                     &error) != STATUS_OK)
            entry.left_out = arena_string(arena, error.message);
    if (entry.left_out)
        alone = texts;
    else
        patch->edited = edited;
    for (size_t i = 0; i < alone.count; i++)
        entry.inexact = alone.items[i].is_inexact ? alone.items[i].path : entry.inexact;
    Text diff = {0};
    files_diff(&alone, files_root(&alone, arena), arena, &diff, &error);
    entry.diff = diff.length ? text_finish(&diff, arena) : NULL;
    *ARENA_PUSH(arena, patch->entries, patch->entry_count) = entry;
    return entry.diff;
}

static bool is_in_diff(const Entry *entry)
{
    return entry->diff && !entry->left_out;
}

/* What the user must know before applying the diff, about one change. */
static Strings warnings_of(const Patch *patch, const Entry *entry)
{
    Arena *arena = patch->arena;
    const char *by_hand = entry->fix.in_words;
    Strings said = {0};
    if (entry->left_out)
        strings_printf(&said, arena, "Its edit is not in the diff, since %s. By hand: %s.",
                       entry->left_out, entry->fix.cause.change);
    if (by_hand)
        strings_printf(&said, arena, "%s: %s%s",
                       is_in_diff(entry) ? "Its edit is WRONG UNLESS the host code does this too"
                       : entry->diff     ? "With that edit, also"
                                         : "No diff can make it. By hand",
                       by_hand, *by_hand && by_hand[strlen(by_hand) - 1] == '.' ? "" : ".");
    for (const Entry *earlier = patch->entries; earlier < entry && is_in_diff(entry); earlier++)
        if (same_string(earlier->subject, entry->subject) &&
            (earlier->left_out || earlier->fix.in_words))
            strings_printf(&said, arena,
                           "Its edit was tested only with change %td, which you must make by hand.",
                           earlier - patch->entries + 1);
    if (entry->inexact)
        strings_printf(&said, arena,
                       "%s is not exactly the text that was tested: it has changed since, or the "
                       "program alters it before compiling.",
                       entry->inexact);
    return said;
}

static void add_comment(Text *out, const char *name, const char *words)
{
    if (words)
        text_add_wrapped(out, name, words);
}

static void add_heading(Text *out, size_t number, const char *words)
{
    text_add(out, "\n");
    add_comment(out, label_printf("%2zu. ", number).text, words);
}

static void describe_entry(const Patch *patch, const Entry *entry, Text *out, Notes *notes)
{
    Arena *arena = patch->arena;
    const Cause *cause = &entry->fix.cause;
    size_t number = (size_t)(entry - patch->entries) + 1;
    add_heading(out, number, arena_printf(arena, "%s, in %s", cause->name, entry->subject));
    add_comment(out, "    seen     ", cause->evidence);
    add_comment(out, "    change   ", cause->change);
    if (cause->own_ratio)
        add_comment(out, "    gain     ",
                    arena_printf(arena, "it then takes %s times as long",
                                 format_ratio(*cause->own_ratio).text));
    add_comment(out, "    trades   ", entry->fix.trade);
    Strings warnings = warnings_of(patch, entry);
    for (size_t i = 0; i < warnings.count; i++) {
        add_comment(out, "    NOTE     ", warnings.items[i]);
        notes_add(notes, arena, NOTE_WARNING, "patch-by-hand", "Change %zu, %s in %s: %s", number,
                  cause->name, entry->subject, warnings.items[i]);
    }
    Strings lines = text_lines(entry->left_out && entry->diff ? entry->diff : "", arena);
    for (size_t i = 0; i < lines.count; i++) {
        text_add(out, "    | ");
        text_append(out, lines.items[i], strcspn(lines.items[i], "\r\n"));
        text_add(out, "\n");
    }
}

/* In a repository's src/, git takes src/k.cl to be given from the top, unless it is told -p1. */
static bool misleads_git(const EditedFiles *files, const char *root, Arena *arena)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *name = path_below(files->items[i].path, root);
        if (strstr(arena_printf(arena, "%s/", root),
                   arena_printf(arena, "/%.*s/", (int)strcspn(name, "/"), name)))
            return true;
    }
    return false;
}

static const char *apply_command(const Patch *patch, const char *path, const char *root)
{
    Arena *arena = patch->arena;
    const char *here = path_real(".", arena);
    Text command = {0};
    text_add(&command, "git ");
    if (!same_string(root, here)) {
        text_add(&command, "-C ");
        text_add_shell_word(&command, root);
        text_add(&command, " ");
        path = path_join(here ? here : ".", path, arena);
    }
    text_add(&command, misleads_git(&patch->edited.files, root, arena) ? "apply -p1 " : "apply ");
    text_add(&command, *path == '-' ? "./" : "");
    text_add_shell_word(&command, path);
    return text_finish(&command, arena);
}

static const char *summary_of(const Patch *patch, const char *path, const char *root)
{
    Arena *arena = patch->arena;
    size_t edits = 0, by_hand = patch->advice.count, total = patch->entry_count + by_hand;
    for (const Entry *entry = patch->entries; entry < patch->entries + patch->entry_count;
         entry++) {
        edits += is_in_diff(entry);
        by_hand += !is_in_diff(entry) || entry->fix.in_words;
    }
    Label changes = label_printf("%zu change%s", total, total == 1 ? "" : "s");
    if (!edits)
        return arena_printf(arena, "%s in words, and no diff to apply.", changes.text);
    Strings names = {0};
    for (size_t i = 0; i < patch->edited.files.count; i++)
        strings_add(&names, arena, path_below(patch->edited.files.items[i].path, root));
    return arena_printf(arena, "%s%s. It edits %s. Apply it with: %s", changes.text,
                        by_hand ? label_printf(", of which %zu need%s work by hand", by_hand,
                                               by_hand == 1 ? "s" : "")
                                      .text
                                : "",
                        strings_join(&names, ", ", arena), apply_command(patch, path, root));
}

Status patch_write(const Patch *patch, const char *path, Notes *notes, Error *error)
{
    Arena *arena = patch->arena;
    if (!patch->entry_count && !patch->advice.count) {
        notes_add(notes, arena, NOTE_REMARK, "patch",
                  "Nothing to patch: no verified change made the slower side faster, so %s was "
                  "not written.",
                  path);
        return STATUS_OK;
    }
    const char *root = files_root(&patch->edited.files, arena);
    const char *summary = summary_of(patch, path, root);
    notes_add(notes, arena, NOTE_REMARK, "patch", "Wrote %s, with %s", path, summary);
    Text words = {0}, out = {0};
    add_comment(&words, "",
                "Each was verified on the inputs of this run, and timed, on top of the earlier "
                "changes to the same code. Other inputs, other devices and other programs that use "
                "these files were not tried.");
    for (size_t i = 0; i < patch->remarks.count; i++)
        add_comment(&words, "", patch->remarks.items[i]);
    for (size_t i = 0; i < patch->entry_count; i++)
        describe_entry(patch, &patch->entries[i], &words, notes);
    for (size_t i = 0; i < patch->advice.count; i++)
        add_heading(&words, patch->entry_count + i + 1, patch->advice.items[i]);

    /* Behind a #, no text of the user's can be taken for a part of the diff. */
    text_add(&out, SIGNATURE);
    text_add_printable(&out, summary);
    text_add(&out, "\n");
    Strings lines = text_lines(text_finish(&words, arena), arena);
    for (size_t i = 0; i < lines.count; i++)
        text_printf(&out, "#%s%s", *lines.items[i] == '\n' ? "" : " ", lines.items[i]);
    text_add(&out, "\n");
    Status status = files_diff(&patch->edited.files, root, arena, &out, error);
    if (status == STATUS_OK)
        status = file_write(path, out.bytes, out.length, error);
    text_release(&out);
    return status;
}
