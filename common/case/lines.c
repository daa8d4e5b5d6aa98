#include "case/lines.h"

#include "base/phrase.h"

#include <ctype.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool decode_utf16(const Text *contents, Text *decoded)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t left = contents->length, room = 2 * left;
    char *from = contents->bytes, *start = reallocate(NULL, room, 1), *to = start;
    bool whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    text_append(decoded, start, (size_t)(to - start));
    free(start);
    iconv_close(converter);
    return whole;
}

Status text_decode(const Text *contents, Text *decoded, Error *error)
{
    static const char UTF8_MARK[] = "\xef\xbb\xbf", DOS_END = '\x1a';
    const char *bytes = text_string(contents);
    bool readable = true;
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff")) {
        readable = decode_utf16(contents, decoded);
    } else {
        size_t mark = starts_with(bytes, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
        text_append(decoded, bytes + mark, contents->length - mark);
    }
    if (!readable || strlen(text_string(decoded)) != decoded->length)
        return FAIL(
            error, STATUS_USAGE,
            "it is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8");
    if (decoded->length && decoded->bytes[decoded->length - 1] == DOS_END)
        decoded->bytes[--decoded->length] = '\0';
    return STATUS_OK;
}

static bool starts_comment(const char *at, bool after_space)
{
    if (*at == ';')
        return after_space || !at[1] || isspace((unsigned char)at[1]);
    return after_space && *at == '#';
}

/* Where the line's last word before any comment ends. */
static const char *end_of_words(const char *start, const char *end)
{
    /* Later in a line, // may be Python's division, and `n // 256` must not be read as n. */
    if (starts_with(start, "//"))
        return start;
    const char *last = start;
    for (const char *at = start; at < end; at = skip_spaces(last)) {
        if (starts_comment(at, at == start || at > last))
            break;
        /* An apostrophe inside a word, or one that nothing closes, quotes nothing. */
        bool opens =
            *at == '"' || (*at == '\'' && (at == start || !isalnum((unsigned char)at[-1])));
        const char *close = opens ? memchr(at + 1, *at, (size_t)(end - at - 1)) : NULL;
        last = (close ? close : at) + 1;
    }
    return last;
}

int lines_next(Lines *lines, Text *line)
{
    int number = 0;
    line->length = 0;
    for (bool continues = true; continues && *lines->at;) {
        Text physical = {0};
        text_append(&physical, lines->at, strcspn(lines->at, "\r\n"));
        lines->at += physical.length;
        lines->at += starts_with(lines->at, "\r\n") ? 2 : *lines->at != '\0';
        lines->lines_read++;
        const char *start = skip_spaces(physical.bytes);
        const char *end = end_of_words(start, physical.bytes + physical.length);
        if (end > start) {
            number = number ? number : lines->lines_read;
            continues = strchr(",(\\", end[-1]) != NULL;
            text_append(line, start, (size_t)(end - start) - (end[-1] == '\\'));
            text_add(line, continues ? " " : "");
        }
        text_release(&physical);
    }
    return number;
}

const char *unquote(const char *text, Arena *arena)
{
    bool opens = *text == '"' || *text == '\'';
    const char *close = opens ? strchr(text + 1, *text) : NULL;
    return close && !close[1] ? arena_copy(arena, text + 1, (size_t)(close - text - 1)) : text;
}

const char *named_list(const char *text, Arena *arena, Strings *items)
{
    const char *open = strchr(text, '('), *inside = open ? phrase_inside(open, arena) : NULL;
    *items = phrase_split(inside ? inside : "", arena);
    return phrase_trim(text, open, arena);
}

/* Gives what follows the word, or NULL if a quote is left open. */
static const char *read_word(const char *at, Text *word)
{
    char quote = 0;
    for (; *at && (quote || skip_spaces(at) == at); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && quote != '\'' && at[1] && strchr(quote ? "\"\\" : "\"\\' ", at[1]))
            text_append(word, ++at, 1);
        else
            text_append(word, at, 1);
    }
    return quote ? NULL : at;
}

Status split_words(const char *text, Arena *arena, Strings *words, Error *error)
{
    for (const char *at = skip_spaces(text); *at; at = skip_spaces(at)) {
        Text word = {0};
        at = read_word(at, &word);
        if (word.length)
            strings_add(words, arena, word.bytes);
        text_release(&word);
        if (!at)
            return FAIL(error, STATUS_USAGE, "a quote is not closed in '%s'",
                        phrase_excerpt(text).text);
    }
    return STATUS_OK;
}
