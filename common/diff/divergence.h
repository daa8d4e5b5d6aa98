/* The search for the first launch (divergence.c), or download (downloads.c), whose values differ by
 * more than rounding explains. origin.c traces those values to their cause. It reads snapshots,
 * which lockstep.h takes on equal inputs. In those of a recording, rounding has accumulated, and
 * the gap that it has left is called drift. */
#ifndef TWINBENCH_DIFF_DIVERGENCE_H
#define TWINBENCH_DIFF_DIVERGENCE_H

#include "diff/diff.h"
#include "replay/check.h"
#include "result/program.h"

/* Past this gap, a wrong kernel could hide in it. */
#define FAR_APART 0.01

/* In a recording's snapshots, how much a launch may widen its inputs' drift. */
enum { MAGNIFICATION = 16 };

/* The warning that its replay, and so its snapshots, differ from the program's run; or NULL. */
static inline const Note *not_reproduced(const Recording *recording)
{
    return notes_find(&recording->notes, NOTE_NOT_REPRODUCED);
}

/* Where a value in device memory came from. */
typedef struct {
    enum {
        ORIGIN_NONE, /* nothing wrote it */
        ORIGIN_HOST, /* the host may have, with no call */
        ORIGIN_TRANSFER,
        ORIGIN_LAUNCH,
        ORIGIN_UNSEEN /* perhaps a launch whose data was not kept */
    } kind;
    const Event *event;
    const Event *missed; /* a later transfer into its buffer that did not cover it; or NULL */
} Origin;

typedef enum {
    VARIES_NOT,        /* or not enough to explain the difference */
    VARIES_HARMLESSLY, /* in its rounding, or in the order of a list */
    VARIES_WIDELY,     /* by more, so the difference shows nothing */
    VARIES_IN_SECOND   /* by far more, and the first's does not */
} Varies;

/* It points into the recordings. */
typedef struct {
    const Event *events[2]; /* two launches or two downloads; NULL if nothing was found */
    Culprit cause;
    Difference output;
    Difference input; /* if `has_origins`: what differed already */
    bool has_origins;
    const char *shortfall; /* a sentence on what only the first receives, in place of values */
    Origin origins[2];
    double input_drift;
    Varies varies;
    Agreement replayed; /* the kernels, on the same inputs */
    bool shows_later;   /* where only checksums differ: later values differ by more than rounding */
    const Allocation *unkept; /* CULPRIT_UNSEEN: the first's buffer whose values are missing */
    uint32_t after;           /* CULPRIT_UNSEEN: the last launch where that buffer agreed; or 0 */
} Divergence;

/* What a launch may show that is short of a divergence. */
typedef enum {
    SIGN_DOUBTFUL,        /* values differ that may not be the same thing */
    SIGN_UNTYPED,         /* bytes of an unknown type differ */
    SIGN_NOISE,           /* see VARIES_HARMLESSLY */
    SIGN_VARIES,          /* see VARIES_WIDELY */
    SIGN_UNEQUAL_INPUTS,  /* they differ by more than rounding, and its outputs by less */
    SIGN_MAY_BE_ROUNDING, /* outputs differ, and nothing showed whether rounding explains that */
    SIGN_INPUTS_ALONE,    /* its values differ, and yet all downloads agree */
    SIGN_COUNT
} Sign;

/* What a pass saw on its way. Launches are the first's, and 0 is none. */
typedef struct {
    size_t agreed, by_checksum; /* pairs of launches; and those whose checksums only differ */
    double drift;               /* the most */
    uint32_t reached, last_agreed;
    uint32_t first_drift, most_drift;
    uint32_t first_unequal; /* its checksums differ, and all before it were equal */

    /* downloads.c sets the rest, in the Diff's arena. */
    size_t downloads; /* the first's; with none, the buffers' last values stand in */
    size_t compared;  /* those, or those buffers, that were */
    uint64_t bytes;   /* in those */
    Strings remarks;  /* sentences on what needed no match */
    Notes uncompared; /* why some prove nothing; empty if all were compared */
} LaunchCounts;

/* What a search can ask where the replays are live. Each runs launches again from their snapshots,
 * and then restores the memory. */
struct Walk;
typedef struct {
    /* Whether the output agrees once the second is given all of the first's inputs. */
    Agreement (*on_same_inputs)(struct Walk *walk, const LaunchPair *pair,
                                const Difference *output);
    /* Whether it changes between runs on the same inputs. `would_convict` asks for more effort. */
    Varies (*for_noise)(struct Walk *walk, const LaunchPair *pair, const Difference *output,
                        bool would_convict);
    /* Gives the output's arrays their Nudger. */
    void (*allow_nudging)(struct Walk *walk, const LaunchPair *pair, Difference *output);
} Reruns;

typedef struct {
    Diff *diff;
    LaunchCounts tally;
    float
        *drift; /* by the first's launch: the gap in its outputs, or negative unless they agreed */
    uint32_t signs[SIGN_COUNT]; /* the first launch that showed each */

    /* lockstep.h sets these. */
    bool is_in_step;
    struct Walk *walk; /* in its worker; otherwise NULL */
    const Reruns *reruns;
    bool inputs_were_equalised;
    double received_drift;   /* of the downloads in step from those that were recorded */
    bool distrusts_launches; /* so that downloads must agree by themselves */
    bool is_unconfirmed;     /* the recorded downloads had to agree, and do not */

    double download_drift;
    bool downloads_drifted; /* further than the rounding of one launch */
    bool subnormals_differ; /* and nothing else, in some download */
} DiffSearch;

DiffSearch search_begin(Diff *diff);

/* launch_judge.c: judges one pair of launches by their snapshots. `is_close` may be NULL, or has an
 * item for each pair of buffers, which is set where the outputs are unequal and that is no fault.
 */
Divergence search_judge(DiffSearch *search, const LaunchPair *pair, bool *is_close);

/* A difference that was let pass as doubtful has now reached something, so it did count. If it
 * leads back to a kernel's own noise, nothing is found, and `varies` is set. */
Divergence search_trace_back(const DiffSearch *search, Divergence found);

/* Counts the launches that agreed, and compares the downloads. `launch` may be nothing. */
Divergence search_conclude(DiffSearch *search, Divergence launch);

/* Both of those, for all launches. Check the Diff's status afterwards. */
Divergence divergence_find(DiffSearch *search);

void search_note_sign(DiffSearch *search, Sign sign, const LaunchPair *pair);

bool is_never_read(const LaunchPair *pair, const BufferPair *buffer); /* by one of the kernels */

static inline bool search_agreed(const DiffSearch *search, uint32_t launch)
{
    return search->drift[launch] >= 0;
}

/* The gap that the drift so far explains. */
Allowance search_allowance(const DiffSearch *search);

/* Finds where the first value of `found->input` came from on each side, and so the cause. */
void origins_trace(const Diff *diff, Divergence *found);

/* As in "an upload of 4 KiB before launch 3". */
const char *origin_phrase(const Diff *diff, size_t side, const Origin *origin, Arena *arena);

/* One side's launch of a divergence, or the last before its download. */
uint32_t divergence_launch(const Diff *diff, const Divergence *found, size_t side);

#endif
