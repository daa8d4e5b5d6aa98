/* The two programs of `diff --run`: recorded once, and again for data that the
 * comparison lacks. */
#ifndef TWINBENCH_DIFF_RUNS_H
#define TWINBENCH_DIFF_RUNS_H

#include "diff/divergence.h"

/* Set the first three. */
typedef struct {
    const char *commands[2]; /* for the shell */
    const char *scratch;     /* a folder of our own */
    uint64_t data_cap;
    Recording latest[2]; /* of the last repeat, with data for chosen launches only */
    size_t repeats;      /* how often each was run again */
} Runs;

/* Records one into `folder`, and opens that. If the program fails, this prints the end of its
 * standard error. STATUS_USAGE if it could not be started, or ended well and did no device work. */
Status runs_record(const Runs *runs, size_t side, const char *folder, Recording *recording,
                   Error *error);

/* Replaces `found` by what further recordings show. The Diff is left with those that hold it. */
Status runs_repeat(Runs *runs, DiffSearch *search, Divergence *found, Notes *notes, Arena *arena,
                   Error *error);

void runs_release(Runs *runs);

/* Whether it has no launch, and no other warning such as a failure or a graph. */
bool has_nothing_to_compare(const Recording *recording);

/* As the user would type it, but without tokens and passwords. */
const char *recorded_command(const Recording *recording, Arena *arena);

#endif
