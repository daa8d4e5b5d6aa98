#include "diff/printed.h"

#include "base/redact.h"
#include "base/terminal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINES_OF_ONE = 10, LINES_OF_EACH = 5, LONGEST_LINE = 400 };

typedef struct {
    const char *bytes;
    size_t size;
} Printout;

static Printout printout_open(const char *path)
{
    struct stat facts = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    void *bytes = file >= 0 && fstat(file, &facts) == 0 && facts.st_size > 0
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    if (file >= 0)
        close(file);
    return bytes == MAP_FAILED ? (Printout){"", 0} : (Printout){bytes, (size_t)facts.st_size};
}

static void printout_close(Printout printout)
{
    if (printout.size)
        munmap((void *)printout.bytes, printout.size);
}

static Printout without_last_newlines(Printout text)
{
    while (text.size && text.bytes[text.size - 1] == '\n')
        text.size--;
    return text;
}

/* Where its last `count` lines start. */
static size_t start_of_last(Printout text, size_t count)
{
    for (const char *end = text.bytes + text.size;
         (end = memrchr(text.bytes, '\n', (size_t)(end - text.bytes)));)
        if (--count == 0)
            return (size_t)(end + 1 - text.bytes);
    return 0;
}

/* A long line keeps its start, so that no secret is parted from its name. */
static void add_line(Strings *lines, const char *start, size_t length, Arena *arena)
{
    size_t kept = length < LONGEST_LINE ? length : LONGEST_LINE;
    char *line = arena_copy(arena, start, kept);
    for (char *at = line; at < line + kept; at++)
        if (!*at || *at == '\t' || *at == '\r')
            *at = *at ? ' ' : '?';
    Text shown = {0};
    text_add_printable(&shown, command_redacted(line, arena));
    text_add(&shown, kept < length ? "..." : "");
    strings_add(lines, arena, text_string(&shown));
    text_release(&shown);
}

static Strings last_lines(Printout text, size_t count, Arena *arena)
{
    Strings lines = {0};
    for (size_t at = start_of_last(text, count), length; at < text.size; at += length + 1) {
        const char *end = memchr(text.bytes + at, '\n', text.size - at);
        length = end ? (size_t)(end - text.bytes) - at : text.size - at;
        add_line(&lines, text.bytes + at, length, arena);
    }
    return lines;
}

Strings printed_last_lines(const char *path, Arena *arena)
{
    Printout whole = printout_open(path);
    Strings lines = last_lines(without_last_newlines(whole), LINES_OF_ONE, arena);
    printout_close(whole);
    return lines;
}

/* Cuts off the lines that both end in, and returns how many those were. */
static size_t drop_equal_lines(Printout texts[2])
{
    size_t count = 0;
    for (; texts[0].size && texts[1].size; count++) {
        size_t starts[2] = {start_of_last(texts[0], 1), start_of_last(texts[1], 1)};
        size_t length = texts[0].size - starts[0];
        if (length != texts[1].size - starts[1] ||
            memcmp(texts[0].bytes + starts[0], texts[1].bytes + starts[1], length) != 0)
            break;
        for (size_t side = 0; side < 2; side++)
            texts[side].size = starts[side] ? starts[side] - 1 : 0;
    }
    return count;
}

void printed_compare(const char *const paths[2], Strings lines[2], Arena *arena)
{
    Printout wholes[2], texts[2], unequal[2];
    for (size_t side = 0; side < 2; side++) {
        wholes[side] = printout_open(paths[side]);
        texts[side] = unequal[side] = without_last_newlines(wholes[side]);
    }
    size_t equal = drop_equal_lines(unequal);
    for (size_t side = 0; side < 2; side++) {
        bool is_cut = equal >= LINES_OF_EACH;
        lines[side] = (Strings){0};
        if (unequal[0].size || unequal[1].size) {
            lines[side] = last_lines(is_cut ? unequal[side] : texts[side], LINES_OF_EACH, arena);
            if (is_cut)
                strings_printf(&lines[side], arena, "[and %zu lines that both print]", equal);
        }
        printout_close(wholes[side]);
    }
}
