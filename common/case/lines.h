/* A case file's text as people save it, made into clean lines. */
#ifndef TWINBENCH_CASE_LINES_H
#define TWINBENCH_CASE_LINES_H

#include "base/text.h"

/* Appends the contents as UTF-8, with no byte-order mark. UTF-16 needs its mark to be known. */
Status text_decode(const Text *contents, Text *decoded, Error *error);

typedef struct {
    const char *at;
    int lines_read;
} Lines;

/* Replaces `line` with the next one that is not blank: trimmed, without its comment, and joined
 * to those that continue it. Gives the number that it starts on, or 0 at the end. */
int lines_next(Lines *lines, Text *line);

/* The text without the quotes around it, if it has them. */
const char *unquote(const char *text, Arena *arena);

/* Takes NAME(A, B) apart, and gives what precedes the brackets. Without them there are no items. */
const char *named_list(const char *text, Arena *arena, Strings *items);

/* Splits at spaces, as a shell would, with its quotes and backslashes. Nothing is expanded. */
Status split_words(const char *text, Arena *arena, Strings *words, Error *error);

#endif
