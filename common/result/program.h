/* What `diff` found about two programs. It lives in its result's arena. Wherever there are two of a
 * thing, they are the first program's and the second's. Launches count from 1. */
#ifndef TWINBENCH_RESULT_PROGRAM_H
#define TWINBENCH_RESULT_PROGRAM_H

#include "base/note.h"
#include "timing/verdict.h"

/* What a program does at one instant. Where several hold, it is the earliest of this list. */
typedef enum {
    ACTIVITY_KERNELS,
    ACTIVITY_BUILDING,
    ACTIVITY_TRANSFERS,
    ACTIVITY_SETUP, /* starting the runtime, allocating and freeing */
    ACTIVITY_LAUNCHING,
    ACTIVITY_WAITING,
    ACTIVITY_HOST,
    ACTIVITY_COUNT
} Activity;

extern const char *const ACTIVITY_NAMES[ACTIVITY_COUNT];

enum { TIMELINE_BINS = 240 };
typedef enum { VIEW_WHOLE, VIEW_LAUNCHES, VIEW_COUNT } View;

/* A stretch of one program's time, in bins as wide as the other program's. */
typedef struct {
    double start_ns, bin_ns;
    const char *shares[ACTIVITY_COUNT]; /* a digit for each bin: its ninths, rounded up */
} Timeline;

typedef struct {
    const char *name; /* its API; or first and second, where that is the same */
    const char *command, *api, *device;
    double launches;
    double whole_ns, spent_ns[ACTIVITY_COUNT]; /* which add up to the whole */
    Timeline timelines[VIEW_COUNT];
    double divergence_ns; /* when the launch of the divergence was made; or 0 */
} ProgramSide;

typedef struct {
    const char *names[2]; /* one is NULL for a kernel that has no counterpart */
    double launches[2], recorded_ns[2];
    const char *paired_by;
    const char *geometry;      /* equal, auto, regrouped or unequal */
    const char *unlike_launch; /* a sentence on the first that is not equal; or NULL */
    Strings buffers;           /* as in "x = input" */
    bool replayed, disturbed;  /* the latter: other work shared the processors meanwhile */
    unsigned replayed_launch;  /* in the first; or 0 where the file does not tell */
    double replayed_ns[2];     /* of one launch */
    Estimate ratio;
    Verdict verdict;
    const char *remark; /* why it has no ratio, or what to know about that */
    double gap_ns;      /* the second's time in all launches less the first's */
} ProgramKernel;

typedef enum {
    CULPRIT_KERNEL,
    CULPRIT_ARGUMENT,
    CULPRIT_TRANSFER,
    CULPRIT_HOST,
    CULPRIT_UNINITIALISED,
    CULPRIT_UNPAIRED, /* a launch that has no counterpart */
    CULPRIT_DOWNLOAD,
    CULPRIT_UNSEEN, /* one of some launches whose data was not kept */
    CULPRIT_ORDER,  /* paired launches run in another order */
    CULPRIT_COUNT
} Culprit;

extern const char *const CULPRIT_NAMES[CULPRIT_COUNT];

typedef struct {
    double launches[2];
    const char *kernels[2], *buffer;
    double element; /* negative where only checksums were kept */
    Culprit cause;
    double after; /* CULPRIT_UNSEEN: the first's last launch that is known to agree */
} ProgramDivergence;

typedef enum {
    RESULTS_AGREE,
    RESULTS_ROUNDING, /* values drift apart, and no launch adds more than rounding */
    RESULTS_DIFFER,
    RESULTS_UNKNOWN, /* no values could be compared */
    RESULTS_COUNT
} ProgramOutcome;

extern const char *const PROGRAM_OUTCOME_NAMES[RESULTS_COUNT];

typedef struct ProgramResult {
    ProgramSide sides[2];
    ProgramOutcome outcome;
    const char *answer;           /* one sentence on the results */
    Strings evidence;             /* the sentences behind it */
    ProgramDivergence divergence; /* RESULTS_DIFFER */
    double compared;              /* pairs of launches whose values were */
    ProgramKernel *kernels;       /* the largest gap first */
    size_t kernel_count;
    Strings host; /* sentences */
    Notes notes;
    Notes reasons; /* why the outcome is unknown; the answer gives the first */
    /* From `replay`, whose two sides are the reference and what was compared with it; or NULL. */
    struct Replayed *replayed;
} ProgramResult;

/* Puts the kernels in their order. */
void program_rank(ProgramResult *program);

#endif
