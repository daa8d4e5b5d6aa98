#include "explain/conditions.h"

#include "base/phrase.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_STEPS = 256 }; /* which bounds nesting, and macros that name each other */

/* From the loosest to the tightest. */
static const char *const LEVELS[] = {"||", "&&", "== !=", "< > <= >="};

typedef struct {
    const Definitions *macros;
    unsigned steps;
    bool unknown;
} Evaluation;

const Definition *macro_find(const Definitions *macros, const char *name)
{
    for (size_t i = macros->count; i-- > 0;)
        if (same_string(macros->items[i].name, name))
            return macros->items[i].body.items ? &macros->items[i] : NULL;
    return NULL;
}

static bool apply(const char *sign, long long left, long long right)
{
    if (token_among(sign, "|| &&"))
        return *sign == '|' ? left || right : left && right;
    return token_among(sign, left < right ? "< <= !=" : left > right ? "> >= !=" : "== <= >=");
}

/* The last of these signs that no bracket encloses, or the count. */
static size_t find_sign(Span span, const char *signs)
{
    size_t found = span.count;
    for (size_t i = 0; i < span.count; i++)
        if (span_is(span, i, "("))
            i = span_close(span, i);
        else if (token_among(span.items[i], signs))
            found = i;
    return found;
}

static long long value_of(Evaluation *evaluation, Span span)
{
    evaluation->unknown |= ++evaluation->steps > MOST_STEPS;
    if (evaluation->unknown)
        return 0;
    for (size_t level = 0; level < COUNT_OF(LEVELS); level++) {
        size_t at = find_sign(span, LEVELS[level]);
        if (at < span.count)
            return apply(span.items[at], value_of(evaluation, span_part(span, 0, at)),
                         value_of(evaluation, span_part(span, at + 1, span.count)));
    }
    const char *first = span_at(span, 0);
    if (same_string(first, "!"))
        return !value_of(evaluation, span_part(span, 1, span.count));
    if (same_string(first, "(") && span_close(span, 0) + 1 == span.count)
        return value_of(evaluation, span_part(span, 1, span.count - 1));
    if (same_string(first, "defined") && (span.count == 2 || span.count == 4))
        return macro_find(evaluation->macros, span_at(span, span.count / 2)) != NULL;
    if (span.count == 1 && is_identifier(first)) {
        const Definition *macro = macro_find(evaluation->macros, first);
        return macro ? value_of(evaluation, macro->body) : 0;
    }
    evaluation->unknown |= span.count != 1 || !isdigit((unsigned char)*first);
    return strtoll(first, NULL, 0);
}

bool condition_holds(Span condition, const Definitions *macros)
{
    Evaluation evaluation = {.macros = macros};
    return value_of(&evaluation, condition) || evaluation.unknown;
}
