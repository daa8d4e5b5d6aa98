#include "base/note.h"

void notes_add(Notes *notes, Arena *arena, Severity severity, const char *code, const char *format,
               ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    if (!notes_have_text(notes, text))
        *ARENA_PUSH(arena, notes->items, notes->count) =
            (Note){arena_string(arena, code), severity, text};
}

void notes_append(Notes *notes, Arena *arena, const Notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        notes_add(notes, arena, more->items[i].severity, more->items[i].code, "%s",
                  more->items[i].text);
}

const Note *notes_find(const Notes *notes, const char *code)
{
    for (size_t i = 0; i < notes->count; i++)
        if (same_string(notes->items[i].code, code))
            return &notes->items[i];
    return NULL;
}

bool notes_have_text(const Notes *notes, const char *text)
{
    for (size_t i = 0; i < notes->count; i++)
        if (same_string(notes->items[i].text, text))
            return true;
    return false;
}

bool notes_warn(const Notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        if (notes->items[i].severity == NOTE_WARNING)
            return true;
    return false;
}
