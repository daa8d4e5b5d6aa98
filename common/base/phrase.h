/* Taking apart what people type: spaces, brackets, and lists with commas. Results are copies, in
 * the arena. */
#ifndef TWINBENCH_BASE_PHRASE_H
#define TWINBENCH_BASE_PHRASE_H

#include "base/text.h"

/* Web pages and word processors add no-break and thin spaces, which count here too. */
const char *skip_spaces(const char *at);

/* From `start` up to `end`, without the spaces at either end. NULL is the end of the string. */
char *phrase_trim(const char *start, const char *end, Arena *arena);

/* The length of the C identifier at `at`, or 0. */
size_t identifier_length(const char *at);
bool has_word(const char *text, const char *word); /* not as a part of a longer name */
bool is_identifier(const char *text);

/* The bracket that closes the (, [ or { at `open`, or NULL. */
const char *closing_bracket(const char *open);

/* What is inside the brackets, if `text` is a bracketed group and nothing else; or NULL. */
char *phrase_inside(const char *text, Arena *arena);

/* What is inside the brackets, if `text` is NAME(...) in any letter case; or NULL. */
char *phrase_call(const char *text, const char *name, Arena *arena);

/* The trimmed parts between the commas that no bracket encloses. Blank text has none. */
Strings phrase_split(const char *text, Arena *arena);

/* The text for a message: cut short where it is long. */
Label phrase_excerpt(const char *text);

#endif
