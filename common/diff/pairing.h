/* Finds what corresponds to what in two recordings: kernels (pairing.c), their launches (chains.c),
 * their buffers (operands.c) and their values (arguments.c). They choose with matching.c. */
#ifndef TWINBENCH_DIFF_PAIRING_H
#define TWINBENCH_DIFF_PAIRING_H

#include "diff/diff.h"

/* Fills in the rest of the Diff. A --pair or --ignore that names nothing is STATUS_USAGE. */
Status diff_pair(Diff *diff, Error *error);

/* Sets the partners, once the kernels and their buffers are paired. */
void pair_launches(Diff *diff);

/* One side's kernel, as the source or the linker spells it; or NULL. */
Kernel *diff_kernel_named(const Diff *diff, size_t side, const char *name);

/* Fails, with the near name or those of the sides from `first` to `last`. */
Status diff_unknown_kernel(Diff *diff, size_t first, size_t last, const char *name, Error *error);

/* A buffer's contents around one launch. */
typedef struct {
    const Operand *operand;
    Region region;
    const char *bytes[2]; /* by Moment; NULL if not stored */
    bool is_written;
} BufferState;

typedef struct {
    BufferState *items;
    size_t count;
} BufferStates;

BufferState buffer_state(Diff *diff, const Operand *operand, const Event *launch);

/* All of a kernel's, in its first launch that has data. */
BufferStates kernel_buffers(Diff *diff, size_t side, const Kernel *kernel, Arena *arena);

/* From 0 to 1; and 1 only for equal bytes that are not all zero. */
double buffers_likeness(const BufferState *a, const BufferState *b, Moment moment);

/* Whether they have as many values, or one has so few more that it may be padding. */
bool buffers_fit(const BufferState *a, const BufferState *b);

bool operands_share_name(const Operand *a, const Operand *b);

/* Whether one is real and the other an integer. */
bool types_clash(Type a, Type b);

/* Sets the pair's buffers. `forced` has the names that the user paired: two for each. */
Status pair_buffers(Diff *diff, KernelPair *pair, const BufferStates states[2],
                    const Strings *forced, Error *error);

/* An argument that two launches take by value. */
typedef struct {
    const Operand *operands[2]; /* one is NULL for a value that only one side takes */
    const char *bytes[2];
    uint64_t sizes[2];
    Type types[2]; /* a side whose type is unknown has the other's, if that fits its size */
    double gap;
    Scalar scalar;   /* that the gap is of */
    bool is_certain; /* both take it, and they share its name or no other value could be meant */
} ValuePair;

typedef struct {
    ValuePair *items;
    size_t count;
} ValuePairs;

/* Of its small values, in any order. A struct is left out, since it may hold addresses. */
uint64_t values_hash(const RecordedCall *call);

/* By name, then by being equal, and then by type and order. */
ValuePairs pair_values(const LaunchPair *pair, Arena *arena);

/* As in 0.25, or (1, 2); the bytes in hexadecimal, for a struct or an unknown type. */
const char *value_text(const ValuePair *value, size_t side, Arena *arena);

/* A sentence on the first of the two launches' samplers, taken in order, whose modes differ; or
 * NULL. */
const char *samplers_unlike(const Diff *diff, const LaunchPair *pair, Arena *arena);

/* From 0 to 1: how many of a sample of the values are `within` that fraction of each other,
 * whatever their type. It serves to pair buffers, and never to judge them. Zeros on both sides tell
 * nothing, and if there is nothing else it is LIKENESS_OF_ZEROS. */
#define LIKENESS_OF_ZEROS 0.25
#define ALIKE 0.8            /* a likeness that is no accident */
#define WITHIN_ROUNDING 1e-3 /* of a few launches */
#define WITHIN_FAULT 0.03    /* the same thing, though perhaps slightly wrong */
double likeness(const char *a, const char *b, uint64_t size, double within);

/* The same, of only the values that either launch changed. The rest of a buffer that is used again
 * may be left from another kernel. */
double outputs_likeness(const BufferState *a, const BufferState *b, double within);

/* A candidate pair of items from two lists. */
typedef struct {
    size_t items[2];
    double score;
} Match;

/* Empty when zeroed. */
typedef struct {
    Match *items;
    size_t count;
} Matches;

/* A score that is not above 0 is no candidate. */
void matches_add(Matches *matches, size_t first, size_t second, double score, Arena *arena);

/* Keeps the best, then the best of what that leaves free, and so on; in the first list's order. */
void matches_choose(Matches *matches, Arena *arena);

#endif
