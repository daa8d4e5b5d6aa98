#include "draft/parts.h"

#include "base/phrase.h"
#include "case/expression.h"

enum { LONGEST_LIST = 500 /* tokens, which bounds every search */ };

/* Launches that are not all alike say nothing. */
static HostLaunch launch_of(const Pairing *pairing)
{
    const DraftKernel *cuda = pairing->kernels[API_CUDA];
    return cuda && !cuda->launch.has_others ? cuda->launch : (HostLaunch){0};
}

static Span item_at(Span list, size_t index)
{
    if (list.count > LONGEST_LIST)
        return (Span){0};
    while (index-- > 0)
        span_take_item(&list);
    return span_take_item(&list);
}

static Span argument_for(const Pairing *pairing, const Slot *slot)
{
    const DraftKernel *cuda = pairing->kernels[API_CUDA];
    if (!slot->sides[API_CUDA] || slot->is_buffer || slot->is_symbol)
        return (Span){0};
    return item_at(launch_of(pairing).arguments,
                   (size_t)(slot->sides[API_CUDA] - cuda->parameters));
}

/* The integer that the host passes this variable of its own for, or NULL. */
static const Slot *slot_given(const Pairing *pairing, const char *variable)
{
    for (size_t i = 0; i < pairing->slot_count && is_identifier(variable); i++) {
        Span argument = argument_for(pairing, &pairing->slots[i]);
        if (slot_is_integer(&pairing->slots[i]) && argument.count == 1 &&
            span_is(argument, 0, variable))
            return &pairing->slots[i];
    }
    return NULL;
}

/* Any number will do, since only the expression's form is in question. */
static Status find_given(void *context, const char *name, Number *number, Error *error)
{
    *number = (Number){SCALAR_INT, 1024};
    return strings_contain(context, name) ? STATUS_OK : FAIL(error, STATUS_USAGE, "unknown");
}

/* With no pairing it must be a constant. In C, ^ is not the power that it is in a case file. */
static const char *translate(const Pairing *pairing, Span span, Arena *arena)
{

    if (!span.count || span_find(span, "^") < span.count)
        return NULL;
    Strings tokens = {0}, given = {0};
    for (size_t i = 0; i < span.count; i++) {
        const Slot *slot = pairing ? slot_given(pairing, span.items[i]) : NULL;
        if (pairing && !slot && is_identifier(span.items[i]) && !span_is(span, i + 1, "(") &&
            !span_is(span, i - 2, "sizeof"))
            return NULL;
        strings_add(&tokens, arena, slot ? slot->name : span.items[i]);
        if (slot)
            strings_add(&given, arena, slot->name);
    }
    const char *text = span_text((Span){tokens.items, tokens.count}, arena);
    Number number;
    Error ignored;
    Scope scope = {.find = find_given, .context = &given};
    return expression_evaluate(scope, text, &number, &ignored) == STATUS_OK ? text : NULL;
}

Span host_part_text(const Pairing *pairing, LaunchPart part)
{
    return item_at(launch_of(pairing).parts, part);
}

const char *host_part(const Pairing *pairing, LaunchPart part, Arena *arena)
{
    Span span = host_part_text(pairing, part);
    if (!span_is(span, 0, "dim3"))
        return translate(pairing, span, arena);
    Strings axes = {0};
    for (Span list = span_part(span, 2, span.count - 1); list.count;) {
        const char *axis = translate(pairing, span_take_item(&list), arena);
        if (!axis)
            return NULL;
        strings_add(&axes, arena, axis);
    }
    return arena_printf(arena, "dim3(%s)", strings_join(&axes, ", ", arena));
}

bool host_part_uses(const Pairing *pairing, LaunchPart part, const Slot *slot)
{
    Span span = host_part_text(pairing, part), argument = argument_for(pairing, slot);
    return argument.count == 1 && is_identifier(argument.items[0]) &&
           span_find(span, argument.items[0]) < span.count;
}

const char *host_template(const Pairing *pairing, size_t index, Arena *arena)
{
    Span span = item_at(launch_of(pairing).templates, index);
    const char *text = span_text(span, arena);
    Type type;
    Error ignored;
    if (token_among(text, "true false") || type_parse(text, &type, &ignored) == STATUS_OK)
        return text;
    return translate(NULL, span, arena);
}

const char *host_value(const Pairing *pairing, const Slot *slot, Arena *arena)
{
    const char *text = translate(NULL, argument_for(pairing, slot), arena);
    long double value;
    Error ignored;
    return text && expression_as((Scope){0}, text, slot->type.scalar, &value, &ignored) == STATUS_OK
               ? text
               : NULL;
}
