/* A user's file that is compiled already: a cubin, a fat binary, PTX, an OpenCL binary or SPIR-V.
 */
#ifndef TWINBENCH_SOURCE_BINARY_H
#define TWINBENCH_SOURCE_BINARY_H

#include "model/job.h"

typedef struct {
    const char *bytes; /* with a NUL after the end; NULL for a program that has a source */
    size_t size;
} Binary;

bool path_is_binary(const char *path); /* by how its name ends */

bool binary_is_spirv(Binary binary);

/* Reads the source's file into the arena, and sets the facts that a compiler would have. */
Status binary_read(const Source *source, Arena *arena, Binary *binary, JobFacts *facts,
                   Error *error);

/* The names of its variables, where it is NVIDIA's code and is not compressed. Otherwise it gives
 * none, and a note says so. */
Strings binary_variables(Binary binary, const char *path, Arena *arena, JobFacts *facts);

/* The symbol of a kernel in CUDA code, which `name` gives mangled or as the source spells it. */
Status binary_find_kernel(Binary binary, const char *name, Arena *arena, const char **symbol,
                          Error *error);

/* Sets `facts->entry` so, and checks the call against what that name shows of the parameters. */
Status binary_bind(Binary binary, const KernelCall *call, Arena *arena, JobFacts *facts,
                   Error *error);

#endif
