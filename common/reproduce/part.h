/* Replaying one part of a recording. Each device checks itself. Where that does not settle it, the
 * recording is compared with itself, as `diff` compares two. What is right is then timed. */
#ifndef TWINBENCH_REPRODUCE_PART_H
#define TWINBENCH_REPRODUCE_PART_H

#include "backend/platform.h"
#include "profile/kernel_times.h"
#include "replay/check.h"
#include "result/program.h"
#include "result/replayed.h"

typedef struct {
    TargetNames targets; /* at most two, of one API. Other parts run on their recorded device */
    double rtol;         /* or 0 */
    StopRule rule;
    double timeout_ns; /* as ReplayTask has it */
} ReproduceOptions;

/* The widest gap between two runs of one launch, for one kernel on one side. */
typedef struct {
    uint32_t launch; /* 0 if none was seen */
    Label buffer;
    size_t changed, values;
    double gap;
    Scalar scalar;
} Variation;

/* A device that has run the recording by itself. */
typedef struct {
    TargetName target;
    DeviceInfo info; /* with no name if the device was not found */
    bool is_recorded_device;
    bool is_checked; /* or else the rest is not set */
    SelfCheck check;
    bool has_printed;
    Variation *variations; /* by kernel */
} PartSide;

/* Workers fill it in. Its lists lie in the same block of memory, which is copied back from them. */
typedef struct {
    const ReproduceOptions *options;
    const Recording *recording;
    KernelList kernels;

    PartSide sides[MOST_REPLAY_SIDES];
    size_t side_count;
    /* As `diff` would answer, in the result's arena; or NULL. The second is of the first device and
     * the recording, where there is one device, or neither reproduces the downloads by itself. */
    const ProgramResult *with_device, *with_recording;
    size_t repeated; /* launches that ran again on equal inputs */

    ProgramTime time;         /* its `stop` is STOP_NOT_YET unless the part was timed */
    KernelTime *kernel_times; /* by kernel */

    /* Why the replay could not go on. A difference may have been found before that. */
    Status status;
    Error error;
    ReplayFailure failure;
} Part;

/* The Part is in the arena, and points into the recording and the result. */
Part *part_replay(const Recording *recording, const ReproduceOptions *options, Result *result,
                  Arena *arena);

/* Whether the side gave what the program received. A spread, and memory that nothing wrote, are
 * allowed for only on the recorded device. On another they may be the fault. */
bool side_reproduces(const PartSide *side);

/* Whether every side gave that bit for bit, which leaves no doubt about the launches. */
bool part_is_decided(const Part *part);

/* The comparison in which results differ; or NULL. */
const ProgramResult *part_difference(const Part *part);

/* Why the part's results are not shown to agree, apart from the recording's own warnings. */
Notes part_doubts(const Part *part, Arena *arena);

/* compare.c: the first side with the second, or with the recording. NULL after a failure, which the
 * Part then has. With a failed command in the Part, only what comes before that is compared. */
const ProgramResult *part_compare(Part *part, bool with_recording, Result *result);

/* varying.c, in a worker: runs some launches again on the same inputs, to set `variations`. */
Status part_find_varying(Part *part, size_t index, const ReplaySide *side, uint32_t unwritten,
                         Error *error);

/* outcome.c: adds the part's divergence, reasons, evidence and notes. */
void outcome_add_part(const Part *part, Result *result);

/* outcome.c: sets the outcome and the answer, once all parts are in. */
void outcome_conclude(Result *result);

/* devices.c: adds the part's devices, their times, and the kernels that vary. */
void devices_add_part(const Part *part, Result *result);

/* As in " in process 2", or "" where the recording has one part. */
static inline Label part_suffix(const Recording *recording)
{
    return recording->part_count > 1 ? label_printf(" in process %zu", recording->part + 1)
                                     : (Label){""};
}

#endif
