/* Writing down a program's code and its kernels. */
#ifndef TWINBENCH_CAPTURE_CODE_H
#define TWINBENCH_CAPTURE_CODE_H

#include "capture/events.h"

typedef struct {
    uint32_t number; /* 0 for code that was not seen */
    uint64_t hash;
    CodeKind kind;
} CapturedCode;

/* How OpenCL C is compiled. */
typedef struct {
    const char *flags;
    const char **given_names, **given_texts; /* the headers that clCompileProgram is passed */
    size_t given_count;
    bool searches_folder_last; /* the compiler tries the working folder after each -I */
} SourceBuild;

/* `build` is NULL for a binary. A source must end with a NUL. The files that it includes are kept
 * with it, from where the compiler would find them now. Conditions are not evaluated. */
CapturedCode capture_code(CodeKind kind, const void *bytes, size_t size, const SourceBuild *build);

/* It lasts as long as the process. */
typedef struct {
    uint32_t number;
    unsigned unreplayable;
    uint64_t launch_count; /* under the lock */
} CapturedKernel;

/* Appends to the `parameters` of capture_kernel. */
void capture_parameter(Text *parameters, AddressSpace space, bool is_const, const char *name,
                       const char *type);

/* One for each name and code. */
CapturedKernel *capture_kernel(const char *name, CapturedCode code, const Text *parameters,
                               size_t parameter_count);

#endif
