/* What the files behind steps.h share. */
#ifndef TWINBENCH_REPRODUCE_STEPPER_H
#define TWINBENCH_REPRODUCE_STEPPER_H

#include "reproduce/steps.h"
#include "reproduce/values.h"

/* The host's copies of one allocation, around one launch. */
typedef struct {
    const Allocation *allocation;
    char *before;
    char *after[MOST_REPLAY_SIDES]; /* by side */
    char *again;                    /* after a repeat */
    char *steady; /* the judged side's `after`, with the reference's values where noise explains the
                     gap */
    double spread;     /* the widest gap that any repeat showed */
    bool is_unsettled; /* some run left other bytes than the reference's */
} Copies;

typedef struct {
    size_t seen;   /* launches */
    size_t doubts; /* gaps that its variation left unjudged */
    double spread; /* the widest beside those */
} KernelHistory;

typedef struct {
    const StepRequest *request;
    Steps *steps;
    size_t last_side; /* the one that is judged */
    BufferTypes types;
    KernelHistory *histories;
    double comparing_ns, repeating_ns; /* estimates of what each has cost */

    const Event *launch; /* the present one, or the last; or NULL */
    const Event *last_repeated;
    Arena arena; /* lasts for one command */
    Copies *copies;
    size_t copy_count;
    char *room; /* for the copies' bytes */
    size_t room_size;

    /* Against the recording: launches whose values it lacks; or NULL. The last is the first of them
     * whose checksums show equal inputs and unequal outputs. */
    const Event *first_uncompared, *last_uncompared, *first_unequal;
} Stepper;

static inline size_t stepper_kernel(const Stepper *stepper)
{
    const KernelList *kernels = stepper->request->kernels;
    return (size_t)(kernel_of(kernels, stepper->launch) - kernels->items);
}

/* ---- copies.c */

/* Makes room for copies of the allocations, in place of any earlier ones. */
Status copies_make(Stepper *stepper, Allocations allocations, Error *error);

bool copies_fit(const Stepper *stepper, Allocations allocations); /* with memory to spare */

/* All that the launch can reach on the first side. */
Status launch_reach(Stepper *stepper, Allocations *reached, Error *error);

/* Makes copies of those, whose `before` is what the first side holds. */
Status copies_take_inputs(Stepper *stepper, Allocations reached, Error *error);

/* Runs the launch on the side with that index, and reads its `after`. */
Status copies_take_outputs(Stepper *stepper, size_t index, Error *error);

/* A rough cost of copying and running the launch, which does not depend on this machine's speed. */
double launch_cost_ns(const Event *launch);

/* ---- repeats.c */

/* Runs the launch again from `before`, and notes how far that is from the side's `after`. */
Status launch_repeat(Stepper *stepper, size_t index, size_t times, Error *error);

/* How often the launch is to be repeated, if nothing else gives a reason. Ask once for each. */
size_t repeats_due(Stepper *stepper);

/* The number of the last launch that may be due. */
uint32_t repeats_end(const StepRequest *request);

/* ---- nudged.c */

/* The last side's output against what was expected. It may use `again` and `steady`. */
Status launch_output_gap(Stepper *stepper, Copies *copies, const char *expected, BufferGap *found,
                         Error *error);

/* ---- judge.c. Each compares the reference's values with those of the last side. */

/* Repeats the launch first, if the gap is beyond rounding. */
Status judge_output(Stepper *stepper, Copies *copies, const char *expected, Error *error);

/* Values that no launch has just written: a launch's inputs, or a download. */
void judge_values(Stepper *stepper, Culprit cause, const Allocation *allocation,
                  const char *const values[2]);

/* A kernel that varies widely may have agreed by luck. */
void judge_variations(Stepper *stepper);

/* Only the first is kept. */
void stepper_doubt(Stepper *stepper, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* As in "launch 3 (blur)", or "the download after launch 3 (blur)". */
const char *stepper_place(Stepper *stepper, Culprit cause);

/* A sentence on the uncompared launches, and how to compare them; empty if there are none. */
const char *stepper_advice(Stepper *stepper);

#endif
