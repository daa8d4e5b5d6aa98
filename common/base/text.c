#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 64 }; /* nothing longer is a slip of the keyboard */

static char *make_room(Text *text, size_t length)
{
    if (!text->bytes || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        text->bytes = reallocate(text->bytes, text->capacity, 1);
    }
    return text->bytes + text->length;
}

void text_append(Text *text, const char *bytes, size_t length)
{
    char *end = make_room(text, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_add(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_printf(Text *text, const char *format, ...)
{
    char brief[256]; /* most strings fit, and are then formatted once */
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length < sizeof brief) {
        text_append(text, brief, length);
        return;
    }
    va_start(arguments, format);
    vsnprintf(make_room(text, length), length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

void text_add_shell_word(Text *text, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=+.,:/%^";
    bool plain = *word && !word[strspn(word, PLAIN)];
    text_add(text, plain ? "" : "'");
    for (const char *at = word; *at; at++)
        text_append(text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    text_add(text, plain ? "" : "'");
}

const char *text_string(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

void text_release(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}

char *text_finish(Text *text, Arena *arena)
{
    char *copy = arena_copy(arena, text->bytes, text->length);
    text_release(text);
    return copy;
}

Label label_printf(const char *format, ...)
{
    Label label;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    if (length >= sizeof label.text)
        memcpy(label.text + sizeof label.text - sizeof "...", "...", sizeof "...");
    return label;
}

void strings_add(Strings *strings, Arena *arena, const char *string)
{
    *ARENA_PUSH(arena, strings->items, strings->count) = arena_string(arena, string);
}

void strings_printf(Strings *strings, Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARENA_PUSH(arena, strings->items, strings->count) = arena_vprintf(arena, format, arguments);
    va_end(arguments);
}

bool strings_contain(const Strings *strings, const char *string)
{
    for (size_t i = 0; i < strings->count; i++)
        if (same_string(strings->items[i], string))
            return true;
    return false;
}

const char *strings_join(const Strings *strings, const char *separator, Arena *arena)
{
    Text text = {0};
    for (size_t i = 0; i < strings->count; i++)
        text_printf(&text, "%s%s", i ? separator : "", strings->items[i]);
    return text_finish(&text, arena);
}

bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_NAME || columns > LONGEST_NAME)
        return LONGEST_NAME;
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

Status unknown_name(Error *error, const char *kind, const char *name, const char *const *known,
                    size_t count)
{
    const char *nearest = NULL;
    size_t best = smaller(strlen(name) / 3 + 1, 3) + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(name, known[i]);
        if (distance < best && distance < strlen(known[i])) {
            best = distance;
            nearest = known[i];
        }
    }
    if (nearest)
        return FAIL(error, STATUS_USAGE, "unknown %s '%s'; did you mean '%s'?", kind, name,
                    nearest);
    Text list = {0};
    for (size_t i = 0; i < count; i++)
        text_printf(&list, "%s%s", i ? ", " : "; choose from ", known[i]);
    error_set(error, "unknown %s '%s'%s", kind, name, text_string(&list));
    text_release(&list);
    return STATUS_USAGE;
}

Status choose_name(const char *kind, const char *name, const char *const *known, size_t count,
                   size_t *index, Error *error)
{
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(name, known[*index]) == 0)
            return STATUS_OK;
    *index = 0;
    return unknown_name(error, kind, name, known, count);
}

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}
