/* Turning the bytes of a recording's files into a Recording. None of them is trusted. Each failure
 * is STATUS_USAGE, with a message that continues "the recording ...". */
#ifndef TWINBENCH_RECORDING_READ_LOG_H
#define TWINBENCH_RECORDING_READ_LOG_H

#include "capture/format.h"
#include "recording/recording.h"

/* A whole file, aligned to 8. */
typedef struct {
    void *bytes;
    size_t size;
} FileBytes;

/* The command, the cap, and how the program ended. */
Status read_run(FileBytes file, RunHeader *header, Recording *recording, Error *error);

/* Checks a log's header alone, and copies it, since its process may still be writing. */
Status read_log_header(FileBytes log, LogHeader *header, Error *error);

/* The events and all that they refer to. `recording->data` must be in place. */
Status read_log(FileBytes log, const LogHeader *header, const RunHeader *run, Recording *recording,
                Error *error);

/* caveats.c: fills `recording->notes`, last of all. `chosen` is one of `logs`, or NULL. */
void note_caveats(Recording *recording, const RunHeader *run, const LogHeader *logs,
                  size_t log_count, const LogHeader *chosen);

#endif
