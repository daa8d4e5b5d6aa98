#include "library/callback.h"

/* Beyond twice its usual time, a callback gets this long for a busy host to schedule it. */
static const double PATIENCE_NS = 50e6;

bool callback_has(const Callback *callback, Call call)
{
    return callback->cuda[call] || callback->opencl[call];
}

static int invoke(const Callback *callback, Call call, Queue *queue)
{
    void *handle = callback->borrowing->lend(queue);
    return callback->cuda[call] ? callback->cuda[call](handle, callback->data)
                                : callback->opencl[call](handle, callback->data);
}

static Status enqueue(void *context, Queue *queue, Error *error)
{
    const Callback *callback = context;
    Watchdog *watchdog = &callback->device->watchdog;
    watchdog_watch(watchdog, queue, 2 * callback->enqueue_ns + PATIENCE_NS);
    int code = invoke(callback, CALL_ENQUEUE, queue);
    watchdog_watch(watchdog, NULL, 0);
    return code ? FAIL(error, STATUS_FAILED, "the callback returned %d", code) : STATUS_OK;
}

/* A reset is not timed, so it may use any queue. */
static Status reset(void *context, Queue *queue, Error *error)
{
    int code = invoke(context, CALL_RESET, queue);
    if (code)
        return FAIL(error, STATUS_FAILED, "the reset returned %d", code);
    return callback_settle(context, error);
}

Work callback_work(Callback *callback)
{
    return (Work){&callback->device->open, enqueue,
                  callback_has(callback, CALL_RESET) ? reset : NULL, .context = callback,
                  .blocks_host = callback->waits};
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
    int code = callback_has(callback, CALL_CHECK) ? invoke(callback, CALL_CHECK, wall.queue) : 0;
    TRY(device_wait(work.device, wall.queue, error));
    return code ? FAIL(error, STATUS_CHECK, "the check returned %d", code) : STATUS_OK;
}
