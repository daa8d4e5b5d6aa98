/* One reading of each clock, the same way for every API. */
#ifndef TWINBENCH_MEASURE_SAMPLE_H
#define TWINBENCH_MEASURE_SAMPLE_H

#include "measure/station.h"

/* A job to be timed, and what must run before each launch of it, outside the timed work. */
typedef struct {
    Station *station;
    Job *job;
    Job *const *resets;
    size_t reset_count;
} Subject;

typedef enum {
    SAMPLE_GOOD,
    SAMPLE_BACKWARDS,    /* a later mark has an earlier stamp */
    SAMPLE_CONTRADICTED, /* the device claims more time than passed on the host */
    SAMPLE_UNHELD,       /* the device caught up with the host */
    QUALITY_COUNT
} Quality;

typedef struct {
    double ns;
    Quality quality;
} Sample;

/* How a subject's held slope is taken. sample_device keeps the two times up to date. */
typedef struct {
    unsigned launches; /* k */
    bool alone;        /* one launch between empty kernels, for a job that cannot be repeated */
    double hold_ns;
    double anchor_ns; /* how much of the hold the first anchor is expected to fill */
} Slope;

/* The smallest step that a span around the subject can take. */
double subject_tick_ns(const Subject *subject);

/* For a subject whose launch and wait take `wall_ns`. */
Slope slope_for(const Subject *subject, double wall_ns);

/* Runs the resets and waits for them. */
Status subject_reset(const Subject *subject, Error *error);

Status sample_host(const Subject *subject, double *enqueue_ns, double *wall_ns, Error *error);
Status sample_events(const Subject *subject, Sample *sample, Error *error);
Status sample_device(const Subject *subject, Slope *slope, Sample *sample, Error *error);

#endif
