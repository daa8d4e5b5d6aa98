/* The whole numbers that a kernel's compiler knows by name: macros of its files and its flags,
 * constants, and its template's arguments. */
#ifndef TWINBENCH_EXPLAIN_SIZES_H
#define TWINBENCH_EXPLAIN_SIZES_H

#include "explain/side_code.h"

typedef struct {
    const char *name;
    Span written;    /* what defines it; nothing for a template's argument */
    size_t position; /* among the template's arguments */
    bool is_derived; /* from other sizes */
    uint64_t value;

    /* Where the kernel uses it. */
    bool sizes_array; /* in the size of a local array */
    bool in_index;    /* in a statement with a thread's or a group's index */
    bool in_code;     /* in a function, other than in the size of a local array */
} Size;

typedef struct {
    Size *items;
    size_t count;
    Strings arguments; /* of the template */
} Sizes;

/* Those that the kernel of one launch reaches. */
Sizes sizes_read(const SideCode *side, size_t launch, Arena *arena);

/* Works out the derived ones again, after others have been given new values. */
void sizes_derive(Sizes *sizes, Arena *arena);

const Size *size_named(const Sizes *sizes, const char *name); /* in any letter case; or NULL */
const Size *size_valued(const Sizes *sizes, uint64_t value);  /* or NULL */

#endif
