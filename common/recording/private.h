/* What the files of this folder share: a recording's folder, and the steps of reading one. */
#ifndef TWINBENCH_RECORDING_PRIVATE_H
#define TWINBENCH_RECORDING_PRIVATE_H

#include "capture/format.h"
#include "recording/recording.h"

struct RecordOptions;

/* folder.c. `number` counts from 1. */
const char *events_path(const char *folder, unsigned number, Arena *arena);
const char *data_path(const char *folder, unsigned number, Arena *arena);

/* How many logs there are, with no gap in their numbers. */
unsigned folder_count_logs(const char *folder, Arena *arena);

/* Makes the folder if it is missing, and writes the run file. Its clock starts now. */
Status folder_start(const struct RecordOptions *options, Arena *arena, Error *error);

/* Writes how the program ended, from its wait status, and seals the logs of processes that have
 * gone. */
Status folder_seal(const char *folder, int wait_status, Arena *arena, Error *error);

/* format_1.c: the sizes of the structs that differ between formats. */
typedef struct {
    size_t log_header, allocation, call, event, transfer;
    bool is_complete; /* it holds all that a replay needs */
} Layout;

/* NULL for a version that is not known. */
const Layout *layout_of(const RunHeader *run);

/* Notes what that format could not see. */
void note_format_1(Recording *recording, const LogHeader *log);

/* read_headers.c and read_log.c trust none of a file's bytes. Each failure is STATUS_USAGE, with a
 * message that continues "the recording ...". A file is given whole, and aligned to 8. */

/* The command, the cap, and how the program ended. */
Status read_run(FileBytes file, RunHeader *header, Recording *recording, Error *error);

/* Checks a log's header alone, and copies it, since its process may still be writing. `log` is cut
 * to the records that the header covers. */
Status read_log_header(FileBytes *log, const RunHeader *run, LogHeader *header, Error *error);

/* The events and all that they refer to. `recording->api` must be set. */
Status read_log(FileBytes log, FileBytes data, const RunHeader *run, Recording *recording,
                Error *error);

typedef struct {
    RunHeader run;
    LogHeader *logs;
    size_t log_count;
    const LogHeader *chosen; /* the one of `logs` that is open; or NULL */
    bool stands_for_all;     /* the caller opens no other part */
} FolderHeaders;

/* spill.c. Where the log is short, or no disk has room, the recording's arena serves instead. */
void spill_open(Recording *recording, size_t log_size);
void spill_release(Recording *recording);

/* Zeroed, and aligned to 8. The count must be bounded by the log's size. */
void *spill_allocate(Recording *recording, size_t count, size_t size);

/* Workers share the file, so it is read-only whenever recorded code may run. */
void spill_set_writable(const Recording *recording, bool is_writable);

/* recording_visit, by an event's index or by any other count of a pass's steps. */
void spill_move_to(const Recording *recording, size_t position);

/* printing.c: whether a kernel that was launched can call printf. */
bool kernels_may_print(Recording *recording);

/* unreplayable.c */
const char *why_unreplayable(Recording *recording, const FolderHeaders *headers);

/* caveats.c: fills `recording->notes`, last of all. */
void note_caveats(Recording *recording, const FolderHeaders *headers);
void warn_of_feature(Recording *recording, Feature feature, const char *name);

#define NOTE(recording, ...) notes_add(&(recording)->notes, &(recording)->arena, __VA_ARGS__)

/* timeline.c: turns the events' times from the clock's readings into those that recording.h
 * promises, and sets `whole_ns` and `paused_ns`. `end_ns` is 0 where it is unknown. The pauses are
 * changed. */
void timeline_settle(Recording *recording, uint64_t start_ns, uint64_t end_ns, PauseRecord *pauses,
                     size_t pause_count);

/* environment.c: the dynamic linker splits its list at spaces and colons, so a library whose path
 * has one is named by the descriptor `*held`, which the caller closes. */
Strings recorded_environment(const char *folder, int *held, Arena *arena);

#endif
