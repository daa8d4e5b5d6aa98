/* Writes a first case file for a pair of kernels. What their source does not show is a ?, which the
 * reader of case files refuses at its line. */
#ifndef TWINBENCH_DRAFT_DRAFT_H
#define TWINBENCH_DRAFT_DRAFT_H

#include "source/parse.h"

typedef struct {
    const char *path; /* as the case file is to give it */
    Parsed parsed;
    const Declaration *kernel; /* NULL for an absent side */
} DraftSide;

/* `open_lines` is the number of lines that have a ?. */
Status draft_write(const DraftSide sides[API_COUNT], Arena *arena, Text *out, size_t *open_lines,
                   Error *error);

#endif
