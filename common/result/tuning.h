/* What `tune` found for one side. It lives in its result's arena. */
#ifndef TWINBENCH_RESULT_TUNING_H
#define TWINBENCH_RESULT_TUNING_H

#include "base/note.h"
#include "base/params.h"
#include "timing/clocks.h"
#include "timing/verdict.h"

#define LABEL_BESTS "best against best" /* of the case that compares the sides' winners */

/* From the best down. Those before CANDIDATE_WRONG were verified, and have a time. */
typedef enum {
    CANDIDATE_BEST,
    CANDIDATE_TIED,      /* a finalist that was not shown to be slower than the best */
    CANDIDATE_SLOWER,    /* a finalist that was */
    CANDIDATE_OUTRANKED, /* it came close, and was measured again, but missed the final */
    CANDIDATE_DROPPED,   /* after a few samples */
    CANDIDATE_MEASURED,  /* with a few samples, and the search ended before it was judged */
    CANDIDATE_WRONG,
    CANDIDATE_ILLEGAL, /* it does not load, compile, or fit the device */
    CANDIDATE_CRASHED,
    CANDIDATE_HUNG,
    CANDIDATE_STATUS_COUNT
} CandidateStatus;

typedef struct {
    Params settings; /* the values that were searched */
    CandidateStatus status;
    const char *message; /* why it has no time */
    Clock clock;
    Estimate ns;
    unsigned samples;
    Estimate ratio;    /* a finalist's time over the best's; otherwise zero */
    double fastest_ns; /* of its samples; this and the next are never saved */
    bool disturbed;    /* by other work on the processors */
} Candidate;

typedef struct {
    const char *target;  /* required: as in opencl:0 */
    const char *variant; /* or NULL */
    Params start;        /* the searched values, as the starting point has them */
    Candidate *candidates;
    size_t candidate_count;   /* that were tried */
    size_t excluded, untried; /* by the constraint; and for lack of time */
    Estimate gain;            /* the starting point's time over the best's; or zero */
    Verdict start_verdict;    /* of the starting point, against the best */
    const char *verification; /* what was checked, as a sentence */
    Notes notes;
} Tuning;

typedef struct {
    Tuning *items;
    size_t count;
} Tunings;

extern const char *const CANDIDATE_STATUS_NAMES[CANDIDATE_STATUS_COUNT];

static inline bool candidate_is_timed(const Candidate *candidate)
{
    return candidate->status < CANDIDATE_WRONG;
}

const Candidate *tuning_best(const Tuning *tuning); /* or NULL, if there was no final */
size_t tunings_tried(const Tunings *tunings);

#endif
