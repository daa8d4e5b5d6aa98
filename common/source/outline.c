/* Walks a file's top level and its namespaces, and notes the declarations that a draft needs. */
#include "source/signature.h"

#include "base/phrase.h"

enum { DEEPEST_NAMESPACE = 16, MOST_NOTED = 1024 /* of each kind, which bounds every search */ };

static const char *const KERNEL_WORDS[API_COUNT] = {"__global__", "__kernel kernel"};
static const char ATTRIBUTES[] =
    "__attribute__ __launch_bounds__ __cluster_dims__ __maxnreg__ __declspec __align__ alignas";

static bool has_any(Span span, const char *words)
{
    for (size_t i = 0; i < span.count; i++)
        if (token_among(span.items[i], words))
            return true;
    return false;
}

/* The bracket that opens a function's parameters, or head.count. */
static size_t find_parameters(Span head)
{
    for (size_t i = 0; i < head.count; i++) {
        if (span_is(head, i, "(") && !token_among(span_at(head, i - 1), ATTRIBUTES))
            return i;
        if (token_among(span_at(head, i), "( [ <"))
            i = span_close(head, i);
    }
    return head.count;
}

static void note_kernel(Outline *outline, const char *prefix, Span head, Span body, Arena *arena)
{
    /* What precedes the kernel's keyword may be a macro's call, with no semicolon to end it. */
    size_t keyword = 0;
    while (!token_among(span_at(head, keyword), KERNEL_WORDS[outline->api]))
        keyword++;
    size_t open = keyword + find_parameters(span_part(head, keyword, head.count)), start = open - 1;
    /* A specialisation has its arguments here, and is reached through the template itself. */
    if (open == head.count || !is_identifier(span_at(head, start)) ||
        outline->kernel_count == MOST_NOTED)
        return;
    while (start >= 2 && span_is(head, start - 1, "::"))
        start -= 2;
    *ARENA_PUSH(arena, outline->kernels, outline->kernel_count) = (KernelText){
        .name = arena_printf(arena, "%s%s", prefix, span_text(span_part(head, start, open), arena)),
        .head = span_part(head, 0, open),
        .parameters = span_part(head, open + 1, span_close(head, open)),
        .body = body,
    };
}

static void note_helper(Outline *outline, Span head, Span body, Arena *arena)
{
    *ARENA_PUSH(arena, outline->helpers.items, outline->helpers.count) =
        (Definition){span_at(head, find_parameters(head) - 1), body};
}

static void note(Span **list, size_t *count, Span declaration, Arena *arena)
{
    if (*count < MOST_NOTED)
        *ARENA_PUSH(arena, *list, *count) = declaration;
}

static void note_struct(Outline *outline, const char *name, Arena *arena)
{
    if (is_identifier(name) && outline->structs.count < MOST_NOTED)
        strings_add(&outline->structs, arena, name);
}

static void note_declaration(Outline *outline, Span declaration, Arena *arena)
{
    bool has_braces = span_find(declaration, "{") < declaration.count;
    if (has_braces && has_any(declaration, "struct class union")) {
        note_struct(outline, span_at(declaration, span_find(declaration, "{") - 1), arena);
        if (span_is(declaration, 0, "typedef"))
            note_struct(outline, span_at(declaration, declaration.count - 1), arena);
    } else if (token_among(span_at(declaration, 0), "typedef using")) {
        note(&outline->typedefs, &outline->typedef_count, declaration, arena);
    } else if (has_any(declaration, "__constant__") && !has_any(declaration, "=")) {
        note(&outline->constants, &outline->constant_count, declaration, arena);
    } else if (has_any(declaration, "__shared__") && has_any(declaration, "extern")) {
        note(&outline->shared, &outline->shared_count, declaration, arena);
    }
}

static void walk(Outline *outline, Span span, const char *prefix, int depth, Arena *arena)
{
    for (size_t start = 0, i = 0; i < span.count; i++) {
        Span head = span_part(span, start, i);
        if (span_is(span, i, ";")) {
            note_declaration(outline, head, arena);
            start = i + 1;
        }
        if (!span_is(span, i, "{"))
            continue;
        size_t open = i, name = span_find(head, "namespace") + 1;
        i = span_close(span, open);
        Span body = span_part(span, open + 1, i);
        bool is_namespace = name <= head.count;
        if (is_namespace || span_is(head, head.count - 1, "\"")) {
            const char *own = span_text(span_part(head, name, head.count), arena);
            Label inner = label_printf("%s%s%s", prefix, own, *own ? "::" : "");
            if (depth < DEEPEST_NAMESPACE)
                walk(outline, body, inner.text, depth + 1, arena);
        } else if (has_any(head, KERNEL_WORDS[outline->api])) {
            note_kernel(outline, prefix, head, body, arena);
        } else {
            note_helper(outline, head, body, arena);
            if (find_parameters(head) == head.count && head.count < MOST_NOTED)
                continue; /* a struct or an initialiser, which goes on to its semicolon */
        }
        start = i + 1;
    }
}

Status outline_read(const char *source, const char *path, Api api, Arena *arena, Outline *outline,
                    Error *error)
{
    Strings tokens = {0};
    *outline = (Outline){.api = api};
    TRY(tokens_read(source, path, api, arena, &tokens, &outline->helpers, error));
    walk(outline, (Span){tokens.items, tokens.count}, "", 0, arena);
    return STATUS_OK;
}
