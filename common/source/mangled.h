/* What a CUDA kernel's mangled name tells: what the source calls it, and its parameters. */
#ifndef TWINBENCH_SOURCE_MANGLED_H
#define TWINBENCH_SOURCE_MANGLED_H

#include "source/parameters.h"

/* Lives in an arena. A name that is not mangled is both of its names, and has no parameters. */
typedef struct {
    const char *name;  /* as a call spells it: ns::sum<float, 256> */
    const char *plain; /* without its template arguments: ns::sum */
    bool has_parameters;
    Signature parameters;
} Demangled;

Demangled demangle(const char *symbol, Arena *arena);

#endif
