#include "base/terminal.h"

#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* Text is UTF-8 whatever the user's locale is, so that a report is the same everywhere. */
static locale_t utf8(void)
{
    static locale_t locale;
    return locale ? locale : (locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

Character character_at(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return (Character){*at, 1, 1};
    locale_t users = uselocale(utf8());
    wchar_t code = 0;
    size_t length = mbrtowc(&code, at, strnlen(at, 4), &(mbstate_t){0});
    int columns = wcwidth(code);
    uselocale(users);
    if (length > 4 || code > 0x10ffff)
        return (Character){NOT_UTF8, 1, 1};
    return (Character){code, length, columns < 0 ? 1 : (size_t)columns};
}

static bool is_printable(int code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders;
}

static void add_printable(Text *text, const char *string, bool keep_lines)
{
    const char *plain = string; /* from here to `string`, nothing needs replacing */
    while (*string) {
        Character character = character_at(string);
        const char *next = string + character.length;
        if (!is_printable(character.code) && !(keep_lines && *string == '\n')) {
            text_append(text, plain, (size_t)(string - plain));
            text_add(text, keep_lines && *string == '\t' ? " " : "?");
            plain = next;
        }
        string = next;
    }
    text_add(text, plain);
}

void text_add_printable(Text *text, const char *string)
{
    add_printable(text, string, false);
}

/* Passes over characters while they fit in `room` columns, and gives the columns used. */
static const char *advance(const char *string, size_t room, size_t *width)
{
    for (*width = 0; *string && *string != '\n';) {
        Character character = character_at(string);
        if (*width + character.columns > room)
            break;
        *width += character.columns;
        string += character.length;
    }
    return string;
}

size_t terminal_width(const char *string)
{
    size_t width;
    advance(string, SIZE_MAX / 2, &width);
    return width;
}

void text_add_wrapped(Text *text, const char *lead, const char *string)
{
    Text clean = {0};
    add_printable(&clean, string, true);
    size_t indent = terminal_width(lead), width;
    size_t room = indent < TERMINAL_COLUMNS - 2 ? TERMINAL_COLUMNS - indent : 2;
    const char *line = text_string(&clean);
    do {
        const char *end = advance(line, room, &width);
        if (*end && *end != '\n' && *end != ' ') {
            const char *space = memrchr(line, ' ', (size_t)(end - line));
            end = space && space > line ? space : end;
        }
        text_printf(text, "%-*s%.*s\n", (int)indent, lead, (int)(end - line), line);
        lead = "";
        line = *end == '\n' ? end + 1 : end + strspn(end, " ");
    } while (*line);
    text_release(&clean);
}

void print_notice(const char *message)
{
    Text clean = {0};
    add_printable(&clean, message, true);
    fprintf(stderr, "twinbench: %s\n", text_string(&clean));
    text_release(&clean);
}
