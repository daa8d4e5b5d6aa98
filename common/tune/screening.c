#include "tune/search.h"

#include "base/host.h"
#include "run/trial_worker.h"

#include <malloc.h>

/* Enough to recognise a clear loser by its fastest sample. A slow candidate gets only two. */
static const StopRule FEW_SAMPLES = {.samples = 4, .budget_ns = 30e6};
static const double CONTENDER_BUDGET_NS = 250e6;

typedef struct {
    SpaceSearch *search;
    Candidates list;
    uint64_t deadline_ns;
    StopRule rule;
    CandidateStatus status; /* for those that give a time */
    const char *doing;
    DeviceSet *devices;
    CompileAhead *ahead; /* or NULL */
    size_t next;         /* in the list: the first that has not been recorded */
    Result inbox;        /* the trials that have arrived, from `next` on */
    ProgressLine progress;
} Screening;

static bool has_more(const Screening *screening, size_t next)
{
    return next < screening->list.count &&
           (host_now_ns() < screening->deadline_ns ||
            (next == 0 && !screening->search->tuning->candidate_count));
}

/* Returns true if it was launched and went wrong, since it may then have written anywhere. */
static bool run_candidate(const Screening *screening, const Candidate *candidate, Result *part)
{
    const Schedule *schedule = screening->search->schedule;
    Side side;
    Error error;
    if (search_side(screening->search, candidate, &part->arena, &side, &error) != STATUS_OK) {
        trial_add_failure(part, NOTE_TRIAL_NOT_RUN, error.message);
        return false;
    }
    /* These checks take longer than all the rest, and are left for the final. */
    side.checks.repeats = side.checks.after_timing = false;
    Case model = search_case(schedule, "candidate", &side, 1);
    CaseOptions options = {
        .rule = screening->rule, .math = schedule->options.math, .cold = schedule->options.cold};
    case_run(screening->devices, &model, &options, NULL, part);
    Candidate found = {0};
    candidate_record(&found, part->cases->sides, CLOCK_WALL, CANDIDATE_MEASURED, &part->arena);
    return !candidate_is_timed(&found) && found.status != CANDIDATE_ILLEGAL;
}

static Status work(void *context, Error *error)
{
    const Screening *screening = context;
    const SpaceSearch *search = screening->search;
    OpenDevice *device;
    Result part;
    /* Each candidate frees what the next allocates, and new pages cost more than filling them. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    for (size_t i = screening->next + screening->inbox.case_count; has_more(screening, i); i++) {
        result_begin(&part, NULL);
        TRY(device_set_open(screening->devices, search->space->start->target, &part, &device,
                            error));
        watch_enter(0, PHASE_PREPARING);
        uint64_t start_ns = host_now_ns();
        compile_ahead_wait(screening->ahead, i, search->on_cpu);
        result_spend(&part, "prepare", start_ns);
        trial_end(&part, run_candidate(screening, screening->list.items[i], &part));
    }
    return STATUS_OK;
}

static void record(Screening *screening, const CaseResult *trial)
{
    SpaceSearch *search = screening->search;
    Tuning *tuning = search->tuning;
    Arena *arena = &search->result->arena;
    Candidate *candidate = screening->list.items[screening->next++];
    if (candidate == tuning->candidates + tuning->candidate_count) {
        candidate->settings = space_settings(search->space, tuning->candidate_count++, arena);
        tuning->untried--;
    }
    if (trial->side_count) {
        candidate_record(candidate, trial->sides, side_headline(trial->sides), screening->status,
                         arena);
        return;
    }
    *candidate = (Candidate){candidate->settings,
                             notes_find(&trial->notes, NOTE_TRIAL_NOT_RUN)     ? CANDIDATE_ILLEGAL
                             : notes_find(&trial->notes, NOTE_TRIAL_TIMED_OUT) ? CANDIDATE_HUNG
                                                                               : CANDIDATE_CRASHED,
                             .message = arena_string(arena, trial->notes.items->text)};
}

static void empty_inbox(Screening *screening)
{
    Result *inbox = &screening->inbox;
    if (!inbox->case_count)
        return;
    for (size_t i = 0; i < inbox->case_count && screening->next < screening->list.count; i++)
        record(screening, &inbox->cases[i]);
    search_discard(screening->search->result, inbox);
    result_begin(inbox, NULL);
}

static void tick(void *context, const Watch *watch)
{
    Screening *screening = context;
    const SpaceSearch *search = screening->search;
    empty_inbox(screening);
    if (search->schedule->keep)
        search->schedule->keep(search->schedule->keeper, search->result);
    progress_show(&screening->progress, "%s %s: %zu of %zu %s; %s",
                  progress_bar(screening->next, screening->list.count).text,
                  search->space->start->name, screening->next, screening->list.count,
                  screening->doing, PHASE_NAMES[watch->phase % PHASE_COUNT]);
}

static Status screen(Screening *screening, Error *error)
{
    SpaceSearch *search = screening->search;
    if (!has_more(screening, 0))
        return STATUS_OK;
    screening->devices = schedule_devices(search->schedule, &search->result->arena);
    screening->progress = progress_begin();
    result_begin(&screening->inbox, NULL);
    Ending ending = trials_supervise(&(Task){work, tick, screening, search->timeout_ns}, SIZE_MAX,
                                     &screening->inbox);
    empty_inbox(screening);
    result_release(&screening->inbox);
    progress_clear(&screening->progress);
    if (ending.status == STATUS_FAILED)
        error_set(error, "%s could not be started again: %s", search->tuning->target,
                  ending.cause.message);
    return ending.status;
}

Status screen_space(SpaceSearch *search, CompileAhead *ahead, uint64_t deadline_ns, Error *error)
{
    Candidates all = {0};
    for (size_t i = 0; i < search->space->count; i++)
        *ARENA_PUSH(&search->result->arena, all.items, all.count) = &search->tuning->candidates[i];
    return screen(&(Screening){search, all, deadline_ns, FEW_SAMPLES, CANDIDATE_MEASURED,
                               .doing = "candidates", .ahead = ahead},
                  error);
}

Status screen_again(SpaceSearch *search, Candidates contenders, uint64_t deadline_ns, Error *error)
{
    StopRule rule = stop_rule_default();
    rule.budget_ns = CONTENDER_BUDGET_NS;
    return screen(&(Screening){search, contenders, deadline_ns, rule, CANDIDATE_OUTRANKED,
                               .doing = "close candidates, measured again"},
                  error);
}
