/* What a compiler tells of a kernel that is never launched, and whether the elements that it takes
 * are those that its buffers and its twin have. */
#ifndef TWINBENCH_VERIFY_INSPECT_H
#define TWINBENCH_VERIFY_INSPECT_H

#include "backend/platform.h"
#include "model/case.h"
#include "source/parameters.h"

#define NOTE_ELEMENTS_DIFFER "element-sizes-differ"

/* Lives in an arena. */
typedef struct {
    const KernelCall *call; /* NULL until it has been inspected, and found to fit */
    Parameter *parameters;  /* one for each argument */
    const char *precision, *flags;
    Notes notes;
} Inspection;

/* A side's kernels, and what its compiler tells of each. */
typedef struct {
    StepList steps;
    Inspection *found;
} Kernels;

/* Checks the call against a program that has been built. */
Status inspect_program(const Backend *backend, Device *device, Program *program,
                       const KernelCall *call, Arena *arena, Inspection *found, Error *error);

/* Builds it first, on the API's first device if its compiler needs one. */
Status inspect_source(Platforms *platforms, const Source *source, const KernelCall *call, Math math,
                      Arena *arena, Inspection *found, Error *error);

/* Whether the kernel takes as structs or three-lane vectors, which the APIs may lay out
 * differently, a buffer that is not declared so. */
bool inspection_has_layouts(const Side *side, const Inspection *found);

/* Warns of each buffer that cannot be an array of what the kernel takes. A declared struct whose
 * size or fields are not the kernel's is STATUS_USAGE. Sets each buffer's `per_struct`. */
Status check_elements(const Side *side, const Step *step, const Inspection *found, Arena *arena,
                      Notes *notes, Error *error);

/* layout.c: the part of that which compares fields. */
Status check_layouts(const Side *side, const Step *step, const Inspection *found, Arena *arena,
                     Notes *notes, Error *error);

/* How many kernels two sides have as twins, which come in the same order; or 0. */
size_t twin_kernel_count(const Side *a, const Kernels *of_a, const Side *b, const Kernels *of_b);

/* STATUS_CHECK if twins step through a buffer of a's in elements of different sizes. */
Status check_twin_sizes(const Side *a, const Inspection *of_a, const Side *b,
                        const Inspection *of_b, Arena *arena, Notes *notes, Error *error);

#endif
