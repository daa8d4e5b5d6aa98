/* A recorded launch, or a pair of them, as an ordinary case. */
#ifndef TWINBENCH_DIFF_EXTRACT_H
#define TWINBENCH_DIFF_EXTRACT_H

#include "diff/case_data.h"

#define EXTRACTED_CASE "case.ini"

/* STATUS_UNAVAILABLE, with the reason, where no case can hold the launches. */
Status extract_check(const Diff *diff, const LaunchPair *pair, Error *error);

/* Makes the case in memory, in the data's arena. Its sides name their APIs, but no device. */
Status extract_case(CaseData *data, Case *model, Error *error);

/* Writes that case as EXTRACTED_CASE, with its code and data. It refuses a pair whose outputs
 * differ where the case would not see it. */
Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error);

#endif
