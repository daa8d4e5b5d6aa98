/* A recorded launch, or a pair of them, as an ordinary case. */
#ifndef TWINBENCH_DIFF_EXTRACT_H
#define TWINBENCH_DIFF_EXTRACT_H

#include "diff/diff.h"
#include "model/case.h"

#define EXTRACTED_CASE "case.ini"

/* A case's buffers, values and tolerances. Set the first four fields. The rest lives in `arena`,
 * and refers to the recordings' data. */
typedef struct {
    Diff *diff;
    const LaunchPair *pair; /* which may have no second kernel and launch */
    bool for_file;          /* it is to be extracted, and not replayed */
    Arena *arena;

    Side shared;         /* what the sides have in common: buffers, params and checks */
    Argument *passed[2]; /* by operand; with no name where the case has nothing for it */
    /* An output that differs between the recordings, but that the case does not compare; or NULL */
    const char *uncompared;
    Strings names; /* those in use */
} CaseData;

/* case_data.c. Both sides get the first's inputs. */
Status case_data_make(CaseData *data, Error *error);

/* STATUS_UNAVAILABLE, with the reason, where no case can hold the launches. */
Status extract_check(const Diff *diff, const LaunchPair *pair, Error *error);

/* Makes the case in memory, in the data's arena. Its sides name their APIs, but no device. */
Status extract_case(CaseData *data, Case *model, Error *error);

/* Writes that case as EXTRACTED_CASE, with its code and data. It refuses a pair whose outputs
 * differ where the case would not see it. */
Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error);

#endif
