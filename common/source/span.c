#include "source/span.h"

#include <ctype.h>
#include <string.h>

Span span_part(Span span, size_t first, size_t end)
{
    end = end < span.count ? end : span.count;
    return first < end ? (Span){span.items + first, end - first} : (Span){0};
}

size_t span_find(Span span, const char *words)
{
    size_t index = 0;
    while (index < span.count && !token_among(span.items[index], words))
        index++;
    return index;
}

Span span_until(Span span, const char *words)
{
    return span_part(span, 0, span_find(span, words));
}

Span span_from(Span span, const char *words)
{
    return span_part(span, span_find(span, words), span.count);
}

size_t span_close(Span span, size_t open)
{
    static const char OPENING[] = "([{<", *const CLOSING[] = {")", "]", "}", ">"};
    if (!token_among(span_at(span, open), "( [ { <"))
        return span.count;
    const char *opening = span.items[open], *closing = CLOSING[strchr(OPENING, *opening) - OPENING];
    size_t at = open;
    for (long depth = 1; depth && ++at < span.count;)
        depth += span_is(span, at, opening) - span_is(span, at, closing);
    return at;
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

bool span_names_variable(Span span, size_t at, const char *name)
{
    return span_is(span, at, name) && !token_among(span_at(span, at - 1), ". ->");
}

BufferUse span_buffer_use(Span span, size_t at)
{
    bool is_indexed = span_is(span, at + 1, "[");
    size_t last = is_indexed ? span_close(span, at + 1) : at;
    BufferUse use = {.index = span_part(span, at + 2, last)};
    while (span_is(span, last + 1, "."))
        last += 2;
    const char *before = span_at(span, at - 1), *after = span_at(span, last + 1);
    bool is_addressed = same_string(before, "&") && token_among(span_at(span, at - 2), "( , = )");
    use.text = span_part(span, at - is_addressed, last + 1);
    use.escapes = !is_indexed || is_addressed || same_string(after, "[");
    use.reads = use.escapes || !same_string(after, "=") || same_string(before, "*");
    use.writes = use.escapes || token_among(before, "++ --") ||
                 token_among(after, "= += -= *= /= %= &= |= ^= <<= >>= ++ --");
    return use;
}

bool token_among(const char *token, const char *words)
{
    size_t length = strlen(token);
    for (const char *at = words; length && (at = strstr(at, token)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

Strings words_of(const char *text, const char *separators, Arena *arena)
{
    Strings words = {0};
    for (char *rest = arena_string(arena, text), *word; (word = strtok_r(rest, separators, &rest));)
        strings_add(&words, arena, word);
    return words;
}
