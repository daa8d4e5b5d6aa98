/* Compiles a user's CUDA source to a cubin and PTX, in another process and with no device. */
#ifndef TWINBENCH_SOURCE_CUDA_COMPILER_H
#define TWINBENCH_SOURCE_CUDA_COMPILER_H

#include "model/job.h"
#include "source/binary.h"
#include "source/build_cache.h"

/* `architecture` is 90 for sm_90; or 0 to leave it to the source's flags and the compiler. */
Status cuda_compile(const Source *source, int architecture, Arena *arena, Compiled *compiled,
                    Error *error);

/* Makes a cubin of PTX, for the architecture that the PTX names. */
Status cuda_assemble(const char *ptx, Arena *arena, Binary *cubin, Error *error);

/* All that the compiler is given for it. */
Strings cuda_flags(const Source *source, int architecture, Arena *arena);

#endif
