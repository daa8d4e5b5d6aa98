#include "library/watchdog.h"

#include "base/host.h"

#include <signal.h>
#include <string.h>

/* It looks now and then. Waking it for each callback would cost the very cores that are timed. */
enum { LOOK_EVERY_NS = 25000000, SECOND_NS = 1000000000 };

static void *watch(void *context)
{
    Watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->lock);
    while (watchdog->running) {
        uint64_t now = host_now_ns(), next = now + LOOK_EVERY_NS;
        if (watchdog->queue && now > watchdog->deadline_ns)
            watchdog->backend->hold(watchdog->queue, false, &(Error){""});
        struct timespec until = {(time_t)(next / SECOND_NS), (long)(next % SECOND_NS)};
        pthread_cond_clockwait(&watchdog->stopping, &watchdog->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Status watchdog_start(Watchdog *watchdog, const Backend *backend, Error *error)
{
    *watchdog = (Watchdog){.backend = backend,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .stopping = PTHREAD_COND_INITIALIZER,
                           .running = true};
    sigset_t all, callers; /* the caller's signals must not be delivered to a thread of ours */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int code = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (code == 0)
        return STATUS_OK;
    watchdog->running = false;
    return FAIL(error, STATUS_FAILED, "cannot start a thread: %s", strerror(code));
}

void watchdog_stop(Watchdog *watchdog)
{
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->running = false;
    pthread_cond_signal(&watchdog->stopping);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
}

void watchdog_watch(Watchdog *watchdog, Queue *queue, double patience_ns)
{
    if (!watchdog->running)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->queue = queue;
    watchdog->deadline_ns = host_now_ns() + (uint64_t)patience_ns;
    pthread_mutex_unlock(&watchdog->lock);
}
