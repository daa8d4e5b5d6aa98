/* What `replay` does: runs every part of a recording, decides whether the results agree, and times
 * the kernels. It replays in workers, so the caller must not have started either API. */
#ifndef TWINBENCH_REPRODUCE_REPRODUCE_H
#define TWINBENCH_REPRODUCE_REPRODUCE_H

#include "reproduce/part.h"

/* Sets the result's `program`, unless the recording or the options are refused. Once that is set,
 * it holds the reason for any status, and the error is empty. */
Status reproduce(const char *folder, const ReproduceOptions *options, Result *result, Error *error);

#endif
