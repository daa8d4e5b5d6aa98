#include "explain/change.h"

#include "source/files.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 64 };

void change_differs(Change *change, const char *own_fact, const char *other_fact)
{
    change->own_fact = arena_string(change->arena, own_fact);
    change->other_fact = arena_string(change->arena, other_fact);
}

void change_point_at(Change *change, size_t word)
{
    const char *line = code_line(change->code, word, change->arena);
    if (change->lines.count < MOST_LINES && !strings_contain(&change->lines, line))
        strings_add(&change->lines, change->arena, line);
}

static Step *changed_step(Change *change, size_t index)
{
    if (!change->kernels.count) {
        change->side = side_copy(&change->own->side, change->arena);
        change->side.name = "the changed copy";
        change->kernels = every_kernel(&change->side, change->arena);
    }
    return change->kernels.items[index];
}

KernelCall *change_call(Change *change, size_t index)
{
    KernelCall *call = &changed_step(change, index)->call;
    call->arguments =
        arena_copy(change->arena, call->arguments, call->argument_count * sizeof(Argument));
    return call;
}

static size_t first_launch_of(const SideCode *side, const Source *source)
{
    size_t index = 0;
    while (side->kernels.items[index]->source != source)
        index++;
    return index;
}

static Source *changed_source(Change *change)
{
    return changed_step(change, first_launch_of(change->own, change->code->source))->source;
}

void change_flags(Change *change, const char *without, const Strings *added)
{
    Source *source = changed_source(change);
    source->flags = flags_without(&source->flags, without, change->arena);
    for (size_t i = 0; i < added->count; i++)
        strings_add(&source->flags, change->arena, added->items[i]);
}

static void add_edit(Change *change, TokenPlace place, const char *text)
{
    *ARENA_PUSH(change->arena, change->edits, change->edit_count) =
        (Edit){place, arena_string(change->arena, text)};
}

void change_replace(Change *change, size_t word, size_t count, const char *text)
{
    TokenPlace place = change->code->parsed.places[word];
    place.length = 0;
    for (const TokenPlace *next = &change->code->parsed.places[word]; count--; next++)
        if (next->file == place.file && next->offset >= place.offset)
            place.length = next->offset + next->length - place.offset;
    add_edit(change, place, text);
    change_point_at(change, word);
}

void change_insert(Change *change, size_t word, const char *text)
{
    change_replace(change, word, 0, text);
}

void change_prefix(Change *change, const char *text)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    bool marked = starts_with(change->code->parsed.files->text, BYTE_ORDER_MARK);
    add_edit(change, (TokenPlace){.length = marked ? strlen(BYTE_ORDER_MARK) : 0}, text);
}

void change_shadow(Change *change, const Declaration *kernel, Span parameter, const char *type,
                   const char *value)
{
    size_t at = code_index(change->code, parameter) + parameter.count - 1;
    const char *name = change->code->words.items[at];
    const char *renamed = arena_printf(change->arena, "%s_given", name);
    TokenPlace after_brace =
        change->code->parsed.places[code_index(change->code, kernel->body) - 1];
    after_brace.offset += after_brace.length;
    after_brace.length = 0;
    change_replace(change, at, 1, renamed);
    add_edit(change, after_brace,
             arena_printf(change->arena, " %s %s = %s;", type, name, value ? value : renamed));
}

bool change_launches(const Change *change, size_t index, const Declaration *kernel)
{
    const Declaration *launched = side_kernel(change->own, index);
    return launched && launched->text.items == kernel->text.items;
}

static int by_place(const void *a, const void *b)
{
    const Edit *x = a, *y = b;
    if (x->place.file != y->place.file)
        return x->place.file < y->place.file ? -1 : 1;
    if (x->place.offset != y->place.offset)
        return x->place.offset < y->place.offset ? -1 : 1;
    return x->place.length != y->place.length ? (x->place.length < y->place.length ? -1 : 1)
                                              : strcmp(x->text, y->text);
}

/* Applies the sorted edits. It skips one that overlaps an earlier edit, and one that repeats it, as
 * happens in a header that is included twice. */
static SourceFile edited_file(const Change *change, size_t index)
{
    const SourceFile *file = &change->code->parsed.files[index];
    Text text = {0};
    size_t done = 0;
    for (const Edit *edit = change->edits; edit < change->edits + change->edit_count; edit++) {
        if (edit->place.file != index || edit->place.offset < done ||
            (edit > change->edits && by_place(edit - 1, edit) == 0))
            continue;
        text_append(&text, file->text + done, edit->place.offset - done);
        text_add(&text, edit->text);
        done = edit->place.offset + edit->place.length;
    }
    text_append(&text, file->text + done, file->size - done);
    size_t size = text.length;
    return (SourceFile){file->path, text_finish(&text, change->arena), size};
}

/* The changed source holds every file that was read, and then any others that it held before. */
static Status apply_edits(Change *change, Error *error)
{
    Arena *arena = change->arena;
    const Parsed *parsed = &change->code->parsed;
    Source *source = changed_source(change), before = *source, on_disk;
    SourceFile *files =
        arena_allocate(arena, parsed->file_count + before.file_count, sizeof *files);
    qsort(change->edits, change->edit_count, sizeof *change->edits, by_place);
    source->files = files;
    for (source->file_count = 0; source->file_count < parsed->file_count; source->file_count++)
        files[source->file_count] = edited_file(change, source->file_count);
    for (size_t i = 0; i < before.file_count; i++)
        if (!source_held_file(source, before.files[i].path))
            files[source->file_count++] = before.files[i];
    TRY(source_on_disk(source, arena, &on_disk, error));
    for (size_t i = 0; i < parsed->file_count; i++)
        if (!same_string(files[i].text, parsed->files[i].text))
            strings_add(&change->files, arena, on_disk.files[i].path);
    return STATUS_OK;
}

/* The source of the other side's step of the same name; or else its first source. */
static const Code *counterpart(const Change *change)
{
    const SideCode *other = change->other;
    const char *name =
        change->own->kernels.items[first_launch_of(change->own, change->code->source)]->name;
    for (size_t i = 0; i < other->kernels.count; i++)
        if (same_string(other->kernels.items[i]->name, name))
            return side_code_of(other, i);
    return other->sources;
}

void change_propose(Change *change, Proposal *proposal)
{
    for (size_t i = 0; i < change->own->source_count; i++) {
        change->code = &change->own->sources[i];
        change->other_code = counterpart(change);
        change->edits = NULL;
        change->edit_count = 0;
        proposal(change);
        Error error;
        if (change->edit_count && !change->own->absent &&
            apply_edits(change, &error) != STATUS_OK) {
            change->action = NULL;
            change->obstacle = arena_string(change->arena, error.message);
            return;
        }
    }
}
