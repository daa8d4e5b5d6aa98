/* What is timed, and one reading of each clock, taken the same way in every API. */
#ifndef TWINBENCH_TIMING_SAMPLE_H
#define TWINBENCH_TIMING_SAMPLE_H

#include "timing/open_device.h"

/* Puts something on the queue, and does not wait for it. */
typedef Status Enqueue(void *context, Queue *queue, Error *error);

/* The same, for `count` of a sequence's launches. */
typedef Status EnqueuePart(void *context, size_t first, size_t count, Queue *queue, Error *error);

typedef struct {
    OpenDevice *device;
    Enqueue *enqueue;
    Enqueue *reset; /* must run before each launch, and is not timed; or NULL */
    void *context;
    uint64_t mark_step_ns;     /* where a mark behind it is coarser than the timer's tick */
    bool is_transfer;          /* it runs on a copy engine, and so has no launch floor */
    bool blocks_host;          /* enqueueing it waits for the device, so it cannot be held */
    unsigned most_calls;       /* behind one hold; or 0 for no limit */
    size_t launches;           /* that `enqueue` makes, if it has `enqueue_part` */
    EnqueuePart *enqueue_part; /* or NULL */
    Enqueue *move;             /* gives its buffers other addresses, before a sample; or NULL */
} Work;

/* Some of a Work's launches in a row. */
typedef struct {
    const Work *whole;
    size_t first, count;
} WorkPart;

typedef enum {
    SAMPLE_GOOD,
    SAMPLE_BACKWARDS,    /* a later mark has an earlier stamp */
    SAMPLE_CONTRADICTED, /* the device claims more time than passed on the host */
    SAMPLE_UNHELD,       /* the device caught up with the host */
    SAMPLE_UNSTAMPED,    /* a mark has no stamp, as NVIDIA's after a wait may not */
    QUALITY_COUNT
} Quality;

/* One reading of one Work. Whoever asks for it sets the queue. */
typedef struct {
    Queue *queue;
    double ns;
    Quality quality;
} Sample;

/* How a Work's held slope is taken. sample_device keeps the hold up to date. */
typedef struct {
    unsigned launches; /* k */
    double hold_ns;
    unsigned repeats; /* further readings on the same queue, whose mean is the sample */
} Slope;

/* The device's empty kernel, whose time is the launch floor. */
Work work_floor(OpenDevice *device);

/* The part as a Work, which has no reset and lasts as long as the part does. */
Work work_part(WorkPart *part);

static inline size_t work_launches(const Work *work)
{
    return work->enqueue_part ? work->launches : 1;
}

/* How many holds one sample of it takes. */
size_t work_pieces(const Work *work);

/* The smallest step that a span around the work can take. */
double work_tick_ns(const Work *work);

/* Each waits for what it has enqueued. */
Status work_reset(const Work *work, Queue *queue, Error *error);
Status work_run(const Work *work, Queue *queue, Error *error);

/* For work whose launch and wait take `wall_ns`. The second allows for a slow launch. */
Slope slope_for(const Work *work, double wall_ns);
Slope slope_for_host(const Work *work, double wall_ns, double enqueue_ns);
Slope slope_for_floor(const Work *work, Slope of_work);

Status sample_wall(const Work *work, Sample *sample, double *enqueue_ns, Error *error);
Status sample_events(const Work *work, Sample *sample, Error *error);
Status sample_device(const Work *work, Slope *slope, Sample *sample, Error *error);

/* Runs what sample_device would, with no hold and no reading. */
Status sample_rehearse(const Work *work, const Slope *slope, Queue *queue, Error *error);

#endif
