/* The phases of case_run, one to a file. A side has the same index in every list. */
#ifndef TWINBENCH_RUN_PHASES_H
#define TWINBENCH_RUN_PHASES_H

#include "base/watch.h"
#include "run/case_options.h"
#include "run/device_set.h"
#include "run/side_facts.h"

typedef struct {
    DeviceSet *devices;
    const Case *model;
    const CaseOptions *options;
    Result *result;
    Arena *arena; /* the result's */
    CaseResult *entry;
    PreparedSide *prepared;
    bool *left_out;
} CaseRun;

static inline bool is_live(const CaseRun *run, size_t side)
{
    return !run->left_out[side] && run->entry->sides[side].status == SIDE_OK;
}

/* Does something to a side that is still live, and fails the side if that fails. */
static inline void attempt(CaseRun *run, size_t side, Status (*action)(CaseRun *, size_t, Error *))
{
    Error error;
    Status status = is_live(run, side) ? action(run, side, &error) : STATUS_OK;
    if (status != STATUS_OK)
        side_fail(&run->entry->sides[side], status, error.message, run->arena);
    if (status == STATUS_CHECK && !run->prepared[side].launched)
        run->entry->sides[side].cause = CAUSE_LAUNCH;
}

/* Where a built-in workload's default block is more than a device allows, gives the run a copy of
 * its case with one that every side can launch. A default grid grows to keep the total. */
void fit_defaults(CaseRun *run);
void build_sides(CaseRun *run);
void check_twins(CaseRun *run); /* once built: the sizes of elements and of local memory */
/* Each alone. Gives the side that it stopped at, after which the process is unfit; or NO_SIDE. */
size_t verify_sides(CaseRun *run);
/* For --save-outputs, once the side's own checks have ended with `status`. Gives that status, or
 * the failure to save. */
Status save_outputs(CaseRun *run, size_t side, Status status, Error *error);
void compare_sides(CaseRun *run); /* their outputs */
void time_sides(CaseRun *run);
/* Times each step of a sequence. A side that fails here has that in its sampler. */
void time_steps(CaseRun *run, Sampler *samplers);
void add_source_evidence(CaseRun *run); /* what the sources show of wrong output */
/* Says where a failure is the fault of a library, a runtime or a display, and warns of those. */
void name_runtime_faults(CaseRun *run);

/* From here on every launch of the side is one of its graph. */
Status graph_build(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error);
/* Compares the graph with the same launches made one by one, on `wall`. */
Status graph_find_saving(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error);

#endif
