/* The `profile` clock: the vendor's own record of a call. It is taken apart from the other clocks,
 * since a profiler slows every launch. */
#ifndef TWINBENCH_TIMING_PROFILE_H
#define TWINBENCH_TIMING_PROFILE_H

#include "timing/sample.h"
#include "timing/statistics.h"

enum { MOST_PROFILE_SAMPLES = 16 };
typedef enum { RECORDS, FROM_QUEUED, FROM_SUBMIT, PROFILE_SPANS } ProfileSpan;

typedef struct {
    /* The sum of one call's records; and OpenCL's QUEUED and SUBMIT to END. */
    double samples_ns[PROFILE_SPANS][MOST_PROFILE_SAMPLES];
    size_t counts[PROFILE_SPANS];
    Estimate ns[PROFILE_SPANS];
    size_t records_in_call, refused;
    bool partial; /* the records may not cover all of the call */
} Profiled;

/* STATUS_UNAVAILABLE, with the reason, where there is no profiler. */
Status profile_work(const Work *work, size_t samples, Profiled *profiled, Error *error);

#endif
