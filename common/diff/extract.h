/* A recorded launch, or a pair of them, as an ordinary case. */
#ifndef TWINBENCH_DIFF_EXTRACT_H
#define TWINBENCH_DIFF_EXTRACT_H

#include "diff/diff.h"

#define EXTRACTED_CASE "case.ini"

/* STATUS_UNAVAILABLE, with the reason, where no case can hold the launches. */
Status extract_check(const Diff *diff, const LaunchPair *pair, Error *error);

/* Writes EXTRACTED_CASE, its code and its data in a folder that exists. The pair may have no
 * second. */
Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error);

#endif
