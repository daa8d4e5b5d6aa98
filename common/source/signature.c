#include "source/signature.h"

#include "base/phrase.h"
#include "case/expression.h"

#include <string.h>

enum { DEEPEST_TYPEDEF = 8 };

/* Words that say nothing about a type's size. In CUDA, OpenCL's are ordinary names. */
static const char *const QUALIFIERS[API_COUNT] = {
    "volatile __restrict __restrict__ register static extern typedef typename struct class union "
    "enum std __device__ __constant__ __shared__ __grid_constant__",
    "volatile restrict __restrict __restrict__ typedef struct union enum global __global private "
    "__private read_only __read_only write_only __write_only",
};
static const char *const CONST_WORDS[API_COUNT] = {"const", "const constant __constant"};
static const char ATTRIBUTES[] = "__attribute__ __align__ alignas";
static const char TYPE_WORDS[] = "char short int long signed unsigned float double";

/* The number that the tokens work out to, or 0. */
static uint64_t span_number(Span span, Arena *arena)
{
    uint64_t number;
    Error ignored;
    return expression_size((Scope){0}, span_text(span, arena), &number, &ignored) ? 0 : number;
}

static size_t read_dimension(Span span, size_t open, Arena *arena, TextParameter *parameter)
{
    size_t close = span_close(span, open);
    uint64_t length = span_number(span_part(span, open + 1, close), arena);
    if (span_is(span, open - 1, "]") && __builtin_mul_overflow(length, parameter->length, &length))
        length = 0;
    parameter->length = length;
    if (parameter->kind == PARAMETER_VALUE)
        parameter->kind = PARAMETER_BUFFER;
    return close;
}

/* Sorts one declaration's tokens into qualifiers, the words of the type, and the name. */
static TextParameter read_declaration(Api api, Span span, Arena *arena)
{
    TextParameter parameter = {.name = ""};
    Strings words = {0};
    for (size_t i = 0; i < span.count && !span_is(span, i, "="); i++) {
        const char *token = span.items[i];
        parameter.is_struct |= token_among(token, "struct class union <");
        if (token_among(token, ATTRIBUTES))
            i = span_close(span, i + 1);
        else if (span_is(span, i, "<"))
            i = span_close(span, i);
        else if (span_is(span, i, "["))
            i = read_dimension(span, i, arena, &parameter);
        else if (api == API_OPENCL && token_among(token, "local __local"))
            parameter.kind = PARAMETER_LOCAL;
        else if (span_is(span, i, "*") && parameter.kind == PARAMETER_VALUE)
            parameter.kind = PARAMETER_BUFFER;
        else if (token_among(token, CONST_WORDS[api]))
            parameter.is_const |= parameter.kind != PARAMETER_BUFFER; /* else the pointer's own */
        else if (span_is(span, i - 1, "enum"))
            strings_add(&words, arena, "int");
        else if (is_identifier(token) && !token_among(token, QUALIFIERS[api]))
            strings_add(&words, arena, token);
    }
    if (words.count > 1 && !token_among(words.items[words.count - 1], TYPE_WORDS))
        parameter.name = words.items[--words.count];
    parameter.type_name = span_text((Span){words.items, words.count}, arena);
    return parameter;
}

static bool follow_typedef(const Outline *outline, Arena *arena, TextParameter *parameter)
{
    for (size_t i = 0; i < outline->typedef_count; i++) {
        Span span = outline->typedefs[i];
        bool is_alias = span_is(span, 0, "using") && span_is(span, 2, "=");
        if (!span_is(span, is_alias ? 1 : span.count - 1, parameter->type_name))
            continue;
        TextParameter meaning =
            read_declaration(outline->api, span_part(span, is_alias ? 3 : 0, span.count), arena);
        parameter->type_name = span_find(span, "enum") < span.count ? "int" : meaning.type_name;
        parameter->is_struct |= meaning.is_struct;
        parameter->is_const |= meaning.is_const;
        if (parameter->kind == PARAMETER_VALUE)
            parameter->kind = meaning.kind;
        return true;
    }
    return false;
}

static void resolve_type(const Outline *outline, Arena *arena, TextParameter *parameter)
{
    Error ignored;
    parameter->type = type_of(SCALAR_UNKNOWN, 1);
    for (int depth = 0; depth < DEEPEST_TYPEDEF; depth++)
        if (type_parse(parameter->type_name, &parameter->type, &ignored) == STATUS_OK ||
            !follow_typedef(outline, arena, parameter))
            break;
    parameter->is_struct |= strings_contain(&outline->structs, parameter->type_name);
}

static TextParameter read_parameter(const Outline *outline, Span span, Arena *arena)
{
    TextParameter parameter = read_declaration(outline->api, span, arena);
    resolve_type(outline, arena, &parameter);
    return parameter;
}

/* `at` is a use of the buffer's name. Gives the last token of the use. */
static size_t note_use(Span body, size_t at, const Indexing *indexing, TextParameter *buffer)
{
    bool indexed = span_is(body, at + 1, "[");
    size_t end = indexed ? span_close(body, at + 1) : at;
    if (!buffer->other_use.count && !indexing_is_item(indexing, span_part(body, at + 2, end)))
        buffer->other_use = span_part(body, at, end + 1);
    size_t last = end;
    while (span_is(body, last + 1, "."))
        last += 2;
    const char *before = span_at(body, at - 1), *after = span_at(body, last + 1);
    bool passed_on = !indexed || same_string(after, "[") ||
                     (same_string(before, "&") && token_among(span_at(body, at - 2), "( , = )"));
    if (!buffer->other_use.count && passed_on)
        buffer->other_use = span_part(body, at - same_string(before, "&"), last + 1);
    bool assigned = !passed_on && same_string(after, "=");
    bool updated =
        token_among(after, "+= -= *= /= %= &= |= ^= ++ --") || token_among(before, "++ --");
    buffer->is_read |= !assigned;
    buffer->is_written |= !buffer->is_const && (assigned || updated || passed_on);
    return last;
}

static void note_uses(Span body, const Indexing *indexing, TextParameter *buffer)
{
    for (size_t i = 0; i < body.count; i++)
        if (span_is(body, i, buffer->name) && !token_among(span_at(body, i - 1), ". ->"))
            i = note_use(body, i, indexing, buffer);
}

/* What the brackets after `word` enclose. */
static Span arguments_of(Span head, const char *word)
{
    size_t open = span_find(head, word) + 1;
    return span_part(head, open + 1, span_close(head, open));
}

static void read_head(Span head, Arena *arena, TextSignature *signature)
{
    Span list = arguments_of(head, "template");
    while (list.count && signature->template_count < MOST_PARAMETERS) {
        Span item = span_take_item(&list);
        size_t equals = span_find(item, "=");
        Span fallback = span_part(item, equals + 1, item.count);
        *ARENA_PUSH(arena, signature->templates, signature->template_count) = (TemplateParameter){
            .name = span_at(item, equals - 1),
            .fallback = fallback.count ? span_text(fallback, arena) : NULL,
            .is_type = token_among(span_at(item, 0), "typename class"),
            .is_bool = span_is(item, 0, "bool"),
        };
    }
    list = arguments_of(head, "__launch_bounds__");
    signature->largest_group = span_number(span_take_item(&list), arena);
    list = arguments_of(head, "reqd_work_group_size");
    for (int i = 0; i < AXES; i++)
        signature->required_group.axis[i] = span_number(span_take_item(&list), arena);
}

/* With one kernel in the file, a variable is its own even if only a helper names it. */
static bool is_used(const Outline *outline, const KernelText *kernel, const char *name)
{
    return outline->kernel_count == 1 || span_find(kernel->body, name) < kernel->body.count;
}

static void read_symbols(const Outline *outline, const KernelText *kernel, Arena *arena,
                         TextSignature *signature)
{
    for (size_t i = 0; i < outline->constant_count; i++) {
        Span list = outline->constants[i];
        TextParameter first = read_parameter(outline, span_take_item(&list), arena), symbol = first;
        for (int count = 0; count < MOST_PARAMETERS; count++) {
            if (*symbol.name && is_used(outline, kernel, symbol.name) &&
                signature->symbol_count < MOST_PARAMETERS)
                *ARENA_PUSH(arena, signature->symbols, signature->symbol_count) = symbol;
            if (!list.count)
                break;
            /* In `float a, b[4]`, the later names come with no type. */
            TextParameter next = read_declaration(outline->api, span_take_item(&list), arena);
            symbol = first;
            symbol.name = is_identifier(next.type_name) ? next.type_name : "";
            symbol.kind = next.kind;
            symbol.length = next.length;
        }
    }
}

static const TextParameter *find_dynamic_shared(const Outline *outline, const KernelText *kernel,
                                                Arena *arena)
{
    Span rest = span_part(kernel->body, span_find(kernel->body, "extern"), kernel->body.count);
    TextParameter shared = read_parameter(outline, span_part(rest, 0, span_find(rest, ";")), arena);
    bool found = span_find(rest, "__shared__") < span_find(rest, ";");
    for (size_t i = 0; i < outline->shared_count && !found; i++) {
        shared = read_parameter(outline, outline->shared[i], arena);
        found = is_used(outline, kernel, shared.name);
    }
    return found ? arena_copy(arena, &shared, sizeof shared) : NULL;
}

static bool is_three(Span span, size_t at, const char *sign)
{
    return span_is(span, at, sign) && span_is(span, at + 1, sign) && span_is(span, at + 2, sign);
}

/* `rest` follows the kernel's name. Gives how many of its tokens were looked at. */
static size_t read_launch(Span rest, HostLaunch *launch)
{
    size_t open = 0;
    if (span_is(rest, 0, "<") && !is_three(rest, 0, "<"))
        open = span_close(rest, 0) + 1;
    if (!is_three(rest, open, "<"))
        return open;
    size_t close = open;
    while (close < rest.count && !(is_three(rest, close, ">") && span_is(rest, close + 3, "(")))
        close++;
    size_t end = span_close(rest, close + 3);
    *launch =
        (HostLaunch){span_part(rest, 1, open ? open - 1 : 0), span_part(rest, open + 3, close),
                     .arguments = span_part(rest, close + 4, end)};
    return end;
}

static HostLaunch find_launch(const Outline *outline, const KernelText *kernel, Arena *arena)
{
    const char *colon = strrchr(kernel->name, ':'), *name = colon ? colon + 1 : kernel->name;
    const char *first_text = NULL;
    HostLaunch first = {0};
    for (size_t i = 0; i < outline->helpers.count; i++)
        for (Span rest = outline->helpers.items[i].body; rest.count;) {
            HostLaunch launch = {0};
            rest = span_part(rest, span_find(rest, name) + 1, rest.count);
            size_t length = read_launch(rest, &launch);
            const char *text =
                launch.parts.count ? span_text(span_part(rest, 0, length), arena) : NULL;
            if (text && !first_text) {
                first = launch;
                first_text = text;
            }
            first.has_others |= text && !same_string(text, first_text);
            rest = span_part(rest, length, rest.count);
        }
    return first;
}

Status signature_read(const Outline *outline, const KernelText *kernel, Arena *arena,
                      TextSignature *signature, Error *error)
{
    *signature = (TextSignature){.name = kernel->name, .indexing = indexing_read(kernel->body)};
    Span list = kernel->parameters;
    while (list.count && !(list.count == 1 && span_is(list, 0, "void"))) {
        if (signature->parameter_count == MOST_PARAMETERS)
            return FAIL(error, STATUS_USAGE, "%s has too many parameters: the limit is %d",
                        kernel->name, MOST_PARAMETERS);
        TextParameter *parameter =
            ARENA_PUSH(arena, signature->parameters, signature->parameter_count);
        *parameter = read_parameter(outline, span_take_item(&list), arena);
        if (parameter->kind == PARAMETER_BUFFER)
            note_uses(kernel->body, &signature->indexing, parameter);
    }
    read_head(kernel->head, arena, signature);
    if (outline->api == API_CUDA) {
        read_symbols(outline, kernel, arena, signature);
        signature->launch = find_launch(outline, kernel, arena);
    }
    signature->dynamic_shared = find_dynamic_shared(outline, kernel, arena);
    return STATUS_OK;
}
