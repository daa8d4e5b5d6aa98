#include "tune/search.h"

#include <math.h>

static Status expect_start(const SpaceSearch *search, Arena *arena, Side *side, Error *error)
{
    const Side *start = search->space->start;
    for (size_t i = 0; i < side->buffer_count; i++)
        if (buffer_is_output(&side->buffers[i]) &&
            side->buffers[i].count != start->buffers[i].count)
            return FAIL(error, STATUS_USAGE,
                        "it solves another problem: its output %s has %zu elements, and the "
                        "starting point's has %zu",
                        side->buffers[i].name, side->buffers[i].count, start->buffers[i].count);
    return artefacts_expect(&(Artefacts){.expected = search->folder, .expects_own = true},
                            START_STEM, side, arena, error);
}

/* Candidates are not compared with each other: two that are each within the tolerance of the
 * starting point may be further apart than that. */
Status search_side(const SpaceSearch *search, const Candidate *candidate, Arena *arena, Side *side,
                   Error *error)
{
    const Side *start = search->space->start;
    if (candidate == &search->outsider)
        *side = *start;
    else
        TRY(space_side(search->space, (size_t)(candidate - search->tuning->candidates), arena, side,
                       error));
    side->checks.geometry = start->checks.geometry;
    side->checks.agreement = false;
    side->has_own_settings = start->has_own_settings;
    return candidate == &search->outsider ? STATUS_OK : expect_start(search, arena, side, error);
}

Case search_case(const Schedule *schedule, const char *stem, Side *sides, size_t count)
{
    Case model = *schedule->plan.cases;
    model.stem = stem;
    model.sides = sides;
    model.side_count = count;
    return model;
}

Status search_run(const Schedule *schedule, Case model, CaseOptions options, double timeout_ns,
                  Result *part, Error *error)
{
    Schedule one = {.plan = {.targets = schedule->plan.targets, .cases = &model, .count = 1},
                    .options = options,
                    .timeout_ns = timeout_ns,
                    .devices = schedule->devices,
                    .announced = !options.verify_only};
    result_begin(part, NULL);
    return schedule_run(&one, part, error);
}

static CandidateStatus fault_of(const SideResult *side)
{
    if (side->exit_code == STATUS_FAILED)
        return side->failure == FAILURE_TIMEOUT ? CANDIDATE_HUNG : CANDIDATE_CRASHED;
    return side->status == SIDE_WRONG && !same_string(side->cause, CAUSE_LAUNCH)
               ? CANDIDATE_WRONG
               : CANDIDATE_ILLEGAL;
}

void candidate_record(Candidate *candidate, const SideResult *side, Clock clock,
                      CandidateStatus status, Arena *arena)
{
    enum { LONGEST_MESSAGE = 1000 }; /* thousands of candidates may each have a compiler's log */
    const Series *series = &side->clocks[clock];
    *candidate = (Candidate){candidate->settings,
                             status,
                             NULL,
                             clock,
                             series->ns,
                             (unsigned)series->count,
                             .fastest_ns = series->ns.median,
                             .disturbed = side->disturbed != NULL};
    for (size_t i = 0; i < series->count; i++)
        candidate->fastest_ns = fmin(candidate->fastest_ns, series->samples_ns[i]);
    if (side->status != SIDE_OK) {
        candidate->status = fault_of(side);
        candidate->message = arena_printf(arena, "%.*s", LONGEST_MESSAGE, side->message);
    }
}

void search_discard(Result *result, Result *part)
{
    const Figures *spent = &part->runs->time_spent;
    for (size_t i = 0; i < spent->count; i++)
        figures_add(&result->runs->time_spent, &result->arena, spent->items[i].name,
                    spent->items[i].value.median);
    result_release(part);
}
