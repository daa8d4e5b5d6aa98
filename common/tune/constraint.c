#include "tune/space.h"

#include "base/phrase.h"

/* Splits the text at each operator that is outside all brackets. */
static Strings split_at(const char *text, const char *sign, Arena *arena)
{
    Strings parts = {0};
    const char *start = text;
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && starts_with(at, sign)) {
            strings_add(&parts, arena, phrase_trim(start, at, arena));
            start = ++at + 1;
        }
    }
    strings_add(&parts, arena, phrase_trim(start, NULL, arena));
    return parts;
}

static Status evaluate(Scope scope, const char *text, int depth, Arena *arena, bool *holds,
                       Error *error)
{
    Strings choices = split_at(text, "||", arena);
    *holds = false;
    for (size_t i = 0; i < choices.count && !*holds; i++) {
        Strings terms = split_at(choices.items[i], "&&", arena);
        *holds = true;
        for (size_t j = 0; j < terms.count && *holds; j++) {
            const char *inside =
                *terms.items[j] == '(' ? phrase_inside(terms.items[j], arena) : NULL;
            if (inside && depth < DEEPEST_EXPRESSION) {
                TRY(evaluate(scope, inside, depth + 1, arena, holds, error));
                continue;
            }
            Number number;
            TRY(expression_evaluate(scope, terms.items[j], &number, error));
            *holds = number.value != 0;
        }
    }
    return STATUS_OK;
}

Status constraint_holds(Scope scope, const char *text, Arena *arena, bool *holds, Error *error)
{
    return evaluate(scope, text, 0, arena, holds, error);
}
