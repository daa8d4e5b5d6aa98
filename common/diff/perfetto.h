/* Recordings as Chrome's trace JSON, which Perfetto opens. */
#ifndef TWINBENCH_DIFF_PERFETTO_H
#define TWINBENCH_DIFF_PERFETTO_H

#include "recording/recording.h"

/* A process for each, from time zero, with a track for each host thread and each queue. */
void perfetto_write(const Recording *recordings, size_t count, Text *out);

#endif
