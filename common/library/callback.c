#include "library/callback.h"

#include "base/host.h"

#include <dlfcn.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Beyond twice its usual time, a callback gets this long for a busy host to schedule it. */
static const double PATIENCE_NS = 50e6;

Status plugin_load(Api api, const Borrowing **borrowing, Error *error)
{
    /* The loader noted our folder when it loaded us, so a change of directory since is harmless. */
    char folder[PATH_MAX], path[2 * PATH_MAX];
    void *self;
    if (!dladdr1(API_NAMES, &(Dl_info){0}, &self, RTLD_DL_LINKMAP) ||
        dlinfo(self, RTLD_DI_ORIGIN, folder) != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "libtwinbench cannot find its own folder");
    snprintf(path, sizeof path, "%s/twinbench/library/%s.so", folder, API_NAMES[api]);
    if (access(path, F_OK) != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "libtwinbench was built without %s: there is no %s",
                    API_TITLES[api], path);
    void *plugin = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!plugin)
        return FAIL(error, STATUS_UNAVAILABLE, "library missing: %s", dlerror());
    *borrowing = dlsym(plugin, BORROWING_SYMBOL);
    if (!*borrowing || (*borrowing)->backend.version != BACKEND_VERSION)
        return FAIL(error, STATUS_UNAVAILABLE, "%s is from another build; run make install", path);
    return STATUS_OK;
}

/* It looks now and then. Waking it for each callback would cost the very cores that are timed. */
static void *watch(void *context)
{
    enum { LOOK_EVERY_MS = 25 };
    Watchdog *watchdog = context;
    for (const Backend *backend; (backend = watchdog->backend); poll(NULL, 0, LOOK_EVERY_MS)) {
        pthread_mutex_lock(&watchdog->lock);
        if (watchdog->queue && host_now_ns() > watchdog->deadline_ns) {
            watchdog->has_let_go = true;
            backend->hold(watchdog->queue, false, &(Error){""});
        }
        pthread_mutex_unlock(&watchdog->lock);
    }
    return NULL;
}

Status watchdog_start(Watchdog *watchdog, const Backend *backend, Error *error)
{
    *watchdog = (Watchdog){backend, .lock = PTHREAD_MUTEX_INITIALIZER};
    sigset_t all, callers; /* the caller's signals must not be delivered to a thread of ours */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int code = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (code == 0)
        return STATUS_OK;
    watchdog->backend = NULL;
    return FAIL(error, STATUS_FAILED, "cannot start a thread: %s", strerror(code));
}

void watchdog_stop(Watchdog *watchdog)
{
    if (atomic_exchange(&watchdog->backend, NULL))
        pthread_join(watchdog->thread, NULL);
}

/* Goes around a callback, with NULL afterwards. */
static void watchdog_watch(Watchdog *watchdog, Queue *queue, double patience_ns)
{
    if (!watchdog->backend)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->queue = queue;
    watchdog->deadline_ns = host_now_ns() + (uint64_t)patience_ns;
    pthread_mutex_unlock(&watchdog->lock);
}

bool callback_has(const Callback *callback, Call call)
{
    return callback->cuda[call] || callback->opencl[call];
}

/* A call that the callback lacks succeeds. */
static Status invoke(const Callback *callback, Call call, Queue *queue, Error *error)
{
    static const char *const NAMES[CALL_COUNT] = {"callback", "reset", "check"};
    int code = 0;
    if (callback_has(callback, call) && !*callback->run->interrupted) {
        void *handle = callback->borrowing->lend(queue);
        code = callback->cuda[call] ? callback->cuda[call](handle, callback->data)
                                    : callback->opencl[call](handle, callback->data);
    }
    if (*callback->run->interrupted)
        return FAIL(error, STATUS_INTERRUPTED, "interrupted");
    Status failure = call == CALL_CHECK ? STATUS_CHECK : STATUS_FAILED;
    return code ? FAIL(error, failure, "the %s returned %d", NAMES[call], code) : STATUS_OK;
}

static Status enqueue(void *context, Queue *queue, Error *error)
{
    const Callback *callback = context;
    Watchdog *watchdog = &callback->device->watchdog;
    watchdog_watch(watchdog, queue, 2 * callback->enqueue_ns + PATIENCE_NS);
    Status status = invoke(callback, CALL_ENQUEUE, queue, error);
    watchdog_watch(watchdog, NULL, 0);
    return status;
}

/* A reset is not timed, so it may use any queue. */
static Status reset(void *context, Queue *queue, Error *error)
{
    TRY(invoke(context, CALL_RESET, queue, error));
    return callback_settle(context, error);
}

static Status reset_and_evict(void *context, Queue *queue, Error *error)
{
    const Callback *callback = context;
    const OpenDevice *device = &callback->device->open;
    if (callback_has(callback, CALL_RESET))
        TRY(reset(context, queue, error));
    return device->backend->enqueue(device->evict, queue, error);
}

Work callback_warm_work(Callback *callback)
{
    return (Work){&callback->device->open,
                  enqueue,
                  callback_has(callback, CALL_RESET) ? reset : NULL,
                  .context = callback,
                  .blocks_host = callback->waits,
                  .most_calls = callback->most_calls};
}

Work callback_work(Callback *callback)
{
    Work work = callback_warm_work(callback);
    if (callback->run->cold)
        work.reset = reset_and_evict;
    return work;
}

Status callback_settle(const Callback *callback, Error *error)
{
    Device *device = callback->device->open.handle;
    TRY(callback->borrowing->wait_for_caller(device, &callback->caller, error));
    return callback->borrowing->wait_for_context(device, &callback->caller, error);
}

Status callback_try(Callback *callback, double *wall_ns, Error *error)
{
    Work work = callback_work(callback);
    Sample wall = {.queue = work.device->queue};
    TRY(callback_settle(callback, error));
    TRY(sample_wall(&work, &wall, &(double){0}, error));
    *wall_ns = wall.ns;
    TRY(callback_settle(callback, error));
    TRY(invoke(callback, CALL_CHECK, wall.queue, error));
    return device_wait(work.device, wall.queue, error);
}
