/* Finds where the text that a program compiled at run time stands in the user's own files. */
#ifndef TWINBENCH_SOURCE_USER_FILES_H
#define TWINBENCH_SOURCE_USER_FILES_H

#include "base/text.h"

/* The file has the line's bytes at `offset`, but for its line end. In a string, the file's line may
 * have more before and after them. */
typedef struct {
    const char *path; /* absolute; NULL for a line that is in no file, as a #define put in front */
    size_t offset;
    size_t line;         /* from 1 */
    const char *closer;  /* what ends the raw or triple-quoted string that it is in; or NULL */
    bool is_quoted;      /* it is in an ordinary string, which has escapes */
    size_t quoted_end;   /* there, the offset of its \n or of the closing quote */
    bool is_in_template; /* other lines of its file have placeholders, which the text lacks */
} LineOrigin;

typedef struct {
    LineOrigin *items; /* one for each line of the text, in order */
    size_t count;
} LineOrigins;

/* Looks in the files and folders of `given`, and then under `folder`, which may be NULL; and if
 * those have nothing, under the working folder. A line has an origin only where the text holds all
 * of a file, of one of its strings, or of a run of adjacent strings; or all of a given file but its
 * lines with placeholders. The longest wins. Of equal ones the nearest does, and none if several
 * are as near. */
LineOrigins user_files_trace(const char *text, const Strings *given, const char *folder,
                             Arena *arena);

/* Adds the files with one of the endings, which spaces separate, from the folder and those below
 * it, the nearest first. It gives up on a very large tree. */
void user_files_under(const char *folder, const char *endings, Strings *paths, Arena *arena);

#endif
