/* The two programs of `diff --run`: recorded once, and again wherever that closes in on a
 * divergence. */
#ifndef TWINBENCH_DIFF_RUNS_H
#define TWINBENCH_DIFF_RUNS_H

#include "diff/search.h"

/* Set the first three. */
typedef struct {
    const char *commands[2]; /* for the shell */
    const char *scratch;     /* a folder of our own */
    uint64_t data_cap;
    Recording closer[2]; /* the latest, of chosen launches only */
    size_t repeats;      /* how often each was run again */
} Runs;

/* Records one into `folder`, and opens that. If the program fails, this prints the end of its
 * standard error. STATUS_USAGE if it could not be started, or ended well and did no device work. */
Status runs_record(const Runs *runs, size_t side, const char *folder, Recording *recording,
                   Error *error);

/* Replaces `found` by what further recordings show. The Diff is left with the ones that it is in.
 */
Status runs_close_in(Runs *runs, Search *search, Divergence *found, Notes *notes, Arena *arena,
                     Error *error);

void runs_release(Runs *runs);

/* As the user would type it, but without tokens and passwords. */
const char *recorded_command(const Recording *recording, Arena *arena);

#endif
