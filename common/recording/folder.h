/* A recording's folder: starting one, finding its files, and sealing it. */
#ifndef TWINBENCH_RECORDING_FOLDER_H
#define TWINBENCH_RECORDING_FOLDER_H

#include "recording/recording.h"

/* `number` counts from 1. */
const char *events_path(const char *folder, unsigned number, Arena *arena);
const char *data_path(const char *folder, unsigned number, Arena *arena);

/* How many logs there are, with no gap in their numbers. */
unsigned folder_count_logs(const char *folder);

/* Makes the folder if it is missing, and writes the run file. Its clock starts now. */
Status folder_start(const char *folder, const Strings *command, uint64_t data_cap,
                    const LaunchRange *ranges, size_t range_count, Error *error);

/* Writes how the program ended, from its wait status, and seals the logs of processes that have
 * gone. */
Status folder_seal(const char *folder, int wait_status, Error *error);

#endif
