/* A side together with the code that its kernels reach, which is what experiments compare. */
#ifndef TWINBENCH_EXPLAIN_SIDE_CODE_H
#define TWINBENCH_EXPLAIN_SIDE_CODE_H

#include "explain/code.h"
#include "model/case.h"
#include "result/result.h"

typedef struct {
    const Source *source;
    Code code;
} SourceCode;

/* The caller sets the first four, and side_code_read the rest. */
typedef struct {
    const char *name;
    Side side;
    Figures figures; /* of its compiled code, before any change */
    bool absent;     /* it has no device here */

    StepList kernels; /* each launch, with one for each turn where the turns differ */
    SourceCode *sources;
    size_t source_count;
    bool readable; /* every kernel was found in its source */
} SideCode;

void side_code_read(SideCode *side, Arena *arena);

/* A copy with steps and sources of its own, and with no twin or reference to be held to. */
Side side_copy(const Side *side, Arena *arena);

/* The same, as the other API has it. False if it has no twin. */
bool side_copy_twin(const Side *side, Arena *arena, Side *twin);

/* Each launch of a kernel, with one for each turn where the turns differ. */
StepList every_kernel(const Side *side, Arena *arena);

/* The side's code for one of its sources. */
const SourceCode *side_code_of(const SideCode *side, const Source *source);

/* Whether its code has one of the words, which spaces separate. */
bool side_code_has(const SideCode *side, const char *words);

/* Whether the two launch steps of the same names, in the same order. */
bool side_codes_pair(const SideCode *a, const SideCode *b);

/* Whether any launch is given a buffer that holds doubles. */
bool side_code_takes_doubles(const SideCode *side);

static inline Api side_api(const SideCode *side)
{
    return side->side.target.api;
}

#endif
