/* Recovers the flags of a CUDA build: it starts from those that the machine code shows, and tries
 * others until the source gives the same machine code. */
#ifndef TWINBENCH_PORT_FLAGS_H
#define TWINBENCH_PORT_FLAGS_H

#include "source/cubin.h"
#include "source/machine_code.h"

/* Recorded kernels of one module. */
typedef struct {
    Strings names; /* demangled */
    const MachineCode *codes;
    Strings variables;
    Shape group; /* of a launch, which suggests values for macros */
} Wanted;

#define NOT_REBUILT SIZE_MAX

typedef struct {
    Source source;
    size_t distance;       /* the sum of machine_code_distance; or NOT_REBUILT */
    const char *failure;   /* why it was not rebuilt */
    bool is_other_toolkit; /* than the recorded one, so it is unlikely to be identical */
} Rebuild;

/* Compiles the source as it is, for the wanted kernels. */
Rebuild rebuild_as_given(const Source *source, const Wanted *wanted, Arena *arena);

/* The nearest that was found. The source has only its architecture and folders as flags. No new
 * build starts after `deadline_ns`, on the host's clock. */
Rebuild rebuild_with_flags(const Source *source, const Wanted *wanted, uint64_t deadline_ns,
                           Arena *arena);

#endif
