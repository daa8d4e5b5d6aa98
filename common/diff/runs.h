/* The two programs of `diff --run`: recorded once (runs.c), and again for data that the comparison
 * lacks (rerun.c). */
#ifndef TWINBENCH_DIFF_RUNS_H
#define TWINBENCH_DIFF_RUNS_H

#include "diff/divergence.h"

/* Set the first three. */
typedef struct {
    Strings commands; /* for the shell */
    const char *keep; /* a folder for the first recordings; or NULL */
    uint64_t data_cap;
    Arena arena;
    const char *scratch; /* a folder of our own */
    Recording latest[2]; /* of the last repeat, with data for chosen launches only */
    size_t repeats;      /* how often each was run again */
} Runs;

/* If a program fails, this prints the end of its standard error. STATUS_USAGE if one could not be
 * started, or ended well and did no device work. */
Status runs_record(Runs *runs, Recording recordings[2], Error *error);

/* The launches to record again, in each program. */
typedef struct {
    LaunchRange *ranges[2];
    size_t count;
} Rerun;

/* Replaces `latest`. STATUS_CHECK if a program does not launch what it did in `first`. */
Status runs_record_again(Runs *runs, const Recording *const first[2], const Rerun *wanted,
                         Error *error);

/* Replaces `found` by what further recordings show. The Diff is left with those that hold it. */
Status runs_repeat(Runs *runs, DiffSearch *search, Divergence *found, Notes *notes, Arena *arena,
                   Error *error);

void runs_release(Runs *runs); /* and removes all that is not to be kept */

/* Whether it has no launch, and no other warning such as a failure or a graph. */
bool has_nothing_to_compare(const Recording *recording);

/* As the user would type it, but without tokens and passwords. */
const char *recorded_command(const Recording *recording, Arena *arena);

#endif
