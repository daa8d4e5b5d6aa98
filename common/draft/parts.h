/* The steps of a draft: read each kernel, pair their parameters, and write the sections. All of it
 * lives in one arena. */
#ifndef TWINBENCH_DRAFT_PARTS_H
#define TWINBENCH_DRAFT_PARTS_H

#include "source/parse.h"

/* indexing.c. Whether a kernel is of the one kind whose sizes its source shows: each item of a flat
 * launch takes its own element, perhaps under `if (i < bound)`. */
typedef struct {
    const char *item;  /* the variable that holds the item's number; or "" */
    const char *bound; /* what that is first compared with; or NULL */
    bool is_unclear;   /* it is compared or changed in some further way, or there is none */
    bool sees_groups;  /* the body uses its place in a group, or a second axis */
    bool branches;     /* other than on the bound, so an item may write nothing */
} Indexing;

Indexing indexing_read(Span body);
bool indexing_is_item(const Indexing *indexing, Span index); /* `index` is between a buffer's [] */

/* kernel.c. A parameter or a __constant__ variable, and what the kernel does with it. */
typedef struct {
    /* It always has a name, and takes a pointer, a value or local memory. Pairing fills in a type
     * that the file leaves open. */
    Parameter declared;
    bool is_symbol, is_struct, is_read, is_written;
    Span other_use; /* the first that is not of the item's own element; or empty */
    Span given;     /* what the host's launch passes for it; or empty */

    /* NULL for local memory, and for a parameter of OpenCL's that may or may not be CUDA's. */
    struct Slot *slot;
} Usage;

typedef struct {
    const char *name;
    Span fallback, given; /* its default, and what the host's first launch gives it; or empty */
    Type type;            /* that pairing chose for it; or unknown */
} TemplateParameter;

typedef enum { PART_GRID, PART_BLOCK, PART_SHARED, PART_COUNT } LaunchPart;

/* All zeros for an absent side. Its spans have their macros without arguments expanded. */
typedef struct {
    const char *name; /* with its namespaces */
    Usage *usages;    /* its parameters, and then its symbols */
    TemplateParameter *templates;
    size_t usage_count, template_count;
    Indexing indexing;
    bool has_dynamic_shared;
    Shape required_group;   /* reqd_work_group_size, or zeros */
    uint64_t largest_group; /* __launch_bounds__, or 0 */
    Strings flags;          /* a -D for each type that pairing filled in */

    Span launch;             /* what the file's first <<<...>>> for it encloses; or empty */
    bool has_other_launches; /* that differ from it, so that none of them says anything */
    Span parts[PART_COUNT];
} DraftKernel;

Status draft_kernel_read(const Parsed *parsed, const Declaration *declaration, Api api,
                         Arena *arena, DraftKernel *kernel, Error *error);

/* One value or buffer of the case. */
typedef struct Slot {
    const char *name;              /* unique in the case */
    const Usage *sides[API_COUNT]; /* NULL for a side that does not take it */
    const Usage *first;            /* of those */
    Type type;
    bool is_buffer;
    bool is_guess;         /* the names differ, but nothing else has its type and use */
    bool has_unlike_types; /* the names agree, but the types cannot be one */
} Slot;

static inline bool slot_is_integer(const Slot *slot)
{
    return !slot->is_buffer && slot->type.lanes == 1 && slot->type.scalar != SCALAR_UNKNOWN &&
           !scalar_is_real(slot->type.scalar);
}

typedef struct {
    Arena *arena;
    Text *out;
    DraftKernel kernels[API_COUNT];
    Slot *slots, *end;
    size_t open_lines;     /* those with a ? */
    const char *items;     /* the value that counts the items; NULL if the text does not show one */
    const Slot *bound;     /* the parameter that is that value, or NULL */
    bool takes_any_launch; /* every item takes its own elements, and sees no other */
} Draft;

/* pairing.c. Finds which of the kernels' parameters are the same thing, what their open types stand
 * for, and what counts the items. */
void draft_pair(Draft *draft);

/* host_launch.c. What the host code in the CUDA file says, as a case file would write it; or NULL
 * if it does not say, or uses a variable that is not one of the kernel's integer arguments. */
const char *host_part(const Draft *draft, LaunchPart part);
const char *host_template(const Draft *draft, const TemplateParameter *parameter);
const char *host_value(const Draft *draft, const Slot *slot); /* a constant */

/* data.c and side.c write the sections. */
void draft_line(Draft *draft, const char *key, const char *comment, const char *format, ...)
    PRINTF_LIKE(4);
void draft_data(Draft *draft); /* [types], [values] and [buffers] */
void draft_side(Draft *draft, Api api, const char *path);

#endif
