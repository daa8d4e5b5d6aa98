/* The inside of libtwinbench: a caller's callbacks as Works, and one run of them. */
#ifndef TWINBENCH_LIBRARY_CALLBACK_H
#define TWINBENCH_LIBRARY_CALLBACK_H

#include "backend/borrowing.h"
#include "library/twinbench.h"
#include "result/result.h"
#include "timing/sampler.h"

#include <pthread.h>
#include <stdatomic.h>

/* A CPU's queue is held until the host lets it go, so a callback that waited for it would wait for
 * ever. This thread lets the queue go when a callback overstays. A GPU's hold ends by itself. */
typedef struct {
    const Backend *_Atomic backend; /* NULL unless it is running */
    pthread_t thread;
    pthread_mutex_t lock;
    Queue *queue; /* that a callback now has; or NULL */
    uint64_t deadline_ns;
    atomic_bool has_let_go; /* since this was last cleared */
} Watchdog;

Status watchdog_start(Watchdog *watchdog, const Backend *backend, Error *error);
void watchdog_stop(Watchdog *watchdog);

typedef enum { CALL_ENQUEUE, CALL_RESET, CALL_CHECK, CALL_COUNT } Call;

/* One of the caller's devices in one of its contexts, for the length of a run. */
typedef struct {
    OpenDevice open;
    Watchdog watchdog;
    size_t index; /* for its target's name */
} BorrowedDevice;

typedef struct {
    const char *name;
    const Borrowing *borrowing;
    CallerQueue caller;
    twinbench_cuda_callback *cuda[CALL_COUNT]; /* only one API's are set */
    twinbench_opencl_callback *opencl[CALL_COUNT];
    void *data;

    const struct CallbackRun *run; /* this and the rest belong to a run */
    BorrowedDevice *device;
    double enqueue_ns;   /* how long `enqueue` takes where nothing is held */
    bool waits;          /* `enqueue` does not return while its queue is held */
    unsigned most_calls; /* behind one hold, if it is long or waits when more are pending; or 0 */
    bool is_cleared;     /* the probes would have seen even brief work on another queue */
} Callback;

/* Loads an API's back end from twinbench/library/, beside libtwinbench. None is ever unloaded. */
Status plugin_load(Api api, const Borrowing **borrowing, Error *error);

bool callback_has(const Callback *callback, Call call);
Work callback_work(Callback *callback);
Work callback_warm_work(Callback *callback); /* the same, whether or not the cache is to be cold */

/* Waits for the caller's own queue, and for any other that the API can wait for. */
Status callback_settle(const Callback *callback, Error *error);

/* Resets it, launches it once, and runs any check. A wrong output is STATUS_CHECK. */
Status callback_try(Callback *callback, double *wall_ns, Error *error);

/* Sets `enqueue_ns` and `waits`. Work that is shown to be on another queue is STATUS_CHECK, and
 * work that seems to be gets a warning. The callback must have run once. */
Status probe_callback(Callback *callback, Notes *notes, Arena *arena, Error *error);

/* Ready when the first seven are set and the rest is zero. */
typedef struct CallbackRun {
    const char *name;
    Callback *callbacks;
    size_t count;
    const StopRule *rule;
    bool cold;
    const atomic_bool *interrupted; /* once it is set, every callback fails without being called */
    Result *result; /* an empty one, which gets one case, with a side for each callback */

    Arena arena;
    BorrowedDevice *devices;
    Sampler *samplers;
} CallbackRun;

/* Opens the caller's devices, checks and times its callbacks, and fills in the result. */
void callback_run(CallbackRun *run);

/* Releases all but the result, even if the run was cut short. It allocates nothing. */
void callback_run_close(CallbackRun *run);

#endif
