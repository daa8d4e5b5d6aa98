/* Which of two kernels' buffers, and which of their values, are the same thing. */
#ifndef TWINBENCH_DIFF_OPERANDS_H
#define TWINBENCH_DIFF_OPERANDS_H

#include "diff/diff.h"

/* A buffer in one launch. */
typedef struct {
    const Operand *operand;
    Region region;
    const char *bytes[2]; /* by Moment; NULL if not stored */
    bool is_written;
} Specimen;

typedef struct {
    Specimen *items;
    size_t count;
} Specimens;

Specimen specimen_of(Diff *diff, const Operand *operand, const Event *launch);

/* All of a kernel's, in its first launch that has data. */
Specimens specimens_take(Diff *diff, size_t side, const Kernel *kernel, Arena *arena);

/* From 0 to 1; and 1 only for equal bytes that are not all zero. */
double specimens_likeness(const Specimen *a, const Specimen *b, Moment moment);

bool operands_share_name(const Operand *a, const Operand *b);

/* As many values; or so few more that it may be padding. */
bool specimens_fit(const Specimen *a, const Specimen *b);

/* Sets the pair's buffers. `forced` has the names that the user paired: two for each. */
Status pair_buffers(Diff *diff, KernelPair *pair, const Specimens specimens[2],
                    const Strings *forced, Error *error);

typedef struct {
    const Operand *operands[2]; /* one is NULL for a value that only one side takes */
    const char *bytes[2];
    uint64_t sizes[2];
    double gap;
    Scalar scalar; /* that the gap is of */
} ValuePair;

typedef struct {
    ValuePair *items;
    size_t count;
} ValuePairs;

/* By name, then by being equal, and then by type and order. */
ValuePairs pair_values(const LaunchPair *pair, Arena *arena);

/* The type of one side's value, from either side; SCALAR_UNKNOWN if neither's fits its size. */
Type value_type(const ValuePair *value, size_t side);

/* As in 0.25, or (1, 2); the bytes in hexadecimal, where the type is unknown. */
const char *value_text(const ValuePair *value, size_t side, Arena *arena);

#endif
