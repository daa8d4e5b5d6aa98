/* One replay, launch by launch. Each launch gets the reference's inputs, so rounding cannot
 * accumulate, and its outputs are compared with the reference's. Some launches run again on the
 * same inputs, to show whether a kernel varies by itself. This runs in the worker. */
#ifndef TWINBENCH_REPRODUCE_STEPS_H
#define TWINBENCH_REPRODUCE_STEPS_H

#include "diff/kernels.h"
#include "replay/worker.h"
#include "result/program.h"

typedef enum {
    AGAINST_NOTHING,   /* launches are only repeated */
    AGAINST_RECORDING, /* its snapshots and downloads */
    AGAINST_DEVICE     /* the first of two sides */
} Against;

/* The widest gap between two runs of one launch, for one kernel on one side. */
typedef struct {
    uint32_t launch; /* 0 if none was seen */
    Label buffer;
    size_t changed, values;
    double gap;
    Scalar scalar;
} Variation;

typedef struct {
    ReplaySide *sides; /* two against a device, and otherwise one */
    Against against;
    const KernelList *kernels;
    const bool *keeps_state; /* by kernel: see kernels_keep_state */
    double rtol;
    uint32_t unwritten;
    bool is_decided;   /* the downloads were reproduced bit for bit, so little effort is spent */
    const Event *stop; /* a command that is known to fail; or NULL */
    Variation *variations[MOST_REPLAY_SIDES]; /* for each side, by kernel; they are added to */
} StepRequest;

/* Plain data, so that it can leave the worker. */
typedef struct {
    const char *code;    /* a note's; NULL if nothing was found */
    const Event *launch; /* where it was found, or the last before that; or NULL */
    Culprit cause;
    Label buffer;
    double element;
    char text[1024];
} StepFinding;

typedef struct {
    size_t compared, unequal; /* launches; the latter were not equal bit for bit */
    size_t uncompared;        /* those whose values the recording lacks */
    size_t repeated;
    double largest;          /* of the gaps that were accepted */
    const Event *largest_at; /* the launch that left it, if that is known */
    StepFinding difference;  /* the replay stops at the first */
    StepFinding doubt;       /* the first thing that could not be judged */
} Steps;

Status steps_take(const StepRequest *request, Steps *steps, Error *error);

#endif
