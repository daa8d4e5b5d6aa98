#include "explain/change.h"

#include "source/files.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 64 };

static const Experiment FIXED[] = {
    {"launch geometry", PART_GEOMETRY, .propose = propose_launch},
    {"group shape", PART_GEOMETRY, .propose = propose_group},
    {CAUSE_PRECISION, PART_CODE, .propose = propose_precision},
    {"double arithmetic", PART_CODE, .propose = propose_single},
    {"division and roots", PART_MATH, .propose = propose_division},
    {"subnormals", PART_MATH, .propose = propose_subnormals},
    {"contraction", PART_MATH, .propose = propose_contraction},
    {"fast functions", PART_MATH, .propose = propose_fast_functions},
    {"fast math", PART_MATH, .propose = propose_fast_math},
    {"64-bit indices", PART_CODE, .propose = propose_narrow},
    {"restrict and read-only loads", PART_CODE, .propose = propose_restrict},
    {"constant memory", PART_CODE, .propose = propose_constant_memory},
    {"dynamic local memory", PART_CODE, .propose = propose_static_local},
    {"compare-and-swap loop", PART_CODE, .propose = propose_atomic},
    {"shuffles", PART_CODE, .propose = propose_shuffles},
    {"register limit", PART_CODE, .propose = propose_registers},
    {"unrolling", PART_CODE, .propose = propose_unrolling},
    {"compile-time constants", PART_CODE, .propose = propose_constants},
    {"global offset", PART_CODE, .propose = propose_no_offset},
    {"unrolling by the compiler", PART_CODE, propose_forced_unrolling, .only_if_gap_remains = true},
    {"access pattern", PART_CODE, propose_access_pattern, .only_if_gap_remains = true},
};

Experiments experiments_for(const SideCode pair[2], Arena *arena)
{
    Experiments list = {0};
    for (size_t i = 0; i < COUNT_OF(FIXED); i++)
        *ARENA_PUSH(arena, list.items, list.count) = FIXED[i];
    add_flag_experiments(pair, &list, arena);
    return list;
}

void change_differs(Change *change, const char *own_fact, const char *other_fact,
                    const char *action)
{
    change->own_fact = arena_string(change->arena, own_fact);
    change->other_fact = arena_string(change->arena, other_fact);
    change->action = action ? arena_string(change->arena, action) : change->action;
}

void change_point_at(Change *change, size_t word)
{
    Label line = code_line(change->code, word);
    if (change->lines.count < MOST_LINES && !strings_contain(&change->lines, line.text))
        strings_add(&change->lines, change->arena, line.text);
}

static Step *changed_step(Change *change, size_t index)
{
    if (!change->kernels.count) {
        change->side = side_copy(&change->own->side, change->arena);
        change->side.name = "the changed copy";
        change->kernels = side_kernels(&change->side, false, change->arena);
    }
    return change->kernels.items[index];
}

KernelCall *change_call(Change *change, size_t index)
{
    KernelCall *call = &changed_step(change, index)->call;
    if (call->arguments == change->own->kernels.items[index]->call.arguments)
        call->arguments =
            arena_copy(change->arena, call->arguments, call->argument_count * sizeof(Argument));
    return call;
}

/* Of the source that is being looked at. */
static size_t first_launch(const Change *change)
{
    size_t index = 0;
    while (change->own->kernels.items[index]->source != change->code->source)
        index++;
    return index;
}

Source *change_source(Change *change)
{
    return changed_step(change, first_launch(change))->source;
}

static void add_edit(Change *change, TokenPlace place, const char *text)
{
    *ARENA_PUSH(change->arena, change->edits, change->edit_count) = (Edit){place, text};
}

void change_replace(Change *change, size_t word, size_t count, const char *format, ...)
{
    TokenPlace place = change->code->parsed.places[word];
    place.length = 0;
    for (const TokenPlace *next = &change->code->parsed.places[word]; count--; next++)
        if (next->file == place.file && next->offset >= place.offset)
            place.length = next->offset + next->length - place.offset;
    va_list arguments;
    va_start(arguments, format);
    add_edit(change, place, arena_vprintf(change->arena, format, arguments));
    va_end(arguments);
    change_point_at(change, word);
}

void change_prefix(Change *change, const char *text)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    bool marked = starts_with(change->code->parsed.files->text, BYTE_ORDER_MARK);
    add_edit(change, (TokenPlace){.length = marked ? strlen(BYTE_ORDER_MARK) : 0}, text);
}

const Written *change_parameters(const Change *change)
{
    const ReachedCode *code = change->code;
    Written *found = NULL;
    size_t count = 0;
    for (size_t k = 0; k < code->kernel_count; k++)
        for (Span list = code->kernels[k]->parameters; list.count;) {
            const Signature *signature = &code->kernels[k]->signature;
            Span tokens = span_until(span_take_item(&list), "[ =");
            for (size_t i = 0, last = tokens.count - 1; i < signature->count; i++)
                if (tokens.count > 1 && span_is(tokens, last, signature->items[i].name))
                    *ARENA_PUSH(change->arena, found, count) =
                        (Written){code->kernels[k], i, &signature->items[i],
                                  span_part(tokens, 0, last), code_index(code, tokens) + last};
        }
    ARENA_PUSH(change->arena, found, count)->kernel = NULL;
    return found;
}

bool written_takes(const Written *parameter, const Binding *binding)
{
    return binding->kernel && binding->kernel->text.items == parameter->kernel->text.items &&
           binding->position == parameter->position;
}

void change_shadow(Change *change, const Written *parameter, const char *type, const char *value)
{
    const ReachedCode *code = change->code;
    const char *name = parameter->declared->name;
    const char *renamed = arena_printf(change->arena, "%s_given", name);
    TokenPlace brace = code->parsed.places[code_index(code, parameter->kernel->body) - 1];
    change_replace(change, parameter->name, 1, "%s", renamed);
    add_edit(change, (TokenPlace){brace.file, .offset = brace.offset + brace.length},
             arena_printf(change->arena, " %s %s = %s;", type, name, value ? value : renamed));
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
    Source *source = change_source(change), before = *source, on_disk;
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
static const ReachedCode *counterpart(const Change *change)
{
    const SideCode *other = change->other;
    const char *name = change->own->kernels.items[first_launch(change)]->name;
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
