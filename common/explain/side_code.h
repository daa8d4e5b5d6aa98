/* A side together with the code that its kernels reach, which is what experiments compare. */
#ifndef TWINBENCH_EXPLAIN_SIDE_CODE_H
#define TWINBENCH_EXPLAIN_SIDE_CODE_H

#include "explain/index_use.h"
#include "model/case.h"
#include "result/result.h"
#include "source/machine_code.h"

/* The part of a source that its kernels reach: the kernels, and the functions, macros,
 * types and variables that they name, directly or not. Host code is left out. Lives in an arena. */
typedef struct {
    const Source *source;
    Parsed parsed;
    Span words; /* the parsed tokens, with "" for each that is not reached or is in no file */
    const Declaration **kernels; /* those that are launched; a template comes only once */
    IndexUse *index_uses;        /* one for each of those */
    size_t kernel_count;

    bool is_compiled; /* it is a cubin, and `machine` tells of its first kernel */
    MachineCode machine;
    Strings flags; /* the source's; or those that the machine code shows */
} ReachedCode;

/* The index in `words` of a part of a declaration. Only a body may be empty. */
static inline size_t code_index(const ReachedCode *code, Span part)
{
    return (size_t)(part.items - code->parsed.tokens.items);
}

/* The function that has the word anywhere from its head to its end; or NULL. */
const Declaration *code_function_at(const ReachedCode *code, size_t word);

Label code_line(const ReachedCode *code, size_t word); /* as in "k.cl:3" */

/* An argument of one launch, and the parameter that takes it. */
typedef struct {
    size_t launch, position;
    const Argument *argument;
    const Parameter *parameter; /* all zeros if the source does not show it */
    const Declaration *kernel;  /* NULL likewise */
} Binding;

/* The caller sets the fields down to `absent`, and side_code_read the rest. */
typedef struct {
    const char *name;
    Side side;
    Figures figures; /* of its compiled code, before any change */
    bool absent;     /* it has no device here */

    StepList kernels; /* each launch, with one for each turn where the turns differ */
    ReachedCode *sources;
    size_t source_count;
    Binding *bindings;      /* in the order of the launches, up to one with no argument */
    const char *unreadable; /* why not every kernel was found in its source; or NULL */
} SideCode;

void side_code_read(SideCode *side, Arena *arena);

/* A copy with steps and sources of its own, which is not compared with a twin or a reference. */
Side side_copy(const Side *side, Arena *arena);

/* The same, of the side's twin in the other API. False if it has no twin. */
bool side_copy_twin(const Side *side, Arena *arena, Side *twin);

const ReachedCode *side_code_of(const SideCode *side, size_t launch); /* of one of `kernels` */
const Declaration *side_kernel(const SideCode *side, size_t launch);  /* its definition; or NULL */

const IndexUse *side_index_use(const SideCode *side, size_t launch);

/* Where the side first passes the case's value of this name; or else the end of its bindings. */
const Binding *side_value_named(const SideCode *side, const char *name);

/* Whether its code has one of the words, which spaces separate. */
bool side_code_has(const SideCode *side, const char *words);

/* Whether the two launch steps of the same names, in the same order. */
bool side_codes_pair(const SideCode *a, const SideCode *b);

/* Whether any launch is given a buffer of doubles, or is of a template for double. */
bool side_code_takes_doubles(const SideCode *side);

static inline Api side_api(const SideCode *side)
{
    return side->side.target.api;
}

#endif
