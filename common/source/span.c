#include "source/span.h"

#include <ctype.h>
#include <string.h>

Span span_part(Span span, size_t first, size_t end)
{
    end = end < span.count ? end : span.count;
    return first < end ? (Span){span.items + first, end - first} : (Span){0};
}

size_t span_find(Span span, const char *token)
{
    size_t index = 0;
    while (index < span.count && !span_is(span, index, token))
        index++;
    return index;
}

size_t span_close(Span span, size_t open)
{
    static const char *const PAIRS[][2] = {{"(", ")"}, {"[", "]"}, {"{", "}"}, {"<", ">"}};
    for (size_t pair = 0; pair < COUNT_OF(PAIRS); pair++) {
        if (!span_is(span, open, PAIRS[pair][0]))
            continue;
        long depth = 0;
        for (size_t i = open; i < span.count; i++) {
            depth += span_is(span, i, PAIRS[pair][0]) - span_is(span, i, PAIRS[pair][1]);
            if (depth == 0)
                return i;
        }
    }
    return span.count;
}

Span span_take_item(Span *list)
{
    size_t end = 0;
    for (; end < list->count && !span_is(*list, end, ","); end++)
        if (token_among(span_at(*list, end), "( [ { <") && !span_is(*list, end + 1, "<") &&
            !span_is(*list, end - 1, "<"))
            end = span_close(*list, end);
    Span item = span_part(*list, 0, end);
    *list = span_part(*list, end + 1, list->count);
    return item;
}

static bool is_word(const char *token)
{
    return isalnum((unsigned char)*token) || *token == '_';
}

const char *span_text(Span span, Arena *arena)
{
    Text text = {0};
    for (size_t i = 0; i < span.count; i++) {
        if (i > 0 && is_word(span.items[i - 1]) && is_word(span.items[i]))
            text_add(&text, " ");
        text_add(&text, span.items[i]);
    }
    return text_finish(&text, arena);
}

bool token_among(const char *token, const char *words)
{
    size_t length = strlen(token);
    for (const char *at = words; length && (at = strstr(at, token)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}
