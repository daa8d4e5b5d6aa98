/* The steps of a draft: read each kernel, pair their parameters, and write the sections. All of it
 * lives in one arena. */
#ifndef TWINBENCH_DRAFT_PARTS_H
#define TWINBENCH_DRAFT_PARTS_H

#include "source/parse.h"

/* indexing.c. Whether a kernel is of the one kind whose sizes its source shows: each item of a flat
 * launch takes its own element, perhaps under `if (i < bound)`. */
typedef struct {
    const char *item; /* the variable that holds the item's number; or "" */
    Span bound;       /* what that is first compared with; or empty */
    bool is_unclear;  /* it is compared or changed in some further way, or there is none */
    bool sees_groups; /* the body uses its place in a group, or a second axis */
    bool branches;    /* other than on the bound, so an item may write nothing */
} Indexing;

Indexing indexing_read(Span body);
bool indexing_is_item(const Indexing *indexing, Span index); /* `index` is between a buffer's [] */

/* kernel.c. A parameter or a __constant__ variable, and what the kernel does with it. */
typedef struct {
    Parameter
        declared; /* its name is never NULL, and it takes a pointer, a value or local memory */
    bool is_struct, is_read, is_written;
    Span other_use; /* the first that is not of the item's own element; or empty */
} Usage;

typedef struct {
    const char *name;
    const char *fallback; /* its default, or NULL */
} TemplateParameter;

/* The first KERNEL<TEMPLATES><<<PARTS>>>(ARGUMENTS) in the file, as three lists; or all empty. */
typedef struct {
    Span templates, parts, arguments;
    bool has_others; /* that differ from it */
} HostLaunch;

/* Its spans have their macros without arguments expanded. */
typedef struct {
    const char *name; /* with its namespaces */
    Usage *parameters, *symbols;
    TemplateParameter *templates;
    size_t parameter_count, symbol_count, template_count;
    Indexing indexing;
    HostLaunch launch;
    bool has_dynamic_shared;
    Shape required_group;   /* reqd_work_group_size, or zeros */
    uint64_t largest_group; /* __launch_bounds__, or 0 */
} DraftKernel;

Status draft_kernel_read(const Parsed *parsed, const Declaration *declaration, Api api,
                         Arena *arena, DraftKernel *kernel, Error *error);
const TemplateParameter *draft_kernel_template(const DraftKernel *kernel, const char *name);

/* pairing.c. One value or buffer of the case. */
typedef struct {
    const char *name;              /* unique in the case */
    const Usage *sides[API_COUNT]; /* NULL for a side that does not take it */
    Type type;
    bool is_buffer, is_symbol;
    bool is_guess;         /* the names differ, but nothing else has its type and use */
    bool has_unlike_types; /* the names agree, but the types cannot be one */
} Slot;

/* A template's type parameter, or a name that the file leaves for -D to define. */
typedef struct {
    Api api;
    const char *name;
    Type type;
} OpenType;

/* Which of the two kernels' parameters are the same thing, and what their open types stand for. */
typedef struct {
    const DraftKernel *kernels[API_COUNT]; /* NULL for an absent side */
    Slot *slots;
    OpenType *open_types;
    size_t slot_count, open_type_count;
} Pairing;

Pairing pairing_make(const DraftKernel *const kernels[API_COUNT], Arena *arena);

static inline bool slot_is_integer(const Slot *slot)
{
    return !slot->is_buffer && slot->type.lanes == 1 && slot->type.scalar != SCALAR_UNKNOWN &&
           !scalar_is_real(slot->type.scalar);
}

/* NULL for local memory, and for a parameter of OpenCL's that may or may not be one of CUDA's. */
const Slot *pairing_slot(const Pairing *pairing, Api api, const Usage *parameter);
const OpenType *pairing_open_type(const Pairing *pairing, Api api, const char *name); /* or NULL */

/* The parameter's type, with an open one filled in. */
Type pairing_type(const Pairing *pairing, Api api, const Usage *parameter);

/* `wish`, or a variation of it that no slot has. */
const char *pairing_free_name(const Pairing *pairing, const char *wish, Arena *arena);

/* host_launch.c. What the host code in the CUDA file says of the kernel. */
typedef enum { PART_GRID, PART_BLOCK, PART_SHARED, PART_COUNT } LaunchPart;

/* Each of these is as a case file would write it; or NULL if the host does not say, or says it
 * with a variable that is not one of the kernel's integer arguments. */
const char *host_part(const Pairing *pairing, LaunchPart part, Arena *arena);
const char *host_template(const Pairing *pairing, size_t index, Arena *arena);
const char *host_value(const Pairing *pairing, const Slot *slot, Arena *arena); /* a constant */

/* The host's own text of a part; empty if it has none. */
Span host_part_text(const Pairing *pairing, LaunchPart part);
bool host_part_uses(const Pairing *pairing, LaunchPart part, const Slot *slot);

/* data.c and side.c write the sections. */
typedef struct {
    Pairing pairing;
    Arena *arena;
    Text *out;
    size_t open_lines;     /* those with a ? */
    const char *items;     /* the value that counts the items; NULL if the text does not show one */
    const Slot *bound;     /* the parameter that is that value, or NULL */
    bool takes_any_launch; /* every item takes its own elements, and sees no other */
} Draft;

void draft_line(Draft *draft, const char *key, const char *value, const char *comment);

void draft_data(Draft *draft); /* [types], [values] and [buffers] */
void draft_side(Draft *draft, Api api, const char *path);

#endif
