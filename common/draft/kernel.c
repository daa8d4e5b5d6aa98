/* What a draft needs to know of a kernel, beyond its signature. */
#include "draft/parts.h"

#include "base/phrase.h"
#include "case/expression.h"

enum { MOST_PARAMETERS = 100, DEEPEST_MACRO = 16 };

typedef struct {
    const Parsed *parsed;
    Arena *arena;
    size_t steps; /* of expanding macros, which can multiply */
    const Declaration *open[DEEPEST_MACRO];
} Reading;

static void expand_into(Reading *reading, Span span, size_t depth, Strings *tokens)
{
    for (size_t i = 0; i < span.count && reading->steps++ < MOST_TOKENS; i++) {
        const char *token = span.items[i];
        const Declaration *macro =
            is_identifier(token) ? parsed_macro(reading->parsed, token) : NULL;
        for (size_t j = 0; j < depth; j++)
            macro = reading->open[j] == macro ? NULL : macro;
        if (macro && !macro->takes_arguments && depth < DEEPEST_MACRO) {
            reading->open[depth] = macro;
            expand_into(reading, macro->body, depth + 1, tokens);
        } else if (*token != '#') {
            *ARENA_PUSH(reading->arena, tokens->items, tokens->count) = token;
        }
    }
}

/* The tokens with no pragmas, and with each macro that takes no arguments replaced. */
static Span expand(Reading *reading, Span span)
{
    Strings tokens = {0};
    expand_into(reading, span, 0, &tokens);
    return (Span){tokens.items, tokens.count};
}

static bool is_struct(const Parsed *parsed, const Parameter *parameter)
{
    if (parameter->type.scalar != SCALAR_UNKNOWN)
        return false;
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        const Declaration *each = &parsed->declarations[i];
        if (same_string(without_namespaces(each->name), parameter->spelling) &&
            each->kind == DECLARES_TYPE && span_has(each->text, "{"))
            return *parameter->spelling;
    }
    return parameter->type.kind == TYPE_STRUCT;
}

static Usage usage_of(const Parsed *parsed, Parameter parameter, Span body,
                      const Indexing *indexing)
{
    parameter.name = parameter.name ? parameter.name : "";
    if (parameter.kind == TAKES_UNKNOWN || parameter.kind == TAKES_IMAGE)
        parameter.kind = TAKES_VALUE;
    Usage usage = {parameter, .is_struct = is_struct(parsed, &parameter)};
    for (size_t i = 0; parameter.kind == TAKES_POINTER && i < body.count; i++) {
        if (!span_names_variable(body, i, parameter.name))
            continue;
        BufferUse use = span_buffer_use(body, i);
        if (!usage.other_use.count && (use.escapes || !indexing_is_item(indexing, use.index)))
            usage.other_use = use.text;
        usage.is_read |= use.reads;
        usage.is_written |= use.writes && !parameter.is_const;
    }
    /* A macro or a condition may hide a use that the body does not show. */
    bool is_hidden = parameter.kind == TAKES_POINTER && !parameter.never_read && !usage.is_read;
    usage.is_read |= is_hidden;
    usage.is_written |= is_hidden && !parameter.is_const && !parameter.in_constant_memory;
    return usage;
}

/* What the brackets after `word` enclose. */
static Span arguments_of(Span head, const char *word)
{
    size_t open = span_find(head, word) + 1;
    return span_part(head, open + 1, span_close(head, open));
}

/* The value of a list's next item, or 0. */
static uint64_t take_number(Span *list, Arena *arena)
{
    uint64_t number;
    const char *text = span_text(span_take_item(list), arena);
    return expression_size((Scope){0}, text, &number, &(Error){""}) == STATUS_OK ? number : 0;
}

static void read_head(Span head, Arena *arena, DraftKernel *kernel)
{
    Span list = arguments_of(head, "template");
    while (list.count && kernel->template_count < MOST_PARAMETERS) {
        Span item = span_take_item(&list);
        size_t equals = span_find(item, "=");
        *ARENA_PUSH(arena, kernel->templates, kernel->template_count) = (TemplateParameter){
            span_at(item, equals - 1), .fallback = span_part(item, equals + 1, item.count)};
    }
    list = arguments_of(head, "__launch_bounds__");
    kernel->largest_group = take_number(&list, arena);
    list = arguments_of(head, "reqd_work_group_size");
    for (int i = 0; i < AXES; i++)
        kernel->required_group.axis[i] = take_number(&list, arena);
}

/* The __constant__ variables that the host must fill, and any extern __shared__ array. */
static void read_variables(const Parsed *parsed, Arena *arena, DraftKernel *kernel)
{
    const bool *reached = parsed_reach(parsed, &(Strings){&kernel->name, 1}, arena);
    for (size_t i = 0, symbols = 0; i < parsed->declaration_count; i++) {
        const Declaration *each = &parsed->declarations[i];
        if (!reached[i])
            continue;
        Span text = each->text, declarator = {0};
        Span rest = span_from(each->body.count ? each->body : text, "extern");
        kernel->has_dynamic_shared |= span_has(span_until(rest, ";"), "__shared__");
        while (each->kind == DECLARES_VARIABLE && text.count)
            declarator = span_take_item(&text);
        if (!declarator.count || span_has(declarator, "=") ||
            !each->signature.items->in_constant_memory || symbols++ >= MOST_PARAMETERS)
            continue;
        Usage symbol = usage_of(parsed, *each->signature.items, (Span){0}, &kernel->indexing);
        symbol.is_symbol = true;
        *ARENA_PUSH(arena, kernel->usages, kernel->usage_count) = symbol;
    }
}

static bool is_three(Span span, size_t at, const char *sign)
{
    return span_is(span, at, sign) && span_is(span, at + 1, sign) && span_is(span, at + 2, sign);
}

/* The three lists of KERNEL<TEMPLATES><<<PARTS>>>(ARGUMENTS). */
typedef struct {
    Span templates, parts, arguments;
    size_t length; /* of the tokens that were looked at, even if they are no launch */
} HostLaunch;

/* `rest` follows the kernel's name. */
static HostLaunch launch_at(Span rest)
{
    size_t open = span_is(rest, 0, "<") && !is_three(rest, 0, "<") ? span_close(rest, 0) + 1 : 0;
    if (!is_three(rest, open, "<"))
        return (HostLaunch){.length = open};
    size_t close = open;
    while (close < rest.count && !(is_three(rest, close, ">") && span_is(rest, close + 3, "(")))
        close++;
    size_t end = span_close(rest, close + 3);
    return (HostLaunch){span_part(rest, 1, open ? open - 1 : 0), span_part(rest, open + 3, close),
                        span_part(rest, close + 4, end), end};
}

static void read_launches(Reading *reading, DraftKernel *kernel)
{
    const char *first_text = NULL;
    HostLaunch first = {0};
    for (Span rest = reading->parsed->tokens; rest.count;) {
        rest = span_part(rest, span_find(rest, without_namespaces(kernel->name)) + 1, rest.count);
        HostLaunch launch = launch_at(rest);
        if (launch.parts.count) {
            const char *text = span_text(span_part(rest, 0, launch.length), reading->arena);
            first = first_text ? first : launch;
            first_text = first_text ? first_text : text;
            kernel->has_other_launches |= !same_string(text, first_text);
        }
        rest = span_part(rest, launch.length, rest.count);
    }
    Span templates = expand(reading, first.templates), arguments = expand(reading, first.arguments);
    Span parts = kernel->launch = expand(reading, first.parts);
    for (size_t i = 0; i < kernel->template_count; i++)
        kernel->templates[i].given = span_take_item(&templates);
    for (size_t i = 0; i < PART_COUNT && !kernel->has_other_launches; i++)
        kernel->parts[i] = span_take_item(&parts);
    for (size_t i = 0; i < kernel->usage_count && !kernel->has_other_launches; i++)
        kernel->usages[i].given = span_take_item(&arguments);
}

Status draft_kernel_read(const Parsed *parsed, const Declaration *declaration, Api api,
                         Arena *arena, DraftKernel *kernel, Error *error)
{
    const Signature *signature = &declaration->signature;
    if (signature->count > MOST_PARAMETERS)
        return FAIL(error, STATUS_USAGE, "%s has too many parameters: the limit is %d",
                    declaration->name, MOST_PARAMETERS);
    for (size_t i = 0; i < signature->count; i++)
        if (signature->items[i].kind == TAKES_UNKNOWN && !signature->items[i].name &&
            !*signature->items[i].spelling)
            return FAIL(error, STATUS_USAGE,
                        "cannot read the parameters of %s: they have a mistake, or a macro that "
                        "only a flag or a missing header defines",
                        declaration->name);
    Reading reading = {.parsed = parsed, .arena = arena};
    Span body = expand(&reading, declaration->body);
    *kernel = (DraftKernel){declaration->name, .indexing = indexing_read(body)};
    for (size_t i = 0; i < signature->count; i++)
        *ARENA_PUSH(arena, kernel->usages, kernel->usage_count) =
            usage_of(parsed, signature->items[i], body, &kernel->indexing);
    read_head(expand(&reading, declaration->head), arena, kernel);
    if (api == API_CUDA) {
        read_launches(&reading, kernel);
        read_variables(parsed, arena, kernel);
    }
    if (reading.steps > MOST_TOKENS)
        return FAIL(error, STATUS_USAGE, "%s is too large: the limit is %d tokens", kernel->name,
                    MOST_TOKENS);
    return STATUS_OK;
}
