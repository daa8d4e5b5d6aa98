/* A function's parameters, as a compiler gives them. A type is known or unknown, never guessed. */
#ifndef TWINBENCH_MODEL_SIGNATURE_H
#define TWINBENCH_MODEL_SIGNATURE_H

#include "model/type.h"

typedef struct {
    enum {
        TAKES_UNKNOWN,
        TAKES_POINTER,
        TAKES_VALUE,
        TAKES_LOCAL,
        TAKES_IMAGE,
        TAKES_SAMPLER
    } kind;
    Type type;        /* of the value, or of what is pointed to; SCALAR_UNKNOWN if not reported */
    size_t size;      /* of the same, with a three-lane vector as its API pads it; or 0 */
    const char *name; /* or NULL */
    bool is_const;    /* what it points to, as all of OpenCL's constant memory is */

    const char *spelling; /* of the type, or of the name that is not defined; or NULL */

    /* Only the reader of source (source/parse.h) sets the rest. */
    size_t length; /* of a variable that is an array, in elements; or 0 */
    bool is_restrict, in_constant_memory;
    bool never_read; /* a buffer whose elements the function's body at most assigns to */
} Parameter;

/* Lives in the arena of whoever made it. */
typedef struct Signature {
    Parameter *items;
    size_t count;
} Signature;

#endif
