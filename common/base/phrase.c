#include "base/phrase.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static size_t space_length(const char *at)
{
    static const char *const WIDE[] = {"\u00a0", "\u2009", "\u202f"};
    if ((unsigned char)*at < 0x80)
        return isspace((unsigned char)*at) ? 1 : 0;
    for (size_t i = 0; i < COUNT_OF(WIDE); i++)
        if (strncmp(at, WIDE[i], strlen(WIDE[i])) == 0)
            return strlen(WIDE[i]);
    return 0;
}

const char *skip_spaces(const char *at)
{
    for (size_t length; (length = space_length(at));)
        at += length;
    return at;
}

char *phrase_trim(const char *start, const char *end, Arena *arena)
{
    if (!end)
        end = start + strlen(start);
    start = skip_spaces(start);
    const char *last = start;
    for (const char *at = start; at < end; at = skip_spaces(last))
        last = at + 1;
    return arena_copy(arena, start, (size_t)(last - start));
}

size_t identifier_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return isdigit((unsigned char)*at) ? 0 : length;
}

bool is_identifier(const char *text)
{
    return *text && !text[identifier_length(text)];
}

static int depth_change(char letter)
{
    if (letter == '(' || letter == '[' || letter == '{')
        return 1;
    return letter == ')' || letter == ']' || letter == '}' ? -1 : 0;
}

const char *closing_bracket(const char *open)
{
    if (depth_change(*open) != 1)
        return NULL;
    int partner = *open == '(' ? ')' : *open == '[' ? ']' : '}';
    long depth = 0;
    for (const char *at = open; *at; at++) {
        depth += depth_change(*at);
        if (depth == 0)
            return *at == partner ? at : NULL;
    }
    return NULL;
}

char *phrase_inside(const char *text, Arena *arena)
{
    const char *open = skip_spaces(text), *close = closing_bracket(open);
    return close && !*skip_spaces(close + 1) ? phrase_trim(open + 1, close, arena) : NULL;
}

char *phrase_call(const char *text, const char *name, Arena *arena)
{
    text = skip_spaces(text);
    size_t length = strlen(name);
    return strncasecmp(text, name, length) == 0 ? phrase_inside(text + length, arena) : NULL;
}

Strings phrase_split(const char *text, Arena *arena)
{
    Strings parts = {0};
    if (!*skip_spaces(text))
        return parts;
    long depth = 0;
    for (const char *start = text, *at = text;; at++) {
        depth += depth_change(*at);
        if (!*at || (*at == ',' && depth == 0)) {
            *ARENA_PUSH(arena, parts.items, parts.count) = phrase_trim(start, at, arena);
            start = at + 1;
        }
        if (!*at)
            return parts;
    }
}

Label phrase_excerpt(const char *text)
{
    enum { LONGEST = 72 };
    int length = (int)strnlen(text, LONGEST);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--; /* not in the middle of a character */
    Label excerpt = label_printf("%.*s%s", length, text, text[length] ? "..." : "");
    for (char *at = excerpt.text; (at = strpbrk(at, "\r\n"));)
        *at = ' '; /* a message is one line */
    return excerpt;
}

bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        int before = at == text ? ' ' : (unsigned char)at[-1],
            after = (unsigned char)at[strlen(word)];
        if (!isalnum(before) && before != '_' && !isalnum(after) && after != '_')
            return true;
    }
    return false;
}
