#include "explain/change.h"

#include "base/files.h"
#include "base/random.h"
#include "explain/flags.h"

#include <inttypes.h>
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
    Place place = change->code->places[word];
    const char *line = arena_printf(
        change->arena, "%s:%zu", path_name(change->code->lexed.files[place.file].path), place.line);
    if (change->lines.count < MOST_LINES && !strings_contain(&change->lines, line))
        strings_add(&change->lines, change->arena, line);
}

Step *change_launch(Change *change, size_t index)
{
    if (!change->kernels.count) {
        change->side = side_copy(&change->own->side, change->arena);
        change->side.name = "the changed copy";
        change->kernels = every_kernel(&change->side, change->arena);
    }
    return change->kernels.items[index];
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
    return change_launch(change, first_launch_of(change->own, change->source))->source;
}

void change_flags(Change *change, const char *without, const Strings *added)
{
    Source *source = changed_source(change);
    source->flags = flags_without(&source->flags, without, change->arena);
    for (size_t i = 0; added && i < added->count; i++)
        strings_add(&source->flags, change->arena, added->items[i]);
}

static void add_edit(Change *change, Place place, const char *text)
{
    *ARENA_PUSH(change->arena, change->edits, change->edit_count) =
        (Edit){place, arena_string(change->arena, text)};
}

void change_replace(Change *change, size_t word, size_t count, const char *text)
{
    Place place = change->code->places[word];
    place.length = 0;
    for (const Place *next = &change->code->places[word]; count--; next++)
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
    bool marked = starts_with(change->code->lexed.files->text, BYTE_ORDER_MARK);
    add_edit(change, (Place){.length = marked ? strlen(BYTE_ORDER_MARK) : 0}, text);
}

void change_shadow(Change *change, const Function *kernel, Span parameter, const char *type,
                   const char *value)
{
    size_t at = code_index(change->code, parameter) + parameter_name(parameter);
    const char *name = change->code->words.items[at];
    const char *renamed = arena_printf(change->arena, "%s_given", name);
    Place after_brace = change->code->places[code_index(change->code, kernel->body) - 1];
    after_brace.offset += after_brace.length;
    after_brace.length = 0;
    change_replace(change, at, 1, renamed);
    add_edit(change, after_brace,
             arena_printf(change->arena, " %s %s = %s;", type, name, value ? value : renamed));
}

bool change_launches(const Change *change, size_t index, const Function *kernel)
{
    const Step *step = change->own->kernels.items[index];
    return step->source == change->source && code_kernel(change->code, step->call.kernel) == kernel;
}

static int by_place(const void *a, const void *b)
{
    const Edit *x = a, *y = b;
    if (x->place.offset != y->place.offset)
        return x->place.offset < y->place.offset ? -1 : 1;
    return x->place.length != y->place.length ? (x->place.length < y->place.length ? -1 : 1)
                                              : strcmp(x->text, y->text);
}

/* The edits are in order. One that overlaps an earlier one is left out. */
static const char *edited_text(const Change *change, size_t file)
{
    const char *original = change->code->lexed.files[file].text;
    Text text = {0};
    size_t done = 0;
    for (const Edit *edit = change->edits; edit < change->edits + change->edit_count; edit++) {
        if (edit->place.file != file || edit->place.offset < done)
            continue;
        text_append(&text, original + done, edit->place.offset - done);
        text_add(&text, edit->text);
        done = edit->place.offset + edit->place.length;
    }
    text_add(&text, original + done);
    return text_finish(&text, change->arena);
}

/* The copies share one folder, where two headers may not have one name. */
static const char *copy_name(const Lexed *lexed, size_t file, Arena *arena)
{
    const char *name = path_name(lexed->files[file].path);
    for (size_t i = 0; i < file; i++)
        if (same_string(path_name(lexed->files[i].path), name))
            return arena_printf(arena, "%zu-%s", file, name);
    return name;
}

/* A file that is left as it is stays in the compilers' caches. */
static Status write_unless_there(const char *path, const char *text, Error *error)
{
    Text there = {0};
    bool same = file_read(path, SIZE_MAX, &there, error) == STATUS_OK &&
                same_string(text_string(&there), text);
    text_release(&there);
    return same ? STATUS_OK : file_write(path, text, strlen(text), error);
}

/* For the headers that only the compiler's own conditions include. */
static void search_original_folders(Change *change)
{
    const Lexed *lexed = &change->code->lexed;
    Strings added = {0};
    for (size_t i = 0; i < lexed->file_count; i++) {
        const char *flag =
            arena_printf(change->arena, "-I%s", path_folder(lexed->files[i].path, change->arena));
        if (!strings_contain(&added, flag))
            strings_add(&added, change->arena, flag);
    }
    change_flags(change, "", &added);
}

/* The source and its own headers, in a folder that is named after their contents. */
static Status write_copies(Change *change, Error *error)
{
    Arena *arena = change->arena;
    const Lexed *lexed = &change->code->lexed;
    bool *edited = arena_allocate(arena, lexed->file_count, sizeof *edited);
    const char **texts = arena_allocate(arena, lexed->file_count, sizeof *texts), *folder;
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < change->edit_count; i++)
        edited[change->edits[i].place.file] = true;
    for (size_t i = 0; i < lexed->include_count; i++)
        add_edit(change, lexed->includes[i].place,
                 arena_printf(arena, "\"%s\"", copy_name(lexed, lexed->includes[i].file, arena)));
    qsort(change->edits, change->edit_count, sizeof *change->edits, by_place);
    for (size_t i = 0; i < lexed->file_count; i++) {
        texts[i] = edited_text(change, i);
        hash = hash_bytes(hash, texts[i], strlen(texts[i]) + 1);
    }
    TRY(folder_for_cache("explain", arena, &folder, error));
    folder = arena_printf(arena, "%s/%016" PRIx64, folder, hash);
    TRY(folder_create(folder, error));
    for (size_t i = 0; i < lexed->file_count; i++) {
        const char *path = path_join(folder, copy_name(lexed, i, arena), arena);
        TRY(write_unless_there(path, texts[i], error));
        if (edited[i])
            strings_add(&change->files, arena, path);
        if (i == 0)
            changed_source(change)->path = path;
    }
    search_original_folders(change);
    return STATUS_OK;
}

static const SourceCode *counterpart(const Change *change)
{
    const SideCode *other = change->other;
    const char *name =
        change->own->kernels.items[first_launch_of(change->own, change->source)]->name;
    for (size_t i = 0; i < other->kernels.count; i++)
        if (same_string(other->kernels.items[i]->name, name))
            return side_code_of(other, other->kernels.items[i]->source);
    return other->sources;
}

void change_propose(Change *change, Proposal *proposal)
{
    for (size_t i = 0; i < change->own->source_count; i++) {
        Error error;
        change->source = change->own->sources[i].source;
        change->code = &change->own->sources[i].code;
        const SourceCode *other = counterpart(change);
        change->other_source = other->source;
        change->other_code = &other->code;
        change->edits = NULL;
        change->edit_count = 0;
        proposal(change);
        if (change->edit_count && !change->own->absent &&
            write_copies(change, &error) != STATUS_OK) {
            change->action = NULL;
            change->obstacle = arena_string(change->arena, error.message);
            return;
        }
    }
}
