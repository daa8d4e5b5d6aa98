#include "source/preprocessed.h"

#include "base/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Preprocessed found;
    Arena *arena;
    const char *folder, *toolkit, *file;
    unsigned long line;
    bool in_own_file, in_device_code;
    long depth; /* of braces, within device code */
} Scan;

/* # LINE "FILE" FLAGS, where the flag 1 enters a file, and 3 marks it as the system's. */
static void read_marker(Scan *scan, const char *marker)
{
    char *at;
    scan->line = strtoul(marker + 1, &at, 10);
    Text name = {0};
    for (at += strspn(at, " ") + 1; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
        text_append(&name, at, 1);
    }
    scan->file = text_finish(&name, scan->arena);
    const char *path = path_join(scan->folder, scan->file, scan->arena);
    if (!scan->toolkit && same_string(path_name(path), "cuda_runtime.h"))
        scan->toolkit = arena_copy(scan->arena, path, (size_t)(path_name(path) - path));
    scan->in_own_file =
        !memchr(at, '3', strcspn(at, "\n")) && !(scan->toolkit && starts_with(path, scan->toolkit));
    if (!starts_with(at, "\" 1") || *scan->file == '<' || strings_contain(&scan->found.files, path))
        return;
    strings_add(&scan->found.files, scan->arena, path);
    if (scan->in_own_file)
        strings_add(&scan->found.own, scan->arena, path);
}

static void mark_line(Scan *scan)
{
    Preprocessed *found = &scan->found;
    if (!found->device_count || found->device_code[found->device_count - 1].file != scan->file ||
        found->device_code[found->device_count - 1].last + 1 < scan->line)
        *ARENA_PUSH(scan->arena, found->device_code, found->device_count) =
            (LineRange){scan->file, .first = scan->line};
    found->device_code[found->device_count - 1].last = scan->line;
}

/* The closing quote. A ' after a digit only separates digits. */
static const char *skip_literal(const char *line, const char *at, const char *end)
{
    char quote = *at;
    if (quote == '\'' && at > line && isxdigit((unsigned char)at[-1]))
        return at;
    while (++at < end && *at != quote)
        at += *at == '\\';
    return at;
}

/* Device code runs from its attribute to the end of that declaration. */
static void read_code(Scan *scan, const char *line, const char *end)
{
    for (const char *at = line; at < end; at++) {
        if (*at == '"' || *at == '\'') {
            at = skip_literal(line, at, end);
        } else if (scan->in_device_code) {
            mark_line(scan);
            scan->depth += (*at == '{') - (*at == '}');
            scan->in_device_code = scan->depth > 0 || (*at != '}' && *at != ';');
        } else if (starts_with(at, "((global))") || starts_with(at, "((device))") ||
                   starts_with(at, "((constant))")) {
            scan->in_device_code = true;
            scan->depth = 0;
        }
    }
}

Preprocessed preprocessed_read(const char *text, const char *folder, Arena *arena)
{
    Scan scan = {.arena = arena, .folder = folder};
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (starts_with(line, "# ") && memchr(line, '"', (size_t)(end - line))) {
            read_marker(&scan, line);
            continue;
        }
        /* A system header's macro is marked as the system's, even within a user's function. */
        if (scan.in_own_file || scan.in_device_code)
            read_code(&scan, line, end);
        scan.line++;
    }
    return scan.found;
}

bool preprocessed_is_device_code(const Preprocessed *source, const char *file, unsigned long line)
{
    for (size_t i = 0; i < source->device_count; i++) {
        const LineRange *range = &source->device_code[i];
        if (range->first <= line && line <= range->last && same_string(range->file, file))
            return true;
    }
    return false;
}
