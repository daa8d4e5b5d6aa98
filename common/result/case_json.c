/* A case in a result file, with its sides and comparisons. */
#include "result/json_table.h"

#include "result/old_files.h"
#include "result/steps.h"

#include <math.h>

enum { MOST_CAUSES = 256 };

static const char *const MATCHED_NAMES[MATCHED_COUNT] = {NULL, "nothing", "reference", "twin"};
static const char *const FAILURE_NAMES[FAILURE_COUNT] = {NULL, "timeout", "fft library"};
static const char *const STANDING_NAMES[] = {"named",   "measured",  "overlapping",
                                             "suspect", "ruled out", "not tried"};
static const Status USUAL_EXIT_CODES[SIDE_STATUS_COUNT] = {STATUS_OK, STATUS_CHECK,
                                                           STATUS_UNAVAILABLE, STATUS_FAILED};

/* The case and the result that a side or a comparison is in. */
static CaseResult *case_of(const JsonPlace *place)
{
    return place->parent->record;
}

static const Result *result_of(const JsonPlace *place)
{
    return place->parent->parent->record;
}

static json_t *write_samples(const JsonPlace *place)
{
    const Series *series = place->record;
    json_t *list = json_array();
    for (size_t i = 0; i < series->count; i++)
        if (estimate_is_sane(estimate_exact(series->samples_ns[i])))
            json_array_append_new(list, json_measured(series->samples_ns[i]));
    return list;
}

static void read_samples(const JsonPlace *place, json_t *list)
{
    Series *series = place->record;
    series->present = true;
    series->count = json_array_size(list);
    if (series->count)
        series->samples_ns = arena_allocate(place->walk->arena, series->count, sizeof(double));
    for (size_t i = 0; i < series->count; i++) {
        const json_t *sample = json_array_get(list, i);
        series->samples_ns[i] = json_real_value(sample);
        if (!json_is_real(sample) || !estimate_is_sane(estimate_exact(series->samples_ns[i])))
            REFUSE(place, "sample %zu is not a time", i + 1);
    }
}

static bool is_saved(const Series *series)
{
    return series->present && estimate_is_sane(series->ns);
}

static bool series_is_written(const JsonPlace *place)
{
    return is_saved(place->record);
}

static const JsonField SERIES_FIELDS[] = {
    {KEYED("median_ns", Series, ns), .interval_key = "ci_ns", .rules = REQUIRED},
    {"samples_ns", AS_LIST, ALWAYS, .write = write_samples, .read = read_samples}};
static const JsonTable SERIES_TABLE = {TABLE("clock", Series, SERIES_FIELDS), series_is_written};

static const JsonField CLOCKS_FIELDS[] = {
    {EACH(CLOCK_NAMES, AS_OBJECT, SideResult, clocks), .table = &SERIES_TABLE}};
static const JsonTable CLOCKS_TABLE = {TABLE(NULL, SideResult, CLOCKS_FIELDS)};

static bool step_is_timed(const JsonPlace *place)
{
    const StepResult *step = place->record;
    return step->timed && estimate_is_sane(step->ns) && estimate_is_sane(step->net);
}

static void start_step(const JsonPlace *place)
{
    ((StepResult *)place->record)->timed = json_has(place, "median_ns");
}

static const JsonField STEP_FIELDS[] = {
    {FIELD(StepResult, name), .rules = REQUIRED},
    {FIELD(StepResult, launches), .rules = ALWAYS},
    {KEYED("median_ns", StepResult, ns), .interval_key = "ci_ns", .applies = step_is_timed},
    {KEYED("net_ns", StepResult, net), .interval_key = "net_ci_ns", .rules = REQUIRED,
     .applies = step_is_timed}};
static const JsonTable STEP_TABLE = {TABLE("step", StepResult, STEP_FIELDS), .start = start_step};

static bool is_no_total(const JsonPlace *place)
{
    return ((const Cause *)place->record)->standing != STANDING_TOTAL;
}

static const JsonField CAUSE_FIELDS[] = {
    {KEYED("cause", Cause, name), .rules = REQUIRED},
    {WORD("status", Cause, standing, STANDING_NAMES), .rules = REQUIRED,
     .otherwise = STANDING_SUSPECT},
    {FIELD(Cause, part)},
    {KEYED("median_ns", Cause, ns), .interval_key = "ci_ns"},
    {FIELD(Cause, alone_ns), .interval_key = "alone_ci_ns"},
    {FIELD(Cause, ratio_after), .interval_key = "ratio_after_ci"},
    {FIELD(Cause, own_ratio), .interval_key = "own_ratio_ci"},
    {FIELD(Cause, evidence)},
    {FIELD(Cause, change)},
    {FIELD(Cause, detail)},
    {FIELD(Cause, lines)},
    {FIELD(Cause, files)}};
static const JsonTable CAUSE_TABLE = {TABLE("cause", Cause, CAUSE_FIELDS), is_no_total};

static json_t *write_target(const JsonPlace *place)
{
    const SideResult *side = place->record;
    return json_text(result_of(place)->targets[side->target].name);
}

static void read_target(const JsonPlace *place, json_t *name)
{
    SideResult *side = place->record;
    side->target = target_named(result_of(place), json_string_value(name));
    if (name && side->target == result_of(place)->target_count)
        REFUSE(place, "the target \"%s\" is not among the file's targets", json_string_value(name));
}

static bool has_unusual_exit_code(const JsonPlace *place)
{
    const SideResult *side = place->record;
    return side->exit_code != USUAL_EXIT_CODES[side->status];
}

static json_t *write_own_params(const JsonPlace *place)
{
    const Params *own = &((const SideResult *)place->record)->params,
                 *inherited = &case_of(place)->params;
    return params_equal(own, inherited) ? NULL : json_params(own, inherited);
}

static void read_own_params(const JsonPlace *place, json_t *object)
{
    ((SideResult *)place->record)->params =
        json_read_params(place, object, &case_of(place)->params);
}

static json_t *write_host_bound(const JsonPlace *place)
{
    HostRate rate = side_host_rate(place->record);
    return rate == HOST_UNKNOWN ? NULL : json_boolean(rate == HOST_BOUND);
}

static bool side_is_ok(const JsonPlace *place)
{
    return ((const SideResult *)place->record)->status == SIDE_OK;
}

static void finish_side(const JsonPlace *place)
{
    SideResult *side = place->record;
    if (!json_has(place, "exit_code"))
        side->exit_code = USUAL_EXIT_CODES[side->status];
    if (side->exit_code > STATUS_UNDECIDED && side->exit_code != STATUS_INTERRUPTED)
        REFUSE(place, "\"exit_code\" is not one of twinbench's");
}

static const JsonField SIDE_FIELDS[] = {
    {"target", AS_TEXT, REQUIRED, .write = write_target, .read = read_target},
    {WORD("status", SideResult, status, SIDE_STATUS_NAMES), .rules = REQUIRED | CLOSED},
    {FIELD(SideResult, exit_code), .rules = ALWAYS, .is_written = has_unusual_exit_code},
    {FIELD(SideResult, params), .write = write_own_params, .read = read_own_params},
    {FIELD(SideResult, message)},
    {FIELD(SideResult, launch)},
    {FIELD(SideResult, items)},
    {FIELD(SideResult, group)},
    {FIELD(SideResult, witness)},
    {FIELD(SideResult, library)},
    {FIELD(SideResult, plan)},
    {FIELD(SideResult, code)},
    {FIELD(SideResult, math)},
    {FIELD(SideResult, rounding)},
    {FIELD(SideResult, flags), .rules = COMMAND},
    {FIELD(SideResult, precision)},
    {FIELD(SideResult, verification)},
    {WORD("matched", SideResult, matched, MATCHED_NAMES), .otherwise = MATCHED_NOTHING},
    {FIELD(SideResult, disturbed)},
    {FIELD(SideResult, cause)},
    {WORD("failure", SideResult, failure, FAILURE_NAMES)},
    {FIELD(SideResult, variant)},
    {FIELD(SideResult, notes)},
    {FIELD(SideResult, measuring_ns), .rules = ALWAYS},
    {FIELD(SideResult, launches)},
    {FIELD(SideResult, queues)},
    {FIELD(SideResult, cached)},
    {FIELD(SideResult, figures)},
    {LIST("causes", SideResult, causes.items, causes.count, &CAUSE_TABLE), .most = MOST_CAUSES},
    {LIST("steps", SideResult, steps, step_count, &STEP_TABLE), .most = MOST_NAMES},
    {"host_bound", AS_FLAG, ALWAYS | DERIVED, .write = write_host_bound},
    {"clocks", AS_OBJECT, REQUIRED, .table = &CLOCKS_TABLE, .applies = side_is_ok}};
static const JsonTable SIDE_TABLE = {TABLE("side", SideResult, SIDE_FIELDS), .finish = finish_side};

/* A side that loses a clock says so. */
static json_t *write_sides(const JsonPlace *place)
{
    const CaseResult *entry = place->record;
    json_t *list = json_array();
    for (size_t i = 0; i < entry->side_count; i++) {
        SideResult side = entry->sides[i];
        side.notes = (Notes){0};
        notes_append(&side.notes, place->walk->arena, &entry->sides[i].notes);
        for (Clock clock = 0; side.status == SIDE_OK && clock < CLOCK_COUNT; clock++)
            if (side.clocks[clock].present && !is_saved(&side.clocks[clock]))
                notes_add(&side.notes, place->walk->arena, NOTE_REMARK, "clock-not-a-number",
                          "A clock that was not a number is left out.");
        json_array_append_new(list, json_write_object(place, &SIDE_TABLE, &side));
    }
    return list;
}

static bool has_share(const JsonPlace *place)
{
    return isfinite(((const StepGap *)place->record)->share);
}

static const JsonField STEP_GAP_FIELDS[] = {
    {FIELD(StepGap, name)},
    {KEYED("gap_ns", StepGap, ns), .interval_key = "ci_ns"},
    {FIELD(StepGap, share), .rules = ALWAYS, .is_written = has_share}};
static const JsonTable STEP_GAP_TABLE = {TABLE("step", StepGap, STEP_GAP_FIELDS)};

static json_t *write_step_gaps(const JsonPlace *place)
{
    StepGaps gaps = step_gaps(case_of(place), place->record, place->walk->arena);
    return json_write_list(place, &STEP_GAP_TABLE, gaps.items, gaps.count);
}

static bool names_two_sides(const CaseResult *entry, const Comparison *comparison)
{
    return comparison->first < entry->side_count && comparison->second < entry->side_count &&
           comparison->first != comparison->second;
}

/* A comparison on a clock that this version does not know is ignored, as that clock is. So is one
 * of a side that is not ok: there is no ratio for wrong output. */
static bool has_ratio(const JsonPlace *place)
{
    const CaseResult *entry = case_of(place);
    const Comparison *comparison = place->record;
    return names_two_sides(entry, comparison) && comparison->clock < CLOCK_COUNT &&
           entry->sides[comparison->first].status == SIDE_OK &&
           entry->sides[comparison->second].status == SIDE_OK;
}

static bool has_both_clocks(const CaseResult *entry, const Comparison *comparison)
{
    return is_saved(&entry->sides[comparison->first].clocks[comparison->clock]) &&
           is_saved(&entry->sides[comparison->second].clocks[comparison->clock]);
}

static bool comparison_is_written(const JsonPlace *place)
{
    const Comparison *comparison = place->record;
    return has_ratio(place) && has_both_clocks(case_of(place), comparison) &&
           estimate_is_sane(comparison->ratio);
}

static bool is_of_other_sides(const JsonPlace *place)
{
    const Comparison *comparison = place->record;
    return comparison->first != 0 || comparison->second != 1;
}

static void finish_comparison(const JsonPlace *place)
{
    CaseResult *entry = case_of(place);
    Comparison *comparison = place->record;
    if (!names_two_sides(entry, comparison))
        REFUSE(place, "it needs two of the case's sides");
    if (!has_ratio(place))
        return;
    const Target *targets = result_of(place)->targets;
    const SideResult *a = &entry->sides[comparison->first], *b = &entry->sides[comparison->second];
    bool on_cpu = target_is_cpu(&targets[a->target]) || target_is_cpu(&targets[b->target]);
    if (!json_has(place, "margin"))
        comparison->margin =
            margin_for(fmax(a->clocks[comparison->clock].ns.median, 1), on_cpu ? ON_CPU : ON_GPUS);
    if (!has_both_clocks(entry, comparison))
        REFUSE(place, "it is on the clock %s, which a side lacks", CLOCK_NAMES[comparison->clock]);
    if (comparison->margin < 0)
        REFUSE(place, "\"margin\" is negative");
    if ((comparison->verdict == VERDICT_FASTER && comparison->ratio.median > 1) ||
        (comparison->verdict == VERDICT_SLOWER && comparison->ratio.median < 1))
        REFUSE(place, "the verdict \"%s\" contradicts the ratio of %g",
               VERDICT_NAMES[comparison->verdict], comparison->ratio.median);
    *ARENA_PUSH(place->walk->arena, entry->comparisons, entry->comparison_count) = *comparison;
}

static const JsonField COMPARISON_FIELDS[] = {
    {FIELD(Comparison, first), .rules = ALWAYS, .is_written = is_of_other_sides},
    {FIELD(Comparison, second), .rules = ALWAYS, .is_written = is_of_other_sides},
    {WORD("clock", Comparison, clock, CLOCK_NAMES), .rules = REQUIRED, .otherwise = CLOCK_COUNT},
    {FIELD(Comparison, ratio), .interval_key = "ci", .rules = REQUIRED, .applies = has_ratio},
    {FIELD(Comparison, margin), .rules = ALWAYS},
    {WORD("verdict", Comparison, verdict, VERDICT_NAMES), .rules = REQUIRED | CLOSED,
     .applies = has_ratio},
    {FIELD(Comparison, blocks)},
    {FIELD(Comparison, separate_runs)},
    {FIELD(Comparison, equal_floors)},
    {FIELD(Comparison, differences), .rules = ALWAYS},
    {"steps", AS_LIST, DERIVED, .write = write_step_gaps}};
static const JsonTable COMPARISON_TABLE = {TABLE("comparison", Comparison, COMPARISON_FIELDS),
                                           comparison_is_written, .finish = finish_comparison};

static json_t *write_first_comparison(const JsonPlace *place)
{
    const CaseResult *entry = place->record;
    return entry->comparison_count ? json_write_object(place, &COMPARISON_TABLE, entry->comparisons)
                                   : NULL;
}

static json_t *write_further_comparisons(const JsonPlace *place)
{
    const CaseResult *entry = place->record;
    return entry->comparison_count
               ? json_write_list(place, &COMPARISON_TABLE, entry->comparisons + 1,
                                 entry->comparison_count - 1)
               : NULL;
}

/* finish_comparison adds it to the case, unless it is ignored. */
static void read_comparison(const JsonPlace *place, json_t *object)
{
    if (object)
        json_read_object(place, &COMPARISON_TABLE, object, &(Comparison){.second = 1}, NULL);
}

static void read_further_comparisons(const JsonPlace *place, json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        read_comparison(place, json_array_get(list, i));
}

static const JsonField GAP_FIELDS[] = {{KEYED("cause", Cause, name), .rules = REQUIRED},
                                       {FIELD(Cause, detail)},
                                       {KEYED("median_ns", Cause, ns), .interval_key = "ci_ns"}};
static const JsonTable GAP_TABLE = {TABLE("gap part", Cause, GAP_FIELDS)};

static json_t *write_gap(const JsonPlace *place)
{
    const CaseResult *entry = place->record;
    Causes totals = {0};
    if (entry->comparison_count)
        totals = gap_totals(&entry->sides[entry->comparisons->second].causes, place->walk->arena);
    return json_write_list(place, &GAP_TABLE, totals.items, totals.count);
}

static void read_gap(const JsonPlace *place, json_t *list)
{
    Causes totals = {0};
    json_read_list(place, &GAP_TABLE, list, (void **)&totals.items, &totals.count);
    upgrade_gap(place->record, totals);
}

static const JsonField CASE_FIELDS[] = {
    {FIELD(CaseResult, workload), .rules = REQUIRED},
    {FIELD(CaseResult, file)},
    {FIELD(CaseResult, label)},
    {FIELD(CaseResult, cache)},
    {FIELD(CaseResult, node)},
    {FIELD(CaseResult, params), .rules = ALWAYS},
    {WORD("stop", CaseResult, stop, STOP_NAMES)},
    {FIELD(CaseResult, notes)},
    {LIST("sides", CaseResult, sides, side_count, &SIDE_TABLE), .rules = REQUIRED,
     .most = MOST_SIDES, .write = write_sides},
    {"comparison", AS_OBJECT, .write = write_first_comparison, .read = read_comparison},
    {"further_comparisons", AS_LIST, .most = MOST_SIDES, .write = write_further_comparisons,
     .read = read_further_comparisons},
    {"gap", AS_LIST, .write = write_gap, .read = read_gap}};
const JsonTable CASE_TABLE = {TABLE("case", CaseResult, CASE_FIELDS)};
