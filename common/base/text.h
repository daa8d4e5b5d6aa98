/* Strings: one that grows, a short one returned by value, and help with names. */
#ifndef TWINBENCH_BASE_TEXT_H
#define TWINBENCH_BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>

/* Empty when zeroed. The owner calls text_release. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_add(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_shell_word(Text *text, const char *word); /* quoted, unless it is plain */
const char *text_string(const Text *text);              /* never NULL */
void text_release(Text *text);

/* Moves the text into the arena and releases it. */
char *text_finish(Text *text, Arena *arena);

/* A formatted number, name or launch, and never a message, whose length has no bound.
 * `f().text` lasts until the end of the calling statement. */
typedef struct {
    char text[192];
} Label;

Label label_printf(const char *format, ...) PRINTF_LIKE(1);

/* Strings, in an arena. Empty when zeroed. */
typedef struct {
    const char **items;
    size_t count;
} Strings;

void strings_add(Strings *strings, Arena *arena, const char *string); /* copies it */
void strings_printf(Strings *strings, Arena *arena, const char *format, ...) PRINTF_LIKE(3);
bool strings_contain(const Strings *strings, const char *string);
const char *strings_join(const Strings *strings, const char *separator, Arena *arena);

/* strcmp for equality, where NULL equals only NULL. */
bool same_string(const char *a, const char *b);

/* Fails with "unknown KIND 'NAME'", and the near name or else the list of known names. */
Status unknown_name(Error *error, const char *kind, const char *name, const char *const *known,
                    size_t count);

/* Finds a name in a list, in any letter case, or fails as unknown_name does. */
Status choose_name(const char *kind, const char *name, const char *const *known, size_t count,
                   size_t *index, Error *error);

bool starts_with(const char *text, const char *start);

#endif
