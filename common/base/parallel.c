#include "base/parallel.h"

#include "base/watch.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* The default of 8 MiB for each thread would count against `ulimit -v`. */
enum { STACK_BYTES = 1 << 20 };

typedef struct {
    size_t count, grain;
    LoopBody *body;
    void *context;
    atomic_size_t next, threads;
    pthread_mutex_t lock; /* of what follows */
    size_t failed_at;
    Status status;
    Error *error;
} Loop;

size_t parallel_threads(void)
{
    static atomic_size_t threads; /* callers size their arrays by it, so it must not change */
    cpu_set_t usable;
    if (!threads) {
        size_t count =
            sched_getaffinity(0, sizeof usable, &usable) ? 1 : (size_t)CPU_COUNT(&usable);
        threads = count < MOST_THREADS ? count : MOST_THREADS;
    }
    return threads;
}

static void *take_ranges(void *context)
{
    Loop *loop = context;
    LoopRange range = {.thread = loop->threads++};
    while ((range.first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count) {
        range.end =
            loop->count - range.first < loop->grain ? loop->count : range.first + loop->grain;
        Error error;
        Status status = loop->body(loop->context, range, &error);
        watch_beat();
        if (status == STATUS_OK)
            continue;
        loop->next = loop->count;
        pthread_mutex_lock(&loop->lock);
        if (range.first < loop->failed_at) {
            loop->failed_at = range.first;
            loop->status = status;
            *loop->error = error;
        }
        pthread_mutex_unlock(&loop->lock);
    }
    return NULL;
}

Status parallel_for(size_t count, size_t grain, LoopBody *body, void *context, Error *error)
{
    Loop loop = {
        count,         grain, body, context, .lock = PTHREAD_MUTEX_INITIALIZER, .failed_at = count,
        .error = error};
    pthread_t threads[MOST_THREADS];
    pthread_attr_t attributes;
    size_t started = 0, most = count > grain ? parallel_threads() : 1;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (started + 1 < most && (started + 1) * grain < count && loop.next < count &&
           pthread_create(&threads[started], &attributes, take_ranges, &loop) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    take_ranges(&loop);
    while (started)
        pthread_join(threads[--started], NULL);
    return loop.status;
}
