/* Comparing two versions of an allocation as `diff` would, by the types that kernels give it. */
#ifndef TWINBENCH_REPRODUCE_VALUES_H
#define TWINBENCH_REPRODUCE_VALUES_H

#include "diff/diff.h"

typedef struct {
    const KernelList *kernels;
    double rtol;             /* from --rtol; or 0 */
    const Event **last_user; /* by allocation: the last launch that took it as an argument */
    const Event *latest;     /* launch */
    Nudger *nudger;          /* or NULL; its runs give the whole allocation */
    void *nudger_context;
} BufferTypes;

const Allocation *argument_allocation(const RecordedArgument *argument); /* or NULL */

/* Call it for each launch in turn, before its values are compared. */
void buffer_types_learn(BufferTypes *types, const Event *launch);

/* The part of an allocation that differs most. It points into the values. */
typedef struct {
    Difference difference;
    Label buffer;
    bool is_doubtful; /* those `beyond` are values that rounding may explain */
} BufferGap;

/* With `earlier`, which both held before the latest launch, the types are that launch's alone.
 * With NULL they are the last user's. Bytes of an unknown type must be equal.
 * The gap's `largest` is 0 where only padding differs. */
BufferGap buffer_gap(const BufferTypes *types, const Allocation *allocation,
                     const char *const values[2], const char *earlier, Arena *arena);

/* Passes the latest launch's inputs in the allocation through values_nudge, and adds to `run`. */
void buffer_nudge(const BufferTypes *types, const Allocation *allocation, unsigned trial,
                  char *bytes, NudgedRun *run);

/* Given two runs of the latest launch on one device, puts the expected value into `steady` wherever
 * that value's own change between the runs could explain its gap. */
void buffer_excuse_noise(const BufferTypes *types, const Allocation *allocation,
                         const char *const runs[2], const char *expected, char *steady,
                         Arena *arena);

/* Whether that side's first value that differs is a replay's poison. */
bool is_left_unwritten(const Difference *difference, size_t side);

/* Puts a download's rows where they lie in the allocation that they came from. */
void download_scatter(const Event *download, const char *rows, char *allocation);

/* Whether the received bytes hold a word of poison where the recorded ones hold a value. */
bool lacks_a_write(const char *received, const char *recorded, size_t size);

/* Zeros each word of poison that was recorded as zero, as fresh memory often is. */
void forgive_zeros(char *received, const char *recorded, size_t size);

#endif
