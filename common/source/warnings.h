/* A compiler's warnings: out of its log, and into a job's notes. */
#ifndef TWINBENCH_SOURCE_WARNINGS_H
#define TWINBENCH_SOURCE_WARNINGS_H

#include "base/note.h"

typedef struct {
    const char *file, *message;
    unsigned long line;
    unsigned long number; /* nvcc's own, or 0 */
} Warning;

typedef bool WarningFilter(const Warning *warning, void *context); /* true to show it */

/* Notes the first few of the log's warnings that have a file and a line, and counts the rest. */
void warnings_note(const char *log, const char *compiler, WarningFilter *is_shown, void *context,
                   Notes *notes, Arena *arena);

/* The log from the line of its first error on, so that warnings cannot crowd that out. */
const char *log_from_first_error(const char *log);

/* The log with each NAME:LINE: made into FILE:LINE:, counting from after `skipped` lines. */
const char *log_renumbered(const char *log, const char *name, const char *file, size_t skipped,
                           Arena *arena);

#endif
