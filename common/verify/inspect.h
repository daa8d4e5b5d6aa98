/* What a compiler tells of a kernel that is never launched, and whether the elements that it takes
 * have the sizes that its buffers and its twin give them. */
#ifndef TWINBENCH_VERIFY_INSPECT_H
#define TWINBENCH_VERIFY_INSPECT_H

#include "backend/platform.h"
#include "model/case.h"
#include "source/parameters.h"

/* Lives in an arena. */
typedef struct {
    const KernelCall *call; /* NULL until it has been inspected, and found to fit */
    Parameter *parameters;  /* one for each argument */
    const char *precision, *flags;
    Notes notes;
} Inspection;

/* Checks the call against a program that has been built. */
Status inspect_program(const Backend *backend, Device *device, Program *program,
                       const KernelCall *call, Arena *arena, Inspection *found, Error *error);

/* Builds it first. nvcc needs no device. OpenCL's compiler belongs to one, and any will do. */
Status inspect_source(Platforms *platforms, const Source *source, const KernelCall *call, Math math,
                      Arena *arena, Inspection *found, Error *error);

/* Whether the kernel takes as structs or three-lane vectors, which the APIs may lay out
 * differently, a buffer that is not declared so. */
bool inspection_has_layouts(const Side *side, const Inspection *found);

/* Warns of each buffer that cannot be an array of what the kernel takes. A struct that is declared
 * with another size than the kernel's is STATUS_USAGE. */
Status check_element_sizes(const Side *side, const Inspection *found, Arena *arena, Notes *notes,
                           Error *error);

/* STATUS_CHECK if the twins step through a buffer in elements of unlike sizes. */
Status check_twin_sizes(const Side *side, const Inspection twins[API_COUNT], Arena *arena,
                        Notes *notes, Error *error);

#endif
