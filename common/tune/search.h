/* The search of one side's space, which its stages share. */
#ifndef TWINBENCH_TUNE_SEARCH_H
#define TWINBENCH_TUNE_SEARCH_H

#include "run/scheduler.h"
#include "tune/space.h"

#define START_STEM "start" /* of the files that hold the starting point's outputs */

typedef struct {
    const Schedule *schedule; /* its one case is the starting point */
    const Space *space;
    const char *folder; /* of those files */
    double timeout_ns;
    bool on_cpu;
    Result *result;
    Tuning *tuning;     /* the result's, with room for every candidate, in the space's order */
    Candidate outsider; /* the starting point, where it is no candidate */
} Search;

typedef struct {
    Candidate **items;
    size_t count;
} Candidates;

/* Reads the candidate into `arena`, to be checked against the starting point's outputs. */
Status search_side(const Search *search, const Candidate *candidate, Arena *arena, Side *side,
                   Error *error);

/* A case like the starting one, with these sides. The progress line shows its stem. */
Case search_case(const Schedule *schedule, const char *stem, Side *sides, size_t count);

/* Runs a case as `run` would, into a result that the caller releases or absorbs. */
Status search_run(const Schedule *schedule, Case model, CaseOptions options, double timeout_ns,
                  Result *part, Error *error);

/* Gives the candidate the side's time on that clock and `status`, or the side's fault. */
void candidate_record(Candidate *candidate, const SideResult *side, Clock clock,
                      CandidateStatus status, Arena *arena);

/* Adds a part's account of its time to the result's, and releases the part. */
void search_discard(Result *result, Result *part);

#endif
