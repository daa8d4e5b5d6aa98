/* What is said under a case's table. */
#include "report/facts.h"

#include "report/graph_cost.h"

#include "report/gap.h"
#include "report/step_facts.h"

#include <math.h>
#include <string.h>

/* What one side has to say on a topic, or NULL. */
typedef const char *Saying(const CaseResult *entry, const SideResult *side, Arena *arena);

static const char *own_params(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    const char *phrase = params_phrase(entry->workload, &side->params, &entry->params, arena);
    return *phrase ? phrase : NULL;
}

static const char *math_and_flags(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    (void)entry;
    Strings parts = {0};
    if (side->math)
        strings_printf(&parts, arena, "%s math", side->math);
    if (side->rounding)
        strings_printf(&parts, arena, "%s division and sqrt", side->rounding);
    if (side->flags && *side->flags)
        strings_printf(&parts, arena, "flags %s", side->flags);
    return parts.count ? strings_join(&parts, ", ", arena) : NULL;
}

static const char *clock_rate(const CaseResult *entry, const SideResult *side, Arena *arena)
{
    (void)entry;
    const Estimate *hz = figures_find(&side->figures, FIGURE_CLOCK_RATE);
    if (!hz)
        return NULL;
    Label low = format_significant(hz->low / 1e9, 3), high = format_significant(hz->high / 1e9, 3);
    if (strcmp(low.text, high.text) == 0)
        return arena_printf(arena, "%s GHz", low.text);
    return arena_printf(arena, "%s to %s GHz", low.text, high.text);
}

/* One line if every side says the same, and otherwise one for each side that says anything. */
static void add_topic(Facts *facts, const Result *result, const CaseResult *entry,
                      const char *topic, const char **said)
{
    bool agreed = true;
    for (size_t i = 0; i < entry->side_count; i++)
        agreed &= same_string(said[i], said[0]);
    for (size_t i = 0; i < (agreed ? 1 : entry->side_count); i++) {
        if (!said[i])
            continue;
        const char *name = agreed ? NULL : side_name(result, entry, i, facts->arena);
        facts_add(facts, topic, TONE_PLAIN,
                  name ? arena_printf(facts->arena, "%s: %s", name, said[i]) : said[i]);
        topic = "";
    }
}

static void add_sayings(Facts *facts, const Result *result, const CaseResult *entry,
                        const char *topic, Saying *saying)
{
    const char **said = arena_allocate(facts->arena, entry->side_count + 1, sizeof *said);
    for (size_t i = 0; i < entry->side_count; i++)
        said[i] = saying(entry, &entry->sides[i], facts->arena);
    add_topic(facts, result, entry, topic, said);
}

/* `offset` is that of one of SideResult's strings. */
static void add_member(Facts *facts, const Result *result, const CaseResult *entry,
                       const char *topic, size_t offset)
{
    const char **said = arena_allocate(facts->arena, entry->side_count + 1, sizeof *said);
    for (size_t i = 0; i < entry->side_count; i++)
        said[i] = *(const char *const *)((const char *)&entry->sides[i] + offset);
    add_topic(facts, result, entry, topic, said);
}

Launches launches_compared(const CaseResult *entry)
{
    const SideResult *first = NULL;
    bool compared = false, same_items = true, same_groups = true, automatic = false;
    for (size_t i = 0; i < entry->side_count; i++) {
        const SideResult *side = &entry->sides[i];
        if (!side->items)
            continue;
        compared = first != NULL;
        first = first ? first : side;
        same_items &= same_string(side->items, first->items);
        same_groups &= same_string(side->group, first->group);
        automatic |= !side->group || same_string(side->group, "auto");
    }
    if (!compared)
        return LAUNCHES_NOT_COMPARED;
    if (!same_items)
        return LAUNCHES_UNEQUAL;
    return automatic ? LAUNCHES_AUTOMATIC : same_groups ? LAUNCHES_EQUAL : LAUNCHES_REGROUPED;
}

static bool same_problem(const CaseResult *entry)
{
    const Params *first = &entry->sides[0].params;
    for (size_t i = 1; i < entry->side_count; i++)
        for (size_t j = 0; j < first->count; j++) {
            const Param *param = &first->items[j];
            if (strcmp(param->name, "library") != 0 &&
                !param_equal(param, params_find(&entry->sides[i].params, param->name)))
                return false;
        }
    return true;
}

static void add_geometry(Facts *facts, const Result *result, const CaseResult *entry)
{
    size_t libraries = 0;
    for (size_t i = 0; i < entry->side_count; i++)
        libraries += entry->sides[i].library && !entry->sides[i].launch;
    if (libraries == 1)
        facts_add(facts, "geometry", TONE_PLAIN, "the library chooses its own");
    if (libraries > 1)
        facts_add(facts, "geometry", TONE_PLAIN,
                  same_problem(entry)
                      ? "the libraries choose their own; it is the problem that is the same"
                      : "the libraries choose their own, and the problems differ");
    static const char *const WORDS[] = {
        [LAUNCHES_UNEQUAL] = "NOT equal: the sides launch different numbers of items",
        [LAUNCHES_AUTOMATIC] = "equal totals; the runtime chooses the group size",
        [LAUNCHES_REGROUPED] = "equal totals, in groups of different sizes",
        [LAUNCHES_EQUAL] = "equal"};
    Launches launches = launches_compared(entry);
    const char *compared = WORDS[launches];
    if (compared)
        facts_add(facts, "geometry", launches == LAUNCHES_UNEQUAL ? TONE_DOUBT : TONE_PLAIN,
                  compared);
    add_member(facts, result, entry, compared ? "" : "geometry", offsetof(SideResult, launch));
    add_member(facts, result, entry, "witness", offsetof(SideResult, witness));
}

static bool all_note(const CaseResult *entry, const char *note)
{
    for (size_t i = 0; i < entry->side_count; i++)
        if (!notes_have_text(&entry->sides[i].notes, note))
            return false;
    return true;
}

static void add_notes(Facts *facts, const Result *result, const CaseResult *entry)
{
    Arena *arena = facts->arena;
    enum { MOST_TO_FOLD = 8 }; /* looking for shared notes is quadratic */
    for (size_t i = 0; i < entry->side_count; i++) {
        const Notes *notes = &entry->sides[i].notes;
        bool fold =
            entry->side_count <= MOST_TO_FOLD && entry->sides[0].notes.count <= MOST_TO_FOLD;
        for (size_t j = 0; j < notes->count; j++) {
            const char *note = notes->items[j].text;
            if (!fold || !notes_have_text(&entry->sides[0].notes, note) || !all_note(entry, note))
                facts_add(facts, "note", TONE_DOUBT,
                          arena_printf(arena, "%s: %s", side_name(result, entry, i, arena), note));
            else if (i == 0)
                facts_add(facts, "note", TONE_DOUBT, note);
        }
    }
    for (size_t i = 0; i < entry->notes.count; i++)
        facts_add(facts, "note", TONE_DOUBT, entry->notes.items[i].text);
    if (entry->stop == STOP_BUDGET)
        facts_add(
            facts, "note", TONE_DOUBT,
            "Sampling stopped on its time budget (--max-time), short of the precision sought.");
}

const char *failure_name(const SideResult *side)
{
    if (same_string(side->cause, CAUSE_DISAGREEMENT))
        return "differs";
    return same_string(side->cause, CAUSE_LAUNCH) ? "refused" : SIDE_STATUS_NAMES[side->status];
}

Facts case_facts(const Result *result, const CaseResult *entry, Arena *arena)
{
    Facts facts = {.arena = arena};
    add_sayings(&facts, result, entry, "params", own_params);
    add_sayings(&facts, result, entry, "launches", steps_launched);
    add_sayings(&facts, result, entry, "", launch_rate);
    add_geometry(&facts, result, entry);
    add_member(&facts, result, entry, "library", offsetof(SideResult, library));
    add_member(&facts, result, entry, "plan", offsetof(SideResult, plan));
    add_sayings(&facts, result, entry, "compiler", math_and_flags);
    add_member(&facts, result, entry, "checked", offsetof(SideResult, verification));
    add_sayings(&facts, result, entry, "clock rate", clock_rate);
    add_sayings(&facts, result, entry, "graph", graph_cost);
    for (size_t i = 0; i < entry->side_count; i++) {
        const SideResult *side = &entry->sides[i];
        if (side->status != SIDE_OK)
            facts_add_log(&facts, failure_name(side),
                          side->status == SIDE_UNSUPPORTED ? TONE_DOUBT : TONE_BAD,
                          arena_printf(arena, "%s: %s", side_name(result, entry, i, arena),
                                       side->message ? side->message : "no cause was recorded"));
    }
    add_member(&facts, result, entry, "disturbed", offsetof(SideResult, disturbed));
    add_notes(&facts, result, entry);
    return facts;
}

static const char *no_ratio_sentence(const Result *result, const CaseResult *entry, Arena *arena)
{
    static const char *const CAUSES[SIDE_STATUS_COUNT] = {NULL, "gave wrong output",
                                                          "cannot run this case", "failed"};
    Strings causes = {0};
    bool disagree = false;
    for (size_t i = 0; i < entry->side_count; i++) {
        const SideResult *side = &entry->sides[i];
        if (same_string(side->cause, CAUSE_DISAGREEMENT))
            disagree = true;
        else if (side->status != SIDE_OK)
            strings_printf(&causes, arena, "%s %s", side_name(result, entry, i, arena),
                           same_string(side->cause, CAUSE_LAUNCH) ? "had its launch refused"
                                                                  : CAUSES[side->status]);
    }
    if (disagree)
        strings_add(&causes, arena, "the sides disagree, and nothing shows which is right");
    return arena_printf(arena, "no ratio: %s.",
                        causes.count ? strings_join(&causes, ", and ", arena)
                                     : "the sides have no times that can be compared");
}

Tone verdict_tone(Verdict verdict)
{
    if (verdict == VERDICT_INCONCLUSIVE)
        return TONE_DOUBT;
    return verdict == VERDICT_SAME ? TONE_GOOD : TONE_FINDING;
}

static void add_gap(Facts *facts, const CaseResult *entry, Unit unit)
{
    double gap_ns = 0;
    for (size_t i = 0; i < entry->gap_count; i++)
        gap_ns += entry->gap[i].measured ? entry->gap[i].ns.median : 0;
    bool has_shares = gap_ns != 0 && entry->comparison_count && gap_is_clear(entry->comparisons);
    for (size_t i = 0; i < entry->gap_count; i++) {
        const GapPart *part = &entry->gap[i];
        Text line = {0};
        text_printf(&line, "%s: ", part->cause);
        if (part->measured)
            text_printf(&line, "%s %s", estimate_cell(part->ns, unit).text, UNIT_NAMES[unit]);
        else
            text_add(&line, "not measured");
        if (part->measured && has_shares) {
            double doubt =
                100 * estimate_doubt(part->ns) / fabs(gap_ns); /* whole percents at best */
            text_printf(&line, ", %s%% of the gap",
                        format_supported(100 * part->ns.median / gap_ns, fmax(doubt, 3)).text);
        }
        if (part->detail)
            text_printf(&line, "; %s", part->detail);
        facts_add(facts, i ? "" : "gap", TONE_PLAIN, text_finish(&line, facts->arena));
    }
}

Facts verdict_facts(const Result *result, const CaseResult *entry, Unit unit, Arena *arena)
{
    Facts facts = {.arena = arena};
    if (!has_causes(entry))
        add_gap(&facts, entry, unit);
    for (size_t i = 0; i < entry->comparison_count; i++) {
        const Comparison *comparison = &entry->comparisons[i];
        facts_add(&facts, "verdict", verdict_tone(comparison->verdict),
                  verdict_sentence(result, entry, comparison, arena));
        facts_add(&facts, "", TONE_PLAIN, subject_sentence(result, entry, comparison, arena));
        const char *advice = advice_sentence(entry, comparison);
        if (advice)
            facts_add(&facts, "", TONE_PLAIN, advice);
        if (comparison->differences.count)
            facts_add(&facts, "unlike", TONE_PLAIN,
                      strings_join(&comparison->differences, ", ", arena));
        facts_add_step_gaps(&facts, entry, comparison, unit);
    }
    facts_add_ranking(&facts, result, entry);
    if (entry->comparison_count == 0 && entry->side_count > 1)
        facts_add(&facts, "verdict", TONE_DOUBT, no_ratio_sentence(result, entry, arena));
    add_causes(&facts, result, entry, unit);
    return facts;
}
