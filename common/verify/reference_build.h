/* Compiles a reference into a shared library, with one function that makes its call. */
#ifndef TWINBENCH_VERIFY_REFERENCE_BUILD_H
#define TWINBENCH_VERIFY_REFERENCE_BUILD_H

#include "model/case.h"

#define REFERENCE_ENTRY "twinbench_reference"

/* It takes the address of each argument's buffer or value. */
typedef void ReferenceEntry(void *const *arguments);

typedef struct {
    const char *folder; /* which the caller removes if it is set, even after a failure */
    const char *library;
    const char *warning; /* of a buffer that is passed as another type; or NULL */
} ReferenceBuild;

Status reference_build(const Reference *reference, Arena *arena, ReferenceBuild *build,
                       Error *error);

#endif
