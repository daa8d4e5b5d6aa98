/* Replaying a whole program with a change in place. All of these replay in workers, so the caller
 * must not have started either API. What cannot be tried is said in the answer, so they fail only
 * if they are interrupted. The answers live in the arena. */
#ifndef TWINBENCH_PORT_VARIANT_H
#define TWINBENCH_PORT_VARIANT_H

#include "base/host.h"
#include "explain/fix.h"
#include "port/cuda_source.h"
#include "profile/profile.h"

/* A paired Diff, the devices to replay on, and how long each timing may take. */
typedef struct {
    const Diff *diff;
    TimeOptions options;
    Arena *arena;
    CudaSources *sources;
    ProgramOutcome outcome; /* of the two programs as they were recorded */
    uint64_t deadline_ns;   /* on the host's clock. Only a first trial may be begun to end later */
} Replays;

static inline bool has_time_for(const Replays *replays, uint64_t trial_ns)
{
    return host_now_ns() + trial_ns < replays->deadline_ns;
}

/* A fix that was verified for one launch. Its sides hold their files in memory. */
typedef struct {
    const Fix *fix;
    uint32_t launch;     /* the one that was explained, in the recording of `fix->side` */
    const char *dropped; /* set by variant_gain: why the program cannot have it; or NULL */
    const char *rule;    /* likewise: a sentence on its launches of other sizes; or NULL */
} LaunchFix;

/* variant_gain.c: the GPU work of one side's program with all of its fixes, which are in their
 * order. Those of the other side are left alone. A fix that is not dropped was in a replay whose
 * results are as `gain` says. */
Status variant_gain(const Replays *replays, size_t side, LaunchFix *fixes, size_t count,
                    ProgramGain *gain, Error *error);

/* What replays show of the kernels of some launches, which are numbered as in the first program. */
typedef struct {
    const uint32_t *launches;
    size_t count;
    Estimate *ratios; /* for each: of its kernel; zero if that was not timed */
    bool agrees;      /* the two replays' results do */
} KernelRatios;

/* variant_gain.c: one side's program with all of the changes, which need not be fixes. Against the
 * other program, a ratio is the second's time over the first's. Against itself, it is the changed
 * over the unchanged. Any failure has its reason. */
Status variant_ratios(const Replays *replays, LaunchFix *changes, size_t count, bool against_itself,
                      KernelRatios *found, Error *error);

/* habits.c: a Cause for each costly habit of that side's host code, and for each that the other
 * side has over twice as often. It has `ns` for what it costs on the host's clock, `own_ratio`,
 * `evidence` and `change`. It is STANDING_NAMED, STANDING_RULED_OUT, or STANDING_NOT_TRIED with a
 * `detail`. */
Status habits_try(const Replays *replays, size_t side, Causes *causes, Error *error);

/* options.c: for programs whose results differ, a Cause for each build option that only one has.
 * It is STANDING_NAMED if they agree without it, and `detail` is then a sentence for the report.
 */
Status options_try(const Replays *replays, const ProgramResult *program, Causes *causes,
                   Error *error);

#endif
