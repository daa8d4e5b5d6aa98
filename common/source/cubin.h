/* The names that a cubin defines, from its ELF symbols. */
#ifndef TWINBENCH_SOURCE_CUBIN_H
#define TWINBENCH_SOURCE_CUBIN_H

#include "base/text.h"

typedef struct {
    Strings kernels;
    Strings variables; /* the user's: __device__, static and __constant__ */
    bool has_managed;  /* some of them are __managed__ */
} CubinSymbols;

/* Adds to `symbols`. Bytes that are no cubin add nothing, and a damaged one is safe to read. */
void cubin_read_symbols(const char *bytes, size_t size, Arena *arena, CubinSymbols *symbols);

#endif
