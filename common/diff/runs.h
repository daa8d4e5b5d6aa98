/* The two programs of `diff --run`, each recorded once. */
#ifndef TWINBENCH_DIFF_RUNS_H
#define TWINBENCH_DIFF_RUNS_H

#include "diff/divergence.h"

/* Set the first three. */
typedef struct {
    Strings commands; /* for the shell */
    const char *keep; /* a folder for the recordings; or NULL */
    uint64_t data_cap;
    Arena arena;
    const char *scratch; /* a folder of our own */
} Runs;

/* If a program fails, this prints the end of its standard error. STATUS_USAGE if one could not be
 * started, or ended well and did no device work. */
Status runs_record(Runs *runs, Recording recordings[2], Error *error);

/* Gives the sides the last lines that they printed, if they were run and those differ. */
void runs_show_printed(Runs *runs, ProgramResult *program, Arena *arena);

void runs_release(Runs *runs); /* and removes all that is not to be kept */

/* Whether it has no launch, and no other warning such as a failure or a graph. */
bool has_nothing_to_compare(const Recording *recording);

/* As the user would type it, but without tokens and passwords. */
const char *recorded_command(const Recording *recording, Arena *arena);

#endif
