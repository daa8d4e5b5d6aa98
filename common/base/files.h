/* Whole files: read up to a limit, and written so that a reader never sees half of one. */
#ifndef TWINBENCH_BASE_FILES_H
#define TWINBENCH_BASE_FILES_H

#include "base/text.h"

#include <stdio.h>

/* Appends the file to `contents`. A file of more than `limit` bytes is refused. */
Status file_read(const char *path, size_t limit, Text *contents, Error *error);

/* The same, for a file that need not be there: "" if it cannot be read. */
char *file_text(const char *path, size_t limit, Arena *arena);

/* Replaces the file in one step; on failure the old file is untouched. A path that is not a
 * regular file, such as /dev/stdout, is written in place. */
Status file_write(const char *path, const void *bytes, size_t length, Error *error);

/* Keeps standard output for what is written to the path "-". From here on, all that this process
 * and its children print goes to standard error. Until then, "-" is a name like any other. */
Status file_reserve_stdout(Error *error);
bool file_is_stdout(const char *path);

/* Fails as file_write would, without touching the file: call it before doing the work. */
Status file_check_writable(const char *path, Error *error);

/* Makes the folder and its parents, where they are missing. */
Status folder_create(const char *path, Error *error);

/* The same, for what may hold a user's data or source: a folder that it makes, other than a parent,
 * is closed to other users. So is a file that file_write_private writes. */
Status folder_create_private(const char *path, Error *error);
Status file_write_private(const char *path, const void *bytes, size_t length, Error *error);

/* As file_write_private, for contents that are not in one piece. The writer need not check its
 * writes. */
typedef void FileWriter(FILE *file, const void *context);
Status file_write_private_by(const char *path, FileWriter *writer, const void *context,
                             Error *error);

/* Removes a file or folder of ours, with all that is in it. Links are removed, and not followed. */
void folder_remove(const char *path);

bool file_is_special(const char *path);       /* no regular file, but it exists or is stdout */
bool same_file(const char *a, const char *b); /* false unless both exist */

const char *path_real(const char *path, Arena *arena);   /* absolute, with no links; or NULL */
const char *path_folder(const char *path, Arena *arena); /* "." for a bare name */
const char *path_name(const char *path);                 /* what follows the last slash */

/* `path` if it is absolute, and otherwise `path` under `folder`. */
const char *path_join(const char *folder, const char *path, Arena *arena);

#endif
