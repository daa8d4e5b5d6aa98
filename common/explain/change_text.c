/* The edits that a proposal makes to a source's text. A patch is made from them, so each keeps to
 * the file's own layout. */
#include "explain/change.h"

#include "source/files.h"

#include <stdlib.h>
#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static void add_edit(Change *change, TokenPlace place, const char *text)
{
    *ARENA_PUSH(change->arena, change->edits, change->edit_count) = (Edit){place, text};
}

void change_replace(Change *change, size_t word, size_t count, const char *format, ...)
{
    TokenPlace place = change->code->parsed.places[word];
    place.length = 0;
    for (const TokenPlace *next = &change->code->parsed.places[word];
         count-- && next < change->code->parsed.places + change->code->words.count; next++)
        if (next->file == place.file && next->offset >= place.offset)
            place.length = next->offset + next->length - place.offset;
    va_list arguments;
    va_start(arguments, format);
    add_edit(change, place, arena_vprintf(change->arena, format, arguments));
    va_end(arguments);
    change_point_at(change, word);
}

static const char *line_end_in(const Change *change, size_t word)
{
    const Parsed *parsed = &change->code->parsed;
    const char *text = parsed->files[parsed->places[word].file].text, *end = strchr(text, '\n');
    return end && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}

/* The blanks before the word; or NULL if it is not the first of its line. */
static const char *indent_of(const Change *change, size_t word)
{
    TokenPlace place = change->code->parsed.places[word];
    const char *text = change->code->parsed.files[place.file].text;
    size_t start = place.offset;
    while (start && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    return start && text[start - 1] != '\n'
               ? NULL
               : arena_copy(change->arena, text + start, place.offset - start);
}

const char *change_break_like(const Change *change, size_t word)
{
    const char *indent = indent_of(change, word);
    return indent ? arena_printf(change->arena, "%s%s", line_end_in(change, word), indent) : " ";
}

static void add_after(Change *change, size_t word, const char *text)
{
    TokenPlace place = change->code->parsed.places[word];
    add_edit(change, (TokenPlace){place.file, .offset = place.offset + place.length}, text);
}

void change_directive(Change *change, size_t word, const char *text)
{
    const char *end = line_end_in(change, word), *indent = indent_of(change, word);
    change_replace(change, word, 0, "%s%s%s%s", indent ? "" : end, text, end, indent ? indent : "");
}

void change_define(Change *change, size_t word, const char *text)
{
    TokenPlace place = change->code->parsed.places[word];
    const char *file = change->code->parsed.files[place.file].text,
               *indent = indent_of(change, word);
    if (!indent) {
        change_directive(change, word, text);
        return;
    }
    size_t start = place.offset - strlen(indent);
    while (start) {
        const char *above = memrchr(file, '\n', start - 1);
        above = above ? above + 1 : file;
        if (!starts_with(above + strspn(above, " \t"), "//"))
            break;
        start = (size_t)(above - file);
    }
    const char *end = line_end_in(change, word);
    add_edit(change, (TokenPlace){place.file, .offset = start},
             arena_printf(change->arena, "%s%s%s", text, end, end));
}

/* A comment that opens the file stays first. */
void change_preamble(Change *change, const char *lines)
{
    const SourceFile *file = change->code->parsed.files;
    const char *start =
        file->text + (starts_with(file->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    const char *end = strstr(start, "\r\n") ? "\r\n" : "\n", *line = start;
    while (starts_with(line, "//") && strchr(line, '\n'))
        line = strchr(line, '\n') + 1;
    const char *close = starts_with(line, "/*") ? strstr(line, "*/") : NULL;
    if (close && starts_with(close + strlen("*/"), end))
        line = close + strlen("*/") + strlen(end);
    Strings each = words_of(lines, "\n", change->arena);
    add_edit(change, (TokenPlace){.offset = (size_t)(line - file->text)},
             arena_printf(change->arena, "%s%s", strings_join(&each, end, change->arena), end));
}

void change_close_block(Change *change, size_t head, size_t open, size_t last)
{
    const char *step = indent_of(change, head);
    const TokenPlace *places = change->code->parsed.places;
    for (size_t word = open + 1; step && word <= last; word++)
        if (indent_of(change, word) && *change->code->words.items[word] != '#')
            add_edit(change,
                     (TokenPlace){places[word].file,
                                  .offset = places[word].offset - strlen(indent_of(change, word))},
                     step);
    TokenPlace brace = places[last + 1];
    const char *own_line = step ? indent_of(change, last + 1) : NULL;
    if (own_line)
        add_edit(change, (TokenPlace){brace.file, .offset = brace.offset - strlen(own_line)},
                 arena_printf(change->arena, "%s}%s", step, line_end_in(change, head)));
    else
        add_after(change, last, " }");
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

void change_redeclare(Change *change, const Written *parameter, const char *declaration)
{
    size_t first = code_index(change->code, parameter->kernel->body);
    change_replace(change, parameter->name, 1, "%s_given", parameter->declared->name);
    add_after(change, first - 1,
              arena_printf(change->arena, "%s%s;", change_break_like(change, first), declaration));
}

void change_shadow(Change *change, const Written *parameter, const char *type, const char *value)
{
    const char *name = parameter->declared->name;
    change_redeclare(change, parameter,
                     arena_printf(change->arena, "%s %s = %s%s", type, name, value ? value : name,
                                  value ? "" : "_given"));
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
Status change_apply_edits(Change *change, Error *error)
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
