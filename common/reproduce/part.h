/* Replaying one part of a recording: each device checks itself, the launches are compared with a
 * reference, and what is right is timed. */
#ifndef TWINBENCH_REPRODUCE_PART_H
#define TWINBENCH_REPRODUCE_PART_H

#include "diff/kernel_times.h"
#include "replay/check.h"
#include "reproduce/steps.h"

typedef struct {
    TargetNames targets; /* at most two, of one API. Other parts run on their recorded device */
    double rtol;         /* or 0 */
    StopRule rule;
    double timeout_ns; /* as ReplayTask has it */
} ReproduceOptions;

/* A device that has run the recording by itself. */
typedef struct {
    TargetName target;
    DeviceInfo info; /* with no name if the device was not found */
    bool is_recorded_device;
    bool is_checked; /* or else the rest is not set */
    SelfCheck check;
    bool has_printed;
} PartSide;

/* Workers fill it in. Its lists lie in the same block of memory, which is copied back from them. */
typedef struct {
    const ReproduceOptions *options;
    const Recording *recording;
    KernelList kernels;

    PartSide sides[MOST_REPLAY_SIDES];
    size_t side_count;
    Against against;
    Steps steps;
    /* The first of two sides against the recording, where neither reproduces that by itself. */
    Steps anchor;
    Variation *variations[MOST_REPLAY_SIDES]; /* by kernel */

    ProgramTime time;         /* its `stop` is STOP_NOT_YET unless the part was timed */
    KernelTime *kernel_times; /* by kernel */

    /* Why the replay could not go on. A difference may have been found before that. */
    Status status;
    Error error;
    ReplayFailure failure;
} Part;

/* The Part is in the arena, and points into the recording. */
Part *part_replay(const Recording *recording, const ReproduceOptions *options, Arena *arena);

/* Whether the side gave what the program received. A spread, and memory that nothing wrote, are
 * allowed for only on the recorded device. On another they may be the fault. */
bool side_reproduces(const PartSide *side);

/* Whether every side gave that bit for bit. */
bool part_is_decided(const Part *part);

/* NULL if there is none. A doubt about launches is dropped where the downloads have decided. */
const StepFinding *part_difference(const Part *part);
const StepFinding *part_doubt(const Part *part);

#endif
