/* Putting a recording's times on one line that starts with the program, and on which the recorder's
 * own pauses take no time. */
#include "recording/private.h"

#include <stdlib.h>

typedef struct {
    uint64_t start_ns;
    const PauseRecord *pauses; /* in order, and apart */
    uint64_t *paused_ns;       /* by the first N of them */
    size_t count;
} Cuts;

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const PauseRecord *)a)->start_ns,
             second = ((const PauseRecord *)b)->start_ns;
    return (first > second) - (first < second);
}

/* Two threads may pause at once, and that time is cut only once. */
static Cuts cuts_of(uint64_t start_ns, PauseRecord *pauses, size_t count, Arena *arena)
{
    Cuts cuts = {start_ns, pauses, arena_allocate(arena, count + 1, sizeof(uint64_t)), count};
    if (count)
        qsort(pauses, count, sizeof *pauses, by_start);
    for (size_t i = 0; i < count; i++) {
        pauses[i].start_ns = later(pauses[i].start_ns, i ? pauses[i - 1].end_ns : start_ns);
        pauses[i].end_ns = later(pauses[i].end_ns, pauses[i].start_ns);
        cuts.paused_ns[i + 1] = cuts.paused_ns[i] + (pauses[i].end_ns - pauses[i].start_ns);
    }
    return cuts;
}

static uint64_t place(const Cuts *cuts, uint64_t ns)
{
    ns = later(ns, cuts->start_ns);
    size_t begun = 0;
    for (size_t high = cuts->count; begun < high;) {
        size_t middle = begun + (high - begun) / 2;
        if (cuts->pauses[middle].start_ns <= ns)
            begun = middle + 1;
        else
            high = middle;
    }
    if (begun)
        ns = later(ns, cuts->pauses[begun - 1].end_ns);
    return ns - cuts->start_ns - cuts->paused_ns[begun];
}

/* The device does not pause, so its work keeps its length. */
static void place_span(const Cuts *cuts, uint64_t whole_ns, Event *event)
{
    uint64_t length = event->device_end_ns - event->device_start_ns;
    uint64_t start = later(place(cuts, event->device_start_ns), event->host_start_ns);
    bool known = event->device_start_ns && length < whole_ns;
    event->device_start_ns = !known                      ? 0
                             : start > whole_ns - length ? whole_ns - length
                                                         : later(start, 1);
    event->device_end_ns = known ? event->device_start_ns + length : 0;
}

/* Each gets the length of its kernel's last timed launch, and starts when its queue is free. */
static void estimate_untimed(Recording *recording, Arena *arena)
{
    uint64_t *length_ns = arena_allocate(arena, recording->kernel_count, sizeof *length_ns);
    uint64_t *free_ns = arena_allocate(arena, (size_t)recording->queue_count + 1, sizeof *free_ns);
    for (Event *event = recording->events; event < recording->events + recording->event_count;
         event++) {
        recording_visit(recording, event);
        if (event->kind == EVENT_LAUNCH) {
            uint64_t *length = &length_ns[event->launch.call->kernel->index];
            event->estimated &= *length > 0;
            if (event->estimated) {
                uint64_t start = later(free_ns[event->queue], event->host_end_ns),
                         latest = recording->whole_ns - *length;
                event->device_start_ns = later(start < latest ? start : latest, 1);
                event->device_end_ns = event->device_start_ns + *length;
            } else if (event->device_end_ns) {
                *length = event->device_end_ns - event->device_start_ns;
            }
        }
        free_ns[event->queue] = event->device_end_ns ? event->device_end_ns : free_ns[event->queue];
    }
}

void timeline_settle(Recording *recording, uint64_t start_ns, uint64_t end_ns, PauseRecord *pauses,
                     size_t pause_count)
{
    Arena arena = {0};
    Cuts cuts = cuts_of(start_ns, pauses, pause_count, &arena);
    uint64_t *free_ns =
        arena_allocate(&arena, (size_t)recording->thread_count + 1, sizeof *free_ns);
    uint64_t whole_ns = place(&cuts, end_ns);
    for (size_t i = 0; i < recording->event_count; i++) {
        /* A call from a callback lies inside another, which keeps what is left of its time. */
        Event *event = &recording->events[i];
        recording_visit(recording, event);
        event->host_start_ns = later(place(&cuts, event->host_start_ns), free_ns[event->thread]);
        event->host_end_ns = later(place(&cuts, event->host_end_ns), event->host_start_ns);
        free_ns[event->thread] = event->host_end_ns;
        whole_ns = later(whole_ns, event->host_end_ns);
    }
    for (size_t i = 0; i < recording->event_count; i++) {
        recording_visit(recording, &recording->events[i]);
        place_span(&cuts, whole_ns, &recording->events[i]);
    }
    recording->whole_ns = whole_ns;
    estimate_untimed(recording, &arena);
    recording->paused_ns = cuts.paused_ns[pause_count];
    arena_release(&arena);
}
