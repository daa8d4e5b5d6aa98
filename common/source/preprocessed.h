/* What the preprocessor's output tells about a CUDA source: the files that were read, and which
 * lines of the user's own are device code. */
#ifndef TWINBENCH_SOURCE_PREPROCESSED_H
#define TWINBENCH_SOURCE_PREPROCESSED_H

#include "base/text.h"

typedef struct {
    const char *file;
    unsigned long first, last;
} LineRange;

typedef struct {
    Strings files; /* absolute */
    Strings own;   /* those that are neither the system's nor the toolkit's */
    LineRange *device_code;
    size_t device_count;
} Preprocessed;

/* `folder` is where the preprocessor ran. */
Preprocessed preprocessed_read(const char *text, const char *folder, Arena *arena);

/* `file` is spelt as the compiler spells it. */
bool preprocessed_is_device_code(const Preprocessed *source, const char *file, unsigned long line);

#endif
