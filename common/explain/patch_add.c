/* Takes each fix into the patch, or finds why it can only be given in words. */
#include "explain/patch_contents.h"

#include "base/files.h"
#include "explain/patch_lines.h"
#include "explain/patch_reach.h"
#include "source/files.h"

#include <string.h>
#include <unistd.h>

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
    return held ? held->text : file_text(path, LARGEST_PATCHED, arena);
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
    if (same_string(file_text(text->path, LARGEST_PATCHED, arena), text->original)) {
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

static bool is_among(const char *path, const RecordedFiles *files, Arena *arena)
{
    const char *text = file_text(path, LARGEST_PATCHED, arena);
    for (const RecordedFile *file = files->items; file < files->items + files->count; file++)
        if (same_file(file->path, path) ||
            (file->text && access(file->path, F_OK) != 0 && strstr(file->text, text)))
            return true;
    return false;
}

/* Sets what the entry's edits reach in these files, other than its own kernel. */
static void find_reach(const PatchSubject *subject, const EditedFiles *files, PatchEntry *entry,
                       Arena *arena)
{
    bool is_cuda = entry->fix.after.target.api == API_CUDA;
    for (const EditedFile *file = files->items; file < files->items + files->count; file++) {
        const char *includer =
            is_cuda || file->has_strings || same_string(strrchr(file->path, '.'), ".cl")
                ? NULL
                : host_includer(file->path, subject->folder, arena);
        if (includer)
            entry->for_host = arena_printf(arena, "%s includes %s too", path_name(includer),
                                           path_name(file->path));
        entry->inexact = file->is_inexact ? file->path : entry->inexact;
        entry->shared = is_among(file->path, &subject->others, arena) ? file->path : entry->shared;
    }
}

const char *patch_add(Patch *patch, const PatchSubject *subject, const Fix *fix)
{
    Arena *arena = patch->arena;
    PatchEntry entry = {
        .subject = arena_string(arena, subject->name), .fix = *fix, .doubt = subject->doubt};
    Strings originals = {0};
    EditedFiles texts = texts_changed(subject, fix, arena, &originals), alone = {0};
    Edited edited = edited_copy(&patch->edited, arena);
    Error error;
    HostUse use = texts.count ? fix_host_use(fix, arena) : (HostUse){0};
    if (texts.count)
        entry.left_out =
            use.refusal ? use.refusal : fix_misfit(fix, subject->cases, subject->case_count, arena);
    if (texts.count && subject->rival)
        entry.left_out = arena_printf(
            arena, "the program may be built from %s instead (name the right file with --source)",
            subject->rival);
    for (size_t i = 0; i < texts.count && !entry.left_out; i++)
        if (add_text(patch, subject, &texts.items[i], originals.items[i], &edited, &alone,
                     &error) != STATUS_OK)
            entry.left_out = arena_string(arena, error.message);
    if (entry.left_out) {
        alone = texts;
    } else {
        patch->edited = edited;
        entry.for_host =
            use.name ? arena_printf(arena, "The host code uses %s too", use.name) : NULL;
        find_reach(subject, &alone, &entry, arena);
    }
    Text diff = {0};
    files_diff(&alone, files_root(&alone, arena), arena, &diff, &error);
    entry.diff = diff.length ? text_finish(&diff, arena) : NULL;
    *ARENA_PUSH(arena, patch->entries, patch->entry_count) = entry;
    return entry.diff;
}
