#include "explain/code.h"

#include "base/phrase.h"

#include <stdlib.h>
#include <string.h>

static const char ATTRIBUTES[] = "__attribute__ __launch_bounds__ __cluster_dims__ __maxnreg__ "
                                 "__declspec __align__ alignas decltype";

/* What stands at a file's top level: from `first` up to `end` of the code, or of the macros. */
typedef struct {
    const Words *words;
    size_t first, end;
    size_t open, body; /* a function's two opening brackets, or 0 */
    bool reached;
} Declaration;

typedef struct {
    const char *name;
    size_t declaration;
} Name;

typedef struct {
    Arena *arena;
    Declaration *declarations;
    Name *names;
    size_t *waiting; /* declarations that are reached, and not yet read */
    size_t declaration_count, name_count, waiting_count;
} Index;

size_t span_find_any(Span span, const char *words)
{
    size_t at = 0;
    while (at < span.count && !token_among(span.items[at], words))
        at++;
    return at;
}

static void add_name(Index *index, const char *name)
{
    if (is_identifier(name))
        *ARENA_PUSH(index->arena, index->names, index->name_count) =
            (Name){name, index->declaration_count};
}

static void declare(Index *index, Declaration declaration)
{
    *ARENA_PUSH(index->arena, index->declarations, index->declaration_count) = declaration;
}

/* Gives the end of the declaration that begins at `first`. */
static size_t read_declaration(Index *index, const Words *words, size_t first)
{
    Span all = words_span(words);
    Declaration found = {words, first, .end = first};
    size_t open = 0;
    for (bool ended = false; !ended && found.end < all.count; found.end++) {
        size_t at = found.end;
        const char *word = all.items[at], *before = at > first ? all.items[at - 1] : "";
        if (!open && token_among(word, "; , = [ { :"))
            add_name(index, before);
        if (*word == '(' && !open && is_identifier(before) && !token_among(before, ATTRIBUTES))
            open = at;
        if (*word == '{' && open) {
            add_name(index, all.items[open - 1]);
            found.open = open;
            found.body = at;
        }
        if (token_among(word, "( [ {") || (*word == '<' && same_string(before, "template")))
            found.end = span_close(all, at);
        ended = found.body || *word == ';' || *word == '#';
    }
    if (found.end <= all.count)
        declare(index, found);
    else /* its brackets do not close */
        declare(index, (Declaration){words, first, .end = first});
    return found.end;
}

static void index_code(Index *index, const Words *words)
{
    Span all = words_span(words);
    for (size_t at = 0; at < all.count;) {
        Span start = span_part(all, at, at + 8);
        size_t brace = span_find_any(start, "{ ;");
        if (span_is(start, 0, "}"))
            at++;
        else if (span_is(start, brace, "{") &&
                 (span_is(start, 0, "namespace") || *span_at(start, brace - 1) == '"'))
            at += brace + 1;
        else
            at = read_declaration(index, words, at);
    }
}

static void index_macros(Index *index, const Words *macros)
{
    for (size_t first = 0, end; first < macros->count; first = end) {
        end = first + 1 +
              span_find(span_part(words_span(macros), first + 1, macros->count), "#define");
        add_name(index, macros->items[first + 1]);
        declare(index, (Declaration){macros, first, .end = end});
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Name *)a)->name, ((const Name *)b)->name);
}

static void reach(Index *index, const char *word)
{
    Name key = {.name = word};
    const Name *name = bsearch(&key, index->names, index->name_count, sizeof key, by_name);
    while (name && name > index->names && same_string(name[-1].name, word))
        name--;
    for (; name && name < index->names + index->name_count && !by_name(name, &key); name++) {
        if (!index->declarations[name->declaration].reached)
            *ARENA_PUSH(index->arena, index->waiting, index->waiting_count) = name->declaration;
        index->declarations[name->declaration].reached = true;
    }
}

static Label bare_name(const char *kernel)
{
    size_t end = strcspn(kernel, "< "), start = end;
    while (start && kernel[start - 1] != ':')
        start--;
    return label_printf("%.*s", (int)(end - start), kernel + start);
}

static void reach_from(Index *index, const Strings *kernels)
{
    qsort(index->names, index->name_count, sizeof *index->names, by_name);
    for (size_t i = 0; i < kernels->count; i++)
        reach(index, bare_name(kernels->items[i]).text);
    for (size_t i = 0; i < index->waiting_count; i++) {
        const Declaration *next = &index->declarations[index->waiting[i]];
        for (size_t at = next->first; at < next->end; at++)
            reach(index, next->words->items[at]);
    }
}

/* A pragma outside any function holds for all of them. */
static bool is_kept(const Declaration *declaration)
{
    return declaration->reached ||
           starts_with(declaration->words->items[declaration->first], "#pragma");
}

static void note_function(Code *code, const Declaration *from, const char *const *words,
                          Arena *arena)
{
    Span all = {words, from->end - from->first};
    size_t open = from->open - from->first, body = from->body - from->first;
    Span head = span_part(all, 0, open - 1);
    *ARENA_PUSH(arena, code->functions, code->function_count) =
        (Function){all.items[open - 1],
                   {words, head.count},
                   span_part(all, open + 1, span_close(all, open)),
                   {words + body + 1, all.count - body - 2},
                   span_has(head, "__global__ __kernel kernel")};
}

Status code_read(const Source *source, Api api, const Strings *kernels, Arena *arena, Code *code,
                 Error *error)
{
    *code = (Code){0};
    TRY(lexer_read(source, api, arena, &code->lexed, error));
    Index index = {.arena = arena};
    Words kept = {0};
    index_code(&index, &code->lexed.code);
    index_macros(&index, &code->lexed.macros);
    if (!index.name_count)
        return STATUS_OK;
    reach_from(&index, kernels);
    const Declaration *all = index.declarations, *end = all + index.declaration_count;
    for (const Declaration *each = all; each < end; each++)
        for (size_t at = each->first; at < each->end && is_kept(each); at++)
            words_add(&kept, arena, each->words->items[at], each->words->places[at]);
    code->words = words_span(&kept);
    code->places = kept.places;
    for (size_t at = 0; all < end && kept.items; all++) {
        if (all->reached && all->body)
            note_function(code, all, kept.items + at, arena);
        at += is_kept(all) ? all->end - all->first : 0;
    }
    return STATUS_OK;
}

const Function *code_kernel(const Code *code, const char *kernel)
{
    Label name = bare_name(kernel);
    for (size_t i = 0; i < code->function_count; i++)
        if (code->functions[i].is_kernel && same_string(code->functions[i].name, name.text))
            return &code->functions[i];
    return NULL;
}

const Function *code_function_at(const Code *code, size_t word)
{
    for (size_t i = 0; i < code->function_count; i++) {
        const Function *function = &code->functions[i];
        if (word >= code_index(code, function->head) &&
            word <= code_index(code, function->body) + function->body.count)
            return function;
    }
    return NULL;
}

Span function_parameter(const Function *function, size_t index)
{
    Span list = function->parameters, item = span_take_item(&list);
    for (; index; index--)
        item = span_take_item(&list);
    return item;
}

size_t parameter_name(Span parameter)
{
    return span_find_any(parameter, "[ =") - 1;
}
