/* How a kernel gets from its place in the launch to its elements, as far as its source shows. That
 * decides which other launches it may be given. Values are followed by name, through variables,
 * macros and functions, and with no regard for scope. */
#ifndef TWINBENCH_EXPLAIN_INDEX_USE_H
#define TWINBENCH_EXPLAIN_INDEX_USE_H

#include "source/parse.h"

/* What a value is computed from. These are for the first axis: see on_axis. */
typedef unsigned Inputs;
enum {
    GROUP_INDEX = 1,
    LOCAL_INDEX = 2,
    GROUP_SIZE = 4,
    GROUP_COUNT = 8,
    GLOBAL_INDEX = GROUP_INDEX | LOCAL_INDEX | GROUP_SIZE,
    GLOBAL_SIZE = GROUP_SIZE | GROUP_COUNT,
    ANY_INDEX = (GROUP_INDEX | LOCAL_INDEX) * 0x111 /* on any axis */
};

static inline Inputs on_axis(Inputs inputs, size_t axis)
{
    return inputs << 4 * axis;
}

typedef struct {
    bool is_guarded; /* it uses the group's index only after comparing it with a bound */
    bool strides;    /* it has a loop that steps by the size of the whole launch */
    bool is_tiled;   /* it scales or looks up the group's index without the group's size */
} AxisUse;

/* All zeros for a kernel with no source. */
typedef struct {
    const Declaration **reached; /* the kernel, and all that it names */
    struct Derived {
        const char *name;
        Inputs inputs;
        bool reaches_memory; /* a function or a macro that may */
    } * derived;
    size_t reached_count, derived_count;

    AxisUse axes[AXES];
    bool has_local_array; /* of a size that it declares */
    bool cooperates;      /* it has local memory, barriers or shuffles */
} IndexUse;

IndexUse index_use_read(const Parsed *parsed, const Declaration *kernel, Arena *arena);

Inputs index_use_inputs(const IndexUse *use, Span words);

static inline bool index_use_strides(const IndexUse *kernel)
{
    return kernel->axes[0].strides || kernel->axes[1].strides || kernel->axes[2].strides;
}

/* What `get_local_size(0)` or `blockDim.x` gives, if one starts at `at`; or 0. */
Inputs launch_term_at(Span words, size_t at, size_t *length);

/* The words from `at` to the next comma, semicolon or closing bracket that is not nested. */
Span expression_at(Span words, size_t at);

/* The index after the statement that starts at `at`, without any `else`. */
size_t statement_end(Span words, size_t at);

/* The words on either side of `at`, as far as semicolons and braces. */
Span statement_around(Span words, size_t at);

bool declares_local_array(Span statement);

#endif
