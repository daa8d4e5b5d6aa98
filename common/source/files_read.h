/* The files that nvcc read, and the paths on which its result therefore depends. */
#ifndef TWINBENCH_SOURCE_FILES_READ_H
#define TWINBENCH_SOURCE_FILES_READ_H

#include "base/text.h"

typedef struct {
    const char *folder; /* in which it ran */
    Strings all;
    Strings own; /* those that are neither the system's nor the toolkit's */
} FilesRead;

void files_read_add(FilesRead *read, const char *preprocessed, Arena *arena);

/* The files that were read, and the places where a new one would be read. Each of `words`, from the
 * flags and the environment, may name a folder. */
Strings files_read_inputs(const FilesRead *read, const Strings *words, Arena *arena);

#endif
