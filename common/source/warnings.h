/* A compiler's warnings: out of its log, and into a job's notes. */
#ifndef TWINBENCH_SOURCE_WARNINGS_H
#define TWINBENCH_SOURCE_WARNINGS_H

#include "base/note.h"

typedef struct {
    const char *file, *message;
    unsigned long line;
    unsigned long number; /* nvcc's own, or 0 */
} Warning;

/* Moves `log` past the next warning that has a file and a line. False if there is none. */
bool warning_next(const char **log, Arena *arena, Warning *warning);

/* Adds the warning's sentence, unless it is there already. */
void warning_add(Strings *sentences, const char *compiler, const Warning *warning, Arena *arena);

/* Adds the first few sentences to `notes`, and says how many more there are. */
void warnings_note(const Strings *sentences, Notes *notes, Arena *arena);

/* The log from the line of its first error on, so that warnings cannot crowd that out. */
const char *log_from_first_error(const char *log);

/* The log with each NAME:LINE: made into FILE:LINE:, counting from after `skipped` lines. */
const char *log_renumbered(const char *log, const char *name, const char *file, size_t skipped,
                           Arena *arena);

#endif
