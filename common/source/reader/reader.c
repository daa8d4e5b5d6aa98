/* Joins clang's declarations to the tokens that they were written with. */
#include "source/reader/reader.h"

#include "source/includes.h"

#include <string.h>

typedef struct {
    const Unit *unit;
    Arena *arena;
    Lexed lexed;
    Parsed *parsed;
    Span code;          /* the tokens before the macros' */
    size_t *macro_ends; /* in the tokens */
    size_t macro_count;
    size_t placed; /* where the last declaration ended */
} Reader;

/* The first token of the code that is at the location or after it. */
static size_t token_at(const Reader *reader, CXSourceLocation location)
{
    Position wanted = position_of(location);
    size_t file = lexed_file(&reader->lexed, wanted.file), low = 0, high = reader->code.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        TokenPlace place = reader->lexed.code.places[middle];
        if (place.file < file || (place.file == file && place.offset < wanted.offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* clang leaves out the macros before a declaration that stand for nothing, as __device__ does. */
static size_t first_token(const Reader *reader, size_t first)
{
    const TokenPlace *places = reader->lexed.code.places;
    while (first > 0 && first != reader->placed && places[first - 1].file == places[first].file &&
           !strchr(";{}#", *reader->code.items[first - 1]))
        first--;
    return first;
}

/* `*end` comes after the function's declarator, and moves past its body. False for a prototype. */
static bool place_function(const Reader *reader, Declaration *function, size_t first, size_t name,
                           size_t *end)
{
    Span code = reader->code;
    size_t body = *end;
    if (span_is(code, body, ":")) /* a constructor's initialisers */
        body += span_find(span_part(code, body, code.count), "{");
    if (!span_is(code, body, "{")) /* it may be all in a macro, whose call ends here */
        return function->kind == DECLARES_KERNEL &&
               span_find(span_part(code, first, *end), "void") == *end - first &&
               (!span_is(code, name, without_namespaces(function->name)) ||
                !span_is(code, name + 1, "("));
    size_t open = name + span_find(span_part(code, name, body), "(");
    if (span_is(code, span_close(code, open) + 1, "(")) /* as in NAME(x)(float *y) */
        open = span_close(code, open) + 1;
    *end = span_close(code, body) + 1;
    function->head = (Span){code.items + first, name - first};
    function->parameters = span_part(code, open + 1, open < body ? span_close(code, open) : 0);
    function->body = (Span){code.items + body + 1, *end - body - 2};
    return true;
}

static void place_declaration(Reader *reader, Declaration declaration, CXCursor cursor)
{
    if (declaration.kind == DECLARES_INSTANCE)
        cursor = clang_getNullCursor();
    CXSourceRange extent = clang_getCursorExtent(cursor);
    size_t first = token_at(reader, clang_getRangeStart(extent));
    size_t name = token_at(reader, clang_getCursorLocation(cursor));
    size_t end = token_at(reader, clang_getRangeEnd(extent));
    if (first < end && first <= name) {
        first = first_token(reader, first);
        if (declaration.kind <= DECLARES_FUNCTION &&
            !place_function(reader, &declaration, first, name, &end))
            return;
        declaration.text = span_part(reader->code, first, end);
        reader->placed = end;
    }
    *ARENA_PUSH(reader->arena, reader->parsed->declarations, reader->parsed->declaration_count) =
        declaration;
}

/* An instance has its template's tokens, unless a specialisation may stand in for them. */
static void place_instance(Parsed *parsed, Declaration *instance)
{
    Label name = label_printf("%.*s", (int)strcspn(instance->name, "< \t"), instance->name);
    Declaration own = *instance;
    size_t found = 0;
    for (const Declaration *each = parsed->declarations; each < instance; each++)
        if (each->kind != DECLARES_INSTANCE && same_string(each->name, name.text))
            *instance = found++ ? own : *each;
    instance->kind = own.kind;
    instance->name = own.name;
    instance->signature = own.signature;
}

static void add_pragmas(Reader *reader)
{
    Parsed *parsed = reader->parsed;
    bool *is_inside = arena_allocate(reader->arena, reader->code.count, sizeof *is_inside);
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        Span text = parsed->declarations[i].text;
        if (text.count)
            memset(is_inside + (text.items - reader->code.items), true, text.count);
    }
    for (size_t i = 0; i < reader->code.count; i++)
        if (!is_inside[i] && starts_with(reader->code.items[i], "#pragma"))
            *ARENA_PUSH(reader->arena, parsed->declarations, parsed->declaration_count) =
                (Declaration){DECLARES_PRAGMA, "", .text = span_part(reader->code, i, i + 1)};
}

/* Appends the tokens of each #define that was obeyed to those of the code. */
static enum CXChildVisitResult add_macro_tokens(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Reader *reader = data;
    Lexed *lexed = &reader->lexed;
    Position name = position_of(clang_getCursorLocation(cursor));
    size_t file = lexed_file(lexed, name.file);
    (void)parent;
    if (cursor.kind != CXCursor_MacroDefinition ||
        (file == NO_FILE && name.file != clang_getFile(reader->unit->clang, FLAGS_HEADER)))
        return CXChildVisit_Continue;
    for (size_t i = 0; i < lexed->directive_count; i++) {
        const Tokens *line = &lexed->directives[i];
        if (line->count < 2 || line->places[1].offset != name.offset ||
            line->places[1].file != file)
            continue;
        for (size_t j = 1; j < line->count; j++)
            tokens_add(&lexed->code, line->items[j], line->places[j], reader->arena);
        *ARENA_PUSH(reader->arena, reader->macro_ends, reader->macro_count) = lexed->code.count;
    }
    return CXChildVisit_Continue;
}

/* Whether a macro names it, other than as the macro's own parameter. */
static bool macros_name(const Lexed *lexed, const char *name)
{
    for (size_t i = 0; i < lexed->directive_count; i++) {
        Span words = tokens_span(&lexed->directives[i]);
        if (!span_is(words, 0, "define"))
            continue;
        Declaration macro =
            macro_of(span_part(words, 1, words.count), lexed->directives[i].places + 1);
        bool is_own = span_find(macro.parameters, name) < macro.parameters.count;
        for (size_t at = 0; !is_own && at < macro.body.count; at++)
            if (span_names_variable(macro.body, at, name))
                return true;
    }
    return false;
}

static void find_unread(const Lexed *lexed, Declaration *function)
{
    Span body = function->body;
    for (size_t i = 0; body.items && !lexed->has_repeats && i < function->signature.count; i++) {
        Parameter *buffer = &function->signature.items[i];
        buffer->never_read =
            buffer->kind == TAKES_POINTER && buffer->name &&
            span_find(function->parameters, buffer->name) < function->parameters.count &&
            !macros_name(lexed, buffer->name);
        for (size_t at = 0; at < body.count && buffer->never_read; at++)
            buffer->never_read =
                !span_names_variable(body, at, buffer->name) || !span_buffer_use(body, at).reads;
    }
}

static void assemble(Reader *reader)
{
    const Unit *unit = reader->unit;
    Parsed *parsed = reader->parsed;
    size_t first = reader->lexed.code.count;
    clang_visitChildren(clang_getTranslationUnitCursor(unit->clang), add_macro_tokens, reader);
    parsed->tokens = tokens_span(&reader->lexed.code);
    parsed->places = reader->lexed.code.places;
    reader->code = span_part(parsed->tokens, 0, first);
    for (size_t i = 0; i < unit->count; i++)
        place_declaration(reader, unit->declarations[i], unit->cursors[i]);
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        if (parsed->declarations[i].kind == DECLARES_INSTANCE)
            place_instance(parsed, &parsed->declarations[i]);
        find_unread(&reader->lexed, &parsed->declarations[i]);
    }
    add_pragmas(reader);
    for (size_t i = 0; i < reader->macro_count; first = reader->macro_ends[i++])
        *ARENA_PUSH(reader->arena, parsed->declarations, parsed->declaration_count) = macro_of(
            span_part(parsed->tokens, first, reader->macro_ends[i]), parsed->places + first);
}

/* The files that were read, and every other place that an #include could have taken them from. */
static Strings find_inputs(const Build *build, const Parsed *parsed)
{
    Strings inputs = {0}, missing = {0};
    for (size_t i = 0; i < parsed->file_count; i++)
        strings_add(&inputs, build->arena, parsed->files[i].path);
    includes_follow(&inputs, &build->folders, &missing, build->arena);
    for (size_t i = 0; i < missing.count; i++)
        strings_add(&inputs, build->arena, missing.items[i]);
    return inputs;
}

static Status read_build(Build *build, Parsed *parsed, Error *error)
{
    Unit unit;
    if (!unit_open(build, "", build->arena, &unit))
        return FAIL(error, STATUS_FAILED, "libclang cannot read %s with its flags",
                    build->text.path);
    Reader reader = {&unit, build->arena, unit_lex(&unit, parsed), .parsed = parsed};
    bool fits = reader.lexed.code.count <= MOST_TOKENS;
    if (fits)
        assemble(&reader);
    clang_disposeTranslationUnit(unit.clang);
    if (!fits)
        return FAIL(error, STATUS_USAGE, "%s is too large to read: the limit is %d tokens",
                    build->text.path, MOST_TOKENS);
    doubt_device_macros(&unit, &reader.lexed, parsed);
    parsed->inputs = find_inputs(build, parsed);
    return STATUS_OK;
}

Status reader_read(const Source *source, Api api, SourceFile text, Arena *arena, Parsed *parsed,
                   Error *error)
{
    Build build = build_describe(source, api, text, arena);
    build.index = clang_createIndex(false, false);
    *parsed = (Parsed){0};
    Status status = read_build(&build, parsed, error);
    clang_disposeIndex(build.index);
    return status;
}
