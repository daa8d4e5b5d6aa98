/* A CPU's queue is held until the host lets it go, so a callback that waited for it would wait for
 * ever. This thread lets the queue go when a callback overstays. A GPU's hold ends by itself. */
#ifndef TWINBENCH_LIBRARY_WATCHDOG_H
#define TWINBENCH_LIBRARY_WATCHDOG_H

#include "backend/backend.h"

#include <pthread.h>

/* Not running when zeroed. */
typedef struct {
    const Backend *backend;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    bool running;
    Queue *queue; /* that a callback now has; or NULL */
    uint64_t deadline_ns;
} Watchdog;

Status watchdog_start(Watchdog *watchdog, const Backend *backend, Error *error);
void watchdog_stop(Watchdog *watchdog);

/* Goes around a callback, with NULL afterwards. It does nothing unless the watchdog is running. */
void watchdog_watch(Watchdog *watchdog, Queue *queue, double patience_ns);

#endif
