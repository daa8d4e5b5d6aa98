/* A simulated back end: an in-order queue on a virtual clock, with noise and faults to order.
 * Every number that it gives is made up, from a seed. */
#ifndef TWINBENCH_TESTS_SCRIPTED_H
#define TWINBENCH_TESTS_SCRIPTED_H

#include "run/device_set.h"
#include "timing/measure.h"

typedef struct {
    double kernel_ns;         /* what a workload's kernel takes, beyond the floor */
    double floor_ns;          /* what every launch takes on the device */
    double mark_ns;           /* what a mark takes on the device */
    double launch_ns;         /* what an enqueue takes on the host */
    double tick_ns;           /* of the stamps */
    double timer_gain;        /* 1 for a true timer */
    unsigned backwards_every; /* spans; 0 for never */
    bool cannot_hold, blocks_host, drops_a_group, lacks_double, lacks_room, is_cpu;
    uint64_t mark_step_ns; /* that the workload's job declares; marks then fall on such steps */
    double slowing;        /* the share of the clock rate that is lost each second */
    bool stamps_early, no_stamps; /* marks are stamped when they are enqueued; or not at all */
    double
        skipped; /* the share of a workload's kernel that is left out if its result is in place */
    double first_launch_ns; /* more for a build's first launch, which keeps its result */
    double late_records;    /* the share of a workload's records that read 100 us too long */
} DeviceScript;

typedef struct {
    DeviceScript devices[API_COUNT];
    uint64_t seed;
    double noise;    /* of each launch, as a share */
    double outliers; /* the share of launches that take far longer, with a heavy tail */
    size_t cycle;    /* launches of a workload, of which the first half take longer; or 0 */
    double drift;    /* the share by which both devices slow down each second */
    double wander, wander_ns; /* noise that both share, and how long it stays correlated */
    double switch_ns;         /* paid by the first launch after the other device's */
    double evicted_ns;        /* paid by a workload's first launch after the other device's */
    bool resets;              /* script_measure's work needs a reset before each launch */
    double cold_host_ns;      /* paid by the host's first enqueue after a long wait */
    size_t fail_at_call;      /* counted from 1 over the calls that can fail; 0 for never */
    double queue_draw_ns;     /* the deviation of what a launch costs, from queue to queue */
    double place_draw;        /* likewise, as a share of a kernel, by where its buffer lies */
    double context_draw_ns;   /* what half of all contexts add to a launch */
                              /* What a source adds to its device's `kernel_ns`; or NULL. */
    double (*source_ns)(const Source *source);
    double (*launch_ns)(const Launch *launch); /* what a launch's shape adds; or NULL */
} Script;

/* Two quiet devices that are alike but for the cost of their marks and launches. */
Script script_quiet(double kernel_ns);

/* Starts the simulation again. */
void script_begin(const Script *script);
size_t script_calls(void);
size_t script_live_objects(void);
size_t script_builds(void);
size_t script_resets(void); /* launches of the restoring kernel */

const Backend *script_backend(Api api);

/* Begins the result, and opens both simulated devices in it. The caller closes them. */
DeviceSet *script_devices(Result *result);

Work script_work(OpenDevice *device, Job *job);

typedef struct {
    SideResult sides[API_COUNT];
    Stop stop;
    Clock clock;
    Estimate ratio;
    double margin;
    size_t blocks, floor_samples;
} Simulated;

/* Measures one kernel on the first device, or on both. */
Simulated script_measure(const Script *script, size_t sides, const StopRule *rule, Arena *arena);

#endif
