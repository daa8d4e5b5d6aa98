/* Running a job on a recording in a supervised worker, so that a crash or a hang in recorded code
 * costs only that worker. The caller must not have started either API. */
#ifndef TWINBENCH_REPLAY_WORKER_H
#define TWINBENCH_REPLAY_WORKER_H

#include "replay/replay.h"
#include "run/supervisor.h"

enum { MOST_REPLAY_SIDES = 2 };

/* A recording on a device. The caller sets the first two, and the worker opens the rest. */
typedef struct {
    const Recording *recording;
    const TargetName *named; /* or NULL, for the recorded device, by its API and name */

    TargetName target;       /* with its index */
    bool is_recorded_device; /* by its name. If none has that, the API's default device is used */
    DeviceInfo info;
    double start_ns; /* how long finding and opening the device took */
    const Backend *backend;
    Device *device;
    Queue *queue;
    Replay *replay;
} ReplaySide;

/* A worker that stays between tasks with both its sides open, so that each API starts only once.
 * Set the sides as for a task. The first task starts it, and so does the next after any failure. */
typedef struct {
    ReplaySide sides[MOST_REPLAY_SIDES]; /* of two Recordings; they get what a task's sides get */
    Worker process;
    struct ReplayShared *shared;
} ReplayWorker;

/* Ends the process, with no wait. A further task would start another. */
void replay_worker_release(ReplayWorker *worker);

typedef struct {
    ReplaySide sides[MOST_REPLAY_SIDES];
    size_t side_count;
    /* In the worker, with the sides open. It may use worker_send, and the status that it returns is
     * replay_supervise's. What kernels print is thrown away. */
    Status (*work)(ReplaySide *sides, void *context, Error *error);
    /* These bytes are copied back when `work` returns, whatever its status. So they can carry an
     * answer, which may point into the recordings. */
    void *context;
    size_t context_size;
    double timeout_ns; /* for one wait; or 0, for a limit that follows from the recorded times */
    /* NULL for a worker of its own. Otherwise the task's sides are one or both of this one's, in
     * their order. The context is then a copy, and may point only to memory that is shared with the
     * worker, or that has not changed since that started. */
    ReplayWorker *worker;
} ReplayTask;

/* Where recorded code crashed, hung or failed. */
typedef struct {
    const Event *command; /* NULL if that was not found, or if the failure was of another kind */
    size_t side;
    bool timed_out;
} ReplayFailure;

/* Shows a progress bar while it works. Afterwards each side has its `target`, `info` and
 * `is_recorded_device`, if its device was found. `result` and `failure` may be NULL.
 *
 * STATUS_UNAVAILABLE where there is no such device, or it lacks a feature or the room;
 * STATUS_UNDECIDED for a recording that is `unreplayable`; STATUS_FAILED for a crash or a hang, and
 * STATUS_INTERRUPTED. Given `failure`, a second worker waits after each launch to find the one that
 * failed, and the message names it. */
Status replay_supervise(ReplayTask *task, Result *result, ReplayFailure *failure, Error *error);

#endif
