/* Runs work in a child process, and outlives whatever that does. The caller must not have started
 * either API, since neither survives a fork. */
#ifndef TWINBENCH_RUN_SUPERVISOR_H
#define TWINBENCH_RUN_SUPERVISOR_H

#include "base/watch.h"
#include "result/result.h"

#include <sys/types.h>

/* A child that stays after its task, so that the next need not start the APIs. It starts zeroed. */
typedef struct {
    pid_t child;
    int channel;
    Watch *watch;
} Worker;

/* A task as it is given to a worker that has stayed. That gets a copy of the bytes, so they may
 * point only to what has not changed since it was forked. */
typedef struct {
    Worker *worker; /* or NULL, for a child that ends with its task */
    Status (*work)(const void *bytes, Error *error);
    const void *bytes;
    size_t size;
} Order;

typedef struct {
    /* In a new child: sends each finished part with worker_send. A failure becomes the ending. */
    Status (*work)(void *context, Error *error);
    /* In the parent, some ten times a second; or NULL. */
    void (*tick)(void *context, const Watch *watch);
    void *context;
    double timeout_ns; /* for one launch and its wait */
    Order order;       /* the same work, in case its worker is still there */
} Task;

typedef struct {
    Status status; /* STATUS_FAILED for a crash or a time-out; STATUS_INTERRUPTED */
    size_t side; /* what the child was working on, or NO_SIDE; a stray write can make it anything */
    Phase phase;
    bool timed_out;
    bool stays; /* the work returned STATUS_OK, and the worker waits for an order */
    Error cause;
} Ending;

/* Absorbs each part into `result` as it arrives. No process is left but a worker that stays. */
Ending supervise(const Task *task, Result *result);

/* Ends it, if it is there. Its devices are not closed first, since a driver that a kernel has
 * damaged may crash in closing them. */
void worker_dismiss(Worker *worker);

/* The same with no wait, since a GPU's driver can take half a second to let a process end. The next
 * worker starts only once that is over. */
void worker_abandon(Worker *worker);

/* Sends a part to the supervisor, and releases it. */
void worker_send(Result *part);

/* From here on Ctrl-C, SIGTERM and SIGHUP end the child, and not this process. */
void supervisor_catch_signals(void);
bool supervisor_interrupted(void); /* whether one of them has come since */

/* fork, for a child that dies with this process and dumps no core. It gets a process group of its
 * own, so that child_end also ends any compiler that it started. That gives its wait status. */
pid_t child_fork(void);
int child_end(pid_t child);

#endif
