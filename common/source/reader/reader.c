/* Joins clang's declarations to the tokens that they were written with. */
#include "source/reader/reader.h"

#include "source/includes.h"

#include <search.h>
#include <string.h>

/* The first token of the code that is at the location or after it. */
static size_t token_at(const Build *build, CXSourceLocation location)
{
    Position wanted = position_of(location);
    size_t file = build_file(build, wanted.file), low = 0, high = build->code.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        TokenPlace place = build->parsed.places[middle];
        if (place.file < file || (place.file == file && place.offset < wanted.offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* clang leaves out the macros before a declaration that stand for nothing, as __device__ does. */
static size_t first_token(const Build *build, size_t first, size_t last_end)
{
    const TokenPlace *places = build->parsed.places;
    while (first > 0 && first != last_end && places[first - 1].file == places[first].file &&
           !strchr(";{}#", *build->code.items[first - 1]))
        first--;
    return first;
}

/* `*end` comes after the function's declarator, and moves past its body. False for a prototype. */
static bool place_function(const Build *build, Declaration *function, size_t first, size_t name,
                           size_t *end)
{
    Span code = build->code;
    size_t body = *end;
    if (span_is(code, body - 1, "}")) /* clang reads the body of a constexpr or auto function */
        body = name + span_find(span_part(code, name, body), "{");
    if (span_is(code, body, ":")) /* a constructor's initialisers */
        body += span_find(span_part(code, body, code.count), "{");
    if (!span_is(code, body, "{")) /* it may be all in a macro, whose call ends here */
        return function->kind == DECLARES_KERNEL &&
               !span_has(span_part(code, first, *end), "void") &&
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

/* `last_end` is where the declaration before it ended. */
static void place_declaration(Build *build, Declaration declaration, CXCursor cursor,
                              size_t *last_end)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    size_t first = token_at(build, clang_getRangeStart(extent));
    size_t name = token_at(build, clang_getCursorLocation(cursor));
    size_t end = token_at(build, clang_getRangeEnd(extent));
    if (first < end && first <= name) {
        first = first_token(build, first, *last_end);
        if (declaration.kind <= DECLARES_FUNCTION &&
            !place_function(build, &declaration, first, name, &end))
            return;
        declaration.text = span_part(build->code, first, end);
        *last_end = end;
    }
    build_declare(build, declaration);
}

/* An instance has its template's tokens, unless a specialisation may stand in for them. */
static void place_instance(Build *build, Declaration own)
{
    Label name = label_printf("%.*s", (int)strcspn(own.name, "< \t"), own.name);
    Declaration instance = own;
    for (size_t i = 0, found = 0; i < build->parsed.declaration_count; i++) {
        const Declaration *each = &build->parsed.declarations[i];
        if (each->kind != DECLARES_INSTANCE && each->kind != DECLARES_MACRO &&
            same_string(each->name, name.text))
            instance = found++ ? own : *each;
    }
    instance.kind = own.kind;
    instance.name = own.name;
    instance.signature = own.signature;
    build_declare(build, instance);
}

static void add_pragmas(Build *build)
{
    Span tokens = build->parsed.tokens;
    bool *is_inside = arena_allocate(build->arena, tokens.count, sizeof *is_inside);
    for (size_t i = 0; i < build->parsed.declaration_count; i++) {
        Span text = build->parsed.declarations[i].text;
        if (text.count)
            memset(is_inside + (text.items - tokens.items), true, text.count);
    }
    for (size_t i = 0; i < tokens.count; i++)
        if (!is_inside[i] && starts_with(tokens.items[i], "#pragma"))
            build_declare(build,
                          (Declaration){DECLARES_PRAGMA, "", .text = span_part(tokens, i, i + 1)});
}

static void find_unread(const Build *build, const Declaration *function)
{
    Span body = function->body;
    for (size_t i = 0; body.items && !build->has_repeats && i < function->signature.count; i++) {
        Parameter *buffer = &function->signature.items[i];
        buffer->never_read = buffer->kind == TAKES_POINTER && buffer->name &&
                             span_has(function->parameters, buffer->name) &&
                             !build_name(build, buffer->name).is_in_macro;
        for (size_t at = 0; at < body.count && buffer->never_read; at++)
            buffer->never_read =
                !span_names_variable(body, at, buffer->name) || !span_buffer_use(body, at).reads;
    }
}

static void place_all(Build *build, const Unit *unit)
{
    for (size_t i = 0, last_end = 0; i < unit->count; i++)
        if (unit->declarations[i].kind == DECLARES_INSTANCE)
            place_instance(build, unit->declarations[i]);
        else
            place_declaration(build, unit->declarations[i], unit->cursors[i], &last_end);
    for (size_t i = 0; i < build->parsed.declaration_count; i++)
        find_unread(build, &build->parsed.declarations[i]);
    add_pragmas(build);
}

/* The files that were read, and every other place that an #include could have taken them from. */
static void find_inputs(Build *build)
{
    Strings *inputs = &build->parsed.inputs, missing = {0};
    for (size_t i = 0; i < build->parsed.file_count; i++)
        strings_add(inputs, build->arena, build->parsed.files[i].path);
    includes_follow(inputs, &build->folders, &missing, build->arena);
    for (size_t i = 0; i < missing.count; i++)
        strings_add(inputs, build->arena, missing.items[i]);
}

static Status read_build(Build *build, Error *error)
{
    Unit unit;
    build_set_arguments(build);
    bool is_open = unit_open(build, "", build->arena, &unit);
    for (size_t declared = 0; is_open && declared < build->templates.count;) {
        declared = build->templates.count; /* the skipped code may have hidden more of them */
        clang_disposeTranslationUnit(unit.clang);
        is_open = unit_open(build, "", build->arena, &unit);
    }
    if (!is_open)
        return FAIL(error, STATUS_FAILED, "libclang cannot read %s with its flags",
                    build->text.path);
    build_lex(build, unit.clang);
    bool fits = build->code.count <= MOST_TOKENS;
    if (fits)
        place_all(build, &unit);
    clang_disposeTranslationUnit(unit.clang);
    if (!fits)
        return FAIL(error, STATUS_USAGE, "%s is too large to read: the limit is %d tokens",
                    build->text.path, MOST_TOKENS);
    doubt_device_macros(build, unit.problem_count);
    find_inputs(build);
    parsed_sort_names(&build->parsed, build->arena);
    return STATUS_OK;
}

static void leave_to_arena(void *item)
{
    (void)item;
}

Status reader_read(const Source *source, Api api, SourceFile text, Arena *arena, Parsed *parsed,
                   Error *error)
{
    Build build = {source, &COMPILERS[api], arena, text, .index = clang_createIndex(false, false)};
    Status status = read_build(&build, error);
    clang_disposeIndex(build.index);
    tdestroy(build.names, leave_to_arena);
    *parsed = build.parsed;
    return status;
}
