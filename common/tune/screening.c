#include "tune/screening.h"

#include "base/host.h"
#include "run/side_facts.h"
#include "run/supervisor.h"
#include "tune/inputs.h"

#include <malloc.h>
#include <stdlib.h>

/* Enough to tell a clear loser by its fastest sample. A slow candidate gets only two. */
static const StopRule FEW_SAMPLES = {.samples = 4, .budget_ns = 30e6};
static const double CONTENDER_BUDGET_NS = 250e6;

typedef struct {
    Search *search;
    Candidates list;
    uint64_t deadline_ns;
    StopRule rule;
    CandidateStatus status; /* for those that give a time */
    const char *doing;
    DeviceSet *devices;
    CompileAhead *ahead; /* or NULL */
    size_t next;
    Result inbox;
    ProgressLine progress;
} Screening;

static bool has_more(const Screening *screening, size_t next)
{
    return next < screening->list.count &&
           (host_now_ns() < screening->deadline_ns ||
            (next == 0 && !screening->search->tuning->candidate_count));
}

/* A side that could not be read is sent as any other that failed. */
static void add_unread(const Side *model, Status status, const Error *error, Result *part)
{
    Arena *arena = &part->arena;
    SideResult *side = arena_allocate(arena, 1, sizeof *side);
    side_fail(side, status, error->message, arena);
    side->params = model->params;
    side->target = result_target(
        part, &(Target){model->name, API_NAMES[model->target.api], .device = TARGET_UNAVAILABLE});
    *ARENA_PUSH(arena, part->cases, part->case_count) =
        (CaseResult){model->name, .sides = side, .side_count = 1};
}

/* False if it was launched and went wrong, since it may then have written anywhere. */
static bool run_candidate(const Screening *screening, const Candidate *candidate, Result *part)
{
    const Schedule *schedule = screening->search->schedule;
    Side *side = arena_allocate(&part->arena, 1, sizeof *side);
    Error error;
    Status status = search_side(screening->search, candidate, &part->arena, side, &error);
    if (status != STATUS_OK) {
        add_unread(side, STATUS_USAGE, &error, part);
        return true;
    }
    inputs_use_saved(screening->search, side, &part->arena);
    /* These take longer than all the rest, and are left for the final. */
    side->checks.repeats = side->checks.after_timing = false;
    Case model = search_case(schedule, "candidate", side, 1);
    CaseOptions options = {
        .rule = screening->rule, .math = schedule->options.math, .cold = schedule->options.cold};
    case_run(screening->devices, &model, &options, NULL, part);
    Candidate found = {0};
    candidate_record(&found, part->cases->sides, CLOCK_WALL, CANDIDATE_MEASURED, &part->arena);
    return candidate_is_timed(&found) || found.status == CANDIDATE_ILLEGAL;
}

static Status work(void *context, Error *error)
{
    const Screening *screening = context;
    const Search *search = screening->search;
    OpenDevice *device;
    Result part;
    /* Each candidate frees what the next allocates, and new pages cost more than filling them. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    result_begin(&part, NULL);
    Status status =
        device_set_open(screening->devices, search->space->start->target, &part, &device, error);
    bool fit = status == STATUS_OK;
    for (size_t i = screening->next; fit && has_more(screening, i); i++) {
        uint64_t start_ns = host_now_ns();
        watch_enter(0, PHASE_PREPARING);
        compile_ahead_wait(screening->ahead, i, search->on_cpu);
        result_spend(&part, "prepare", start_ns);
        fit = run_candidate(screening, screening->list.items[i], &part);
        worker_send(&part);
        result_begin(&part, NULL);
    }
    if (status == STATUS_OK)
        _Exit(STATUS_OK); /* a crash in closing the device would be laid to the next candidate */
    result_release(&part);
    return status;
}

static void record(Screening *screening, const SideResult *side)
{
    Search *search = screening->search;
    Tuning *tuning = search->tuning;
    Arena *arena = &search->result->arena;
    Candidate *candidate = screening->list.items[screening->next++];
    if (candidate == tuning->candidates + tuning->candidate_count) {
        candidate->settings =
            space_settings(search->space, tuning->candidate_count++, &side->params, arena);
        tuning->untried--;
    }
    candidate_record(candidate, side, side_headline(side), screening->status, arena);
}

static void empty_inbox(Screening *screening)
{
    Result *inbox = &screening->inbox;
    if (!inbox->case_count)
        return;
    for (size_t i = 0; i < inbox->case_count; i++)
        record(screening, inbox->cases[i].sides);
    search_discard(screening->search->result, inbox);
    result_begin(inbox, NULL);
}

static void tick(void *context, const Watch *watch)
{
    Screening *screening = context;
    const Search *search = screening->search;
    empty_inbox(screening);
    compile_ahead_check(screening->ahead);
    if (search->schedule->keep)
        search->schedule->keep(search->schedule->keeper, search->result);
    progress_show(&screening->progress, "%s %s: %zu of %zu %s; %s",
                  progress_bar(screening->next, screening->list.count).text,
                  search->space->start->name, screening->next, screening->list.count,
                  screening->doing, PHASE_NAMES[watch->phase % PHASE_COUNT]);
}

/* The worker died in the next candidate, whose values are read here in its place. */
static void record_ending(Screening *screening, const Ending *ending)
{
    Arena scratch = {0};
    Side model = {0};
    SideResult side = {0};
    (void)search_side(screening->search, screening->list.items[screening->next], &scratch, &model,
                      &(Error){""});
    side_fail(&side, STATUS_FAILED, ending->cause.message, &scratch);
    side.params = model.params;
    record(screening, &side);
    arena_release(&scratch);
}

static Status run_worker(Screening *screening, Error *error)
{
    size_t first = screening->next;
    Ending ending =
        supervise(&(Task){work, tick, screening, screening->search->timeout_ns}, &screening->inbox);
    empty_inbox(screening);
    if (ending.status == STATUS_INTERRUPTED)
        return ending.status;
    if (ending.status == STATUS_OK && screening->next == first && has_more(screening, first))
        ending.status = FAIL(&ending.cause, STATUS_FAILED, "its process ended with no result");
    if (ending.status == STATUS_OK || screening->next == screening->list.count)
        return STATUS_OK;
    if (ending.side == NO_SIDE && ending.phase == PHASE_STARTING)
        return FAIL(error, STATUS_FAILED, "%s could not be started again: %s",
                    screening->search->tuning->target, ending.cause.message);
    record_ending(screening, &ending);
    return STATUS_OK;
}

static Status screen(Screening *screening, Error *error)
{
    Search *search = screening->search;
    Status status = STATUS_OK;
    screening->devices = schedule_devices(search->schedule, &search->result->arena);
    screening->progress = progress_begin();
    result_begin(&screening->inbox, NULL);
    while (status == STATUS_OK && has_more(screening, screening->next))
        status = run_worker(screening, error);
    result_release(&screening->inbox);
    progress_clear(&screening->progress);
    return status;
}

Status screen_space(Search *search, CompileAhead *ahead, uint64_t deadline_ns, Error *error)
{
    Candidates all = {0};
    TRY(inputs_save(search, error));
    for (size_t i = 0; i < search->space->count; i++)
        *ARENA_PUSH(&search->result->arena, all.items, all.count) = &search->tuning->candidates[i];
    return screen(&(Screening){search, all, deadline_ns, FEW_SAMPLES, CANDIDATE_MEASURED,
                               .doing = "candidates", .ahead = ahead},
                  error);
}

Status screen_again(Search *search, Candidates contenders, uint64_t deadline_ns, Error *error)
{
    StopRule rule = stop_rule_default();
    rule.budget_ns = CONTENDER_BUDGET_NS;
    return screen(&(Screening){search, contenders, deadline_ns, rule, CANDIDATE_OUTRANKED,
                               .doing = "close ones again"},
                  error);
}
