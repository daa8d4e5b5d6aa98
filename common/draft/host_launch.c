#include "draft/parts.h"

#include "base/phrase.h"
#include "case/expression.h"

/* The integer that the host passes this variable of its own for, or NULL. */
static const Slot *slot_given(const Draft *draft, const char *variable)
{
    for (const Slot *slot = draft->slots; slot < draft->end && is_identifier(variable); slot++)
        if (slot_is_integer(slot) && slot->first->given.count == 1 &&
            span_is(slot->first->given, 0, variable))
            return slot;
    return NULL;
}

/* Any number will do, since only the expression's form is in question. */
static Status find_given(void *context, const char *name, Number *number, Error *error)
{
    *number = (Number){SCALAR_INT, 1024};
    return strings_contain(context, name) ? STATUS_OK : FAIL(error, STATUS_USAGE, "unknown");
}

/* In C, ^ is not the power that it is in a case file. */
static const char *translate(const Draft *draft, Span span, bool is_constant)
{
    if (!span.count || span_has(span, "^"))
        return NULL;
    Strings tokens = {0}, given = {0};
    for (size_t i = 0; i < span.count; i++) {
        const Slot *slot = is_constant ? NULL : slot_given(draft, span.items[i]);
        if (!is_constant && !slot && is_identifier(span.items[i]) && !span_is(span, i + 1, "(") &&
            !span_is(span, i - 2, "sizeof"))
            return NULL;
        strings_add(&tokens, draft->arena, slot ? slot->name : span.items[i]);
        if (slot)
            strings_add(&given, draft->arena, slot->name);
    }
    const char *text = span_text((Span){tokens.items, tokens.count}, draft->arena);
    Scope scope = {.find = find_given, .context = &given};
    return expression_evaluate(scope, text, &(Number){0}, &(Error){""}) == STATUS_OK ? text : NULL;
}

const char *host_part(const Draft *draft, LaunchPart part)
{
    Span span = draft->kernels[API_CUDA].parts[part];
    if (!span_is(span, 0, "dim3"))
        return translate(draft, span, false);
    Strings axes = {0};
    for (Span list = span_part(span, 2, span.count - 1); list.count;) {
        const char *axis = translate(draft, span_take_item(&list), false);
        if (!axis)
            return NULL;
        strings_add(&axes, draft->arena, axis);
    }
    return arena_printf(draft->arena, "dim3(%s)", strings_join(&axes, ", ", draft->arena));
}

const char *host_template(const Draft *draft, const TemplateParameter *parameter)
{
    const char *text = span_text(parameter->given, draft->arena);
    if (draft->kernels[API_CUDA].has_other_launches)
        return NULL;
    if (token_among(text, "true false") || type_parse(text, &(Type){0}, &(Error){""}) == STATUS_OK)
        return text;
    return translate(draft, parameter->given, true);
}

const char *host_value(const Draft *draft, const Slot *slot)
{
    const char *text = translate(draft, slot->first->given, true);
    long double value;
    Error ignored;
    return text && expression_as((Scope){0}, text, slot->type.scalar, &value, &ignored) == STATUS_OK
               ? text
               : NULL;
}
