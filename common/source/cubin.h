/* The sections of a cubin, and the names that it defines. */
#ifndef TWINBENCH_SOURCE_CUBIN_H
#define TWINBENCH_SOURCE_CUBIN_H

#include "base/text.h"

#include <stdint.h>

typedef struct {
    Strings kernels;
    Strings variables; /* the user's: __device__, static and __constant__ */
    bool has_managed;  /* some of them are __managed__ */
} CubinSymbols;

/* Adds to `symbols`. Bytes that are no cubin add nothing, and a damaged one is safe to read. */
void cubin_read_symbols(const char *bytes, size_t size, Arena *arena, CubinSymbols *symbols);

typedef struct {
    const char *bytes; /* NULL if there is no such section, or if it does not fit in the cubin */
    size_t size, index;
} CubinSection;

CubinSection cubin_section(const char *bytes, size_t size, const char *name);

/* A kernel, or one of the compiler's own routines that follow it in its section. */
typedef struct {
    const char *name;
    size_t number; /* of its symbol */
    uint64_t offset;
} CubinFunction;

/* Those of one section, up to one with no name. */
const CubinFunction *cubin_functions(const char *bytes, size_t size, size_t section, Arena *arena);

/* The source files that its line information names. */
Strings cubin_source_files(const char *bytes, size_t size, Arena *arena);

#endif
