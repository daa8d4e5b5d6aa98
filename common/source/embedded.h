/* The files of kernels/, and what nvcc made of them, as the Makefile put them in the program. */
#ifndef TWINBENCH_SOURCE_EMBEDDED_H
#define TWINBENCH_SOURCE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name;  /* count.cl, count.cu or count.fatbin */
    const void *bytes; /* with a NUL after the end */
} EmbeddedFile;

extern const EmbeddedFile EMBEDDED_FILES[]; /* up to one with no name */

#endif
