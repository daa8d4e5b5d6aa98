/* Text for a terminal. Names and logs come from devices and files, so none is trusted. */
#ifndef TWINBENCH_BASE_TERMINAL_H
#define TWINBENCH_BASE_TERMINAL_H

#include "base/text.h"

enum { TERMINAL_COLUMNS = 100, NOT_UTF8 = -1 };

typedef struct {
    int code; /* or NOT_UTF8, for one byte that starts no character */
    size_t length, columns;
} Character;

Character character_at(const char *at);

/* Appends the string with '?' for each control character, newline included, each character that
 * reorders text, and each byte that is not UTF-8. */
void text_add_printable(Text *text, const char *string);

/* How many columns a printable string takes. */
size_t terminal_width(const char *string);

/* Appends the string, made printable and folded at spaces to fit the terminal, and a newline.
 * `lead` starts the first line, and the others are indented as far. Newlines are kept. */
void text_add_wrapped(Text *text, const char *lead, const char *string);

/* Writes "twinbench: MESSAGE" to standard error, made printable but for its newlines. */
void print_notice(const char *message);

#endif
