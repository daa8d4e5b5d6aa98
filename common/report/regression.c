/* What `twinbench compare` prints. */
#include "report/report.h"

static const struct {
    const char *word, *counted;
    Tone tone;
} OUTCOMES[OUTCOME_COUNT] = {
    [OUTCOME_PASSED] = {"ok", "ok", TONE_GOOD},
    [OUTCOME_REGRESSED] = {"SLOWER", "slower than allowed", TONE_BAD},
    [OUTCOME_UNDECIDED] = {"cannot tell", "undecided", TONE_DOUBT},
    [OUTCOME_MISSING] = {"MISSING", "missing", TONE_BAD},
    [OUTCOME_BROKEN] = {"BROKEN", "broken", TONE_BAD},
    [OUTCOME_NO_BASELINE] = {"no baseline", "with no baseline", TONE_PLAIN},
    [OUTCOME_NEW] = {"new", "new", TONE_PLAIN},
};

/* Says nothing unless both files record the value. */
static void add_change(Facts *facts, const char *who, const char *what, const char *old,
                       const char *new)
{
    if (old && new && !same_string(old, new))
        facts_add(facts, "changed", TONE_DOUBT, "%s%s was %s, and is now %s", who, what, old, new);
}

static void add_target_changes(Facts *facts, const Target *old, const Target *new)
{
    add_change(facts, old->name, "'s device", old->device, new->device);
    if (same_string(old->device, new->device))
        add_change(facts, old->name, "'s card", old->identity, new->identity);
    add_change(facts, old->name, "'s driver", old->driver, new->driver);
    add_change(facts, old->name, "'s toolkit", old->toolkit, new->toolkit);
    add_change(facts, old->name, "'s name", old->name, new->name);
}

static void add_file(Facts *facts, const char *name, const Result *result)
{
    const char *file = result->runs[0].file;
    facts_add(facts, name, TONE_PLAIN, "%s%s%s", file ? file : "", file ? ", " : "",
              recorded_line(result, 0, facts->arena));
    const Sharding *sharding = &result->sharding;
    if (result->interrupted && !sharding->merged_count)
        facts_add(facts, "", TONE_DOUBT, "This run was interrupted before its last case.");
    if (sharding->own.count > 1)
        facts_add(facts, "", TONE_PLAIN, "This is shard %zu/%zu alone; `merge` joins shards.",
                  sharding->own.index, sharding->own.count);
    for (size_t i = 0; i < sharding->merged_count; i++)
        if (sharding->merged[i].problem)
            facts_add(facts, "", TONE_DOUBT, "It lacks %s: %s",
                      shard_name(sharding, &sharding->merged[i], facts->arena),
                      sharding->merged[i].problem);
}

static void add_setting(Facts *facts, const Regression *regression)
{
    add_file(facts, "old", regression->old);
    add_file(facts, "new", regression->new);
    add_change(facts, "", "the machine", regression->old->runs[0].host,
               regression->new->runs[0].host);
    add_change(facts, "", "twinbench's build", regression->old->runs[0].build,
               regression->new->runs[0].build);
    KeyMap told = {.arena = facts->arena};
    for (size_t i = 0; i < regression->check_count; i++) {
        const SideResult *old = regression->checks[i].old.side,
                         *new = regression->checks[i].new.side;
        if (!old || !new)
            continue;
        if (*keymap_intern(&told, label_printf("%zu %zu", old->target, new->target).text, i) == i)
            add_target_changes(facts, &regression->old->targets[old->target],
                               &regression->new->targets[new->target]);
    }
}

/* The user's own threshold is shown as it was given. */
static Label typed_percent(double fraction)
{
    return label_printf("%g%%", 100 * fraction);
}

static const char *times_phrase(const SideCheck *check, Unit unit, Arena *arena)
{
    const SeparateRatio *change = &check->change;
    bool by_margin = check->allowed == change->margin;
    if (!side_can_be_judged(check->old.side) || !side_can_be_judged(check->new.side))
        return side_can_be_judged(check->new.side) ? "in the old run, " PARTIAL_TIME
                                                   : "in the new run, " PARTIAL_TIME;
    if (!change->possible)
        return "the two runs share no clock with a time above zero";
    return arena_printf(
        arena, "%s went from %s to %s %s: %s times as long%s%s; %s allowed%s",
        CLOCK_NAMES[change->clock], clock_cell(check->old.side, change->clock, unit).text,
        clock_cell(check->new.side, change->clock, unit).text, UNIT_NAMES[unit],
        format_ratio(change->has_interval ? change->ratio : estimate_exact(change->ratio.median))
            .text,
        change->equal_floors ? " on equal launch floors" : "",
        change->has_interval ? "" : ", with no interval",
        by_margin ? format_percent(change->margin).text : typed_percent(check->allowed).text,
        by_margin ? " (the margin)" : "");
}

static const char *status_phrase(const SideResult *side, const char *when, Arena *arena)
{
    return arena_printf(arena, "%s %s%s%s", failure_name(side), when, side->message ? ": " : "",
                        side->message ? side->message : "");
}

static const char *check_phrase(const SideCheck *check, Unit unit, Arena *arena)
{
    switch (check->outcome) {
    case OUTCOME_MISSING:
        return check->other_cache ? "the new run has this only with another --cache"
                                  : "the new run does not have this";
    case OUTCOME_BROKEN:
        return status_phrase(check->new.side, "in the new run", arena);
    case OUTCOME_NO_BASELINE:
        return status_phrase(check->old.side, "in the old run", arena);
    case OUTCOME_NEW:
        return status_phrase(check->new.side, "in the new run, and not in the old", arena);
    default:
        return times_phrase(check, unit, arena);
    }
}

static void add_side_changes(Facts *facts, const SideResult *old, const SideResult *new)
{
    if (side_headline(old) != side_headline(new))
        facts_add(facts, "changed", TONE_DOUBT, "only one run has device, so both are on wall");
    add_change(facts, "", "the library", old->library, new->library);
    add_change(facts, "", "the math", old->math, new->math);
    add_change(facts, "", "the flags string", old->flags, new->flags);
    add_change(facts, "", "the precision", old->precision, new->precision);
    add_change(facts, "", "the launch", old->launch, new->launch);
}

/* The side that a check is named for. */
static CaseSide shown_side(const SideCheck *check)
{
    return check->old.side ? check->old : check->new;
}

static void add_check(Facts *facts, const Regression *regression, const SideCheck *check, Unit unit)
{
    Arena *arena = facts->arena;
    CaseSide shown = shown_side(check);
    const CaseResult *entry = shown.entry;
    Subject subject = {check->old.side ? regression->old : regression->new, entry, .arena = arena};
    const char *name = side_name(&subject, (size_t)(shown.side - entry->sides));
    const char *own = params_phrase(entry->workload, &shown.side->params, &entry->params, arena);
    facts_add_log(facts, OUTCOMES[check->outcome].word, OUTCOMES[check->outcome].tone,
                  arena_printf(arena, "%s%s%s: %s", name, *own ? " with " : "", own,
                               check_phrase(check, unit, arena)));
    bool paired = check->old.side && check->new.side;
    for (int is_new = 0; is_new <= 1 && paired && check->outcome == OUTCOME_UNDECIDED; is_new++) {
        const char *evidence = (is_new ? check->new : check->old).side->disturbed;
        if (evidence)
            facts_add(facts, "disturbed", TONE_DOUBT, "in the %s run, %s", is_new ? "new" : "old",
                      evidence);
    }
    if (paired)
        add_change(facts, "", "the case file", entry->file, check->new.entry->file);
    if (paired && check->change.possible)
        add_side_changes(facts, check->old.side, check->new.side);
}

static void add_outcome(Facts *facts, const Regression *regression)
{
    Arena *arena = facts->arena;
    Strings counts = {0};
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (regression->counts[outcome])
            strings_printf(&counts, arena, "%zu %s", regression->counts[outcome],
                           OUTCOMES[outcome].counted);
    const char *tally = arena_printf(arena, "%s, at --max-slowdown %s",
                                     counts.count ? strings_join(&counts, ", ", arena) : "no cases",
                                     typed_percent(regression->max_slowdown).text);
    Status status = regression_status(regression);
    if (status != STATUS_UNDECIDED) {
        facts_add(facts, status == STATUS_OK ? "PASS" : "FAIL",
                  status == STATUS_OK ? TONE_GOOD : TONE_BAD, "%s", tally);
        return;
    }
    facts_add(facts, "CANNOT TELL", TONE_DOUBT, "%s", tally);
    facts_add(facts, "", TONE_PLAIN,
              regression->partial
                  ? "The baseline is partial, so it cannot vouch for the new run. Record it again."
              : regression->counts[OUTCOME_UNDECIDED]
                  ? "Measuring again, with more --samples or on a quieter machine, would help."
                  : "The old run timed nothing, so there is nothing to compare.");
}

void report_regression(const Regression *regression, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    Document *document = document_new("twinbench compare", style->format, &arena);
    add_setting(document_facts(document), regression);
    Facts *facts = NULL;
    for (size_t i = 0; i < regression->check_count; i++) {
        const SideCheck *check = &regression->checks[i];
        if (i == 0 || shown_side(check).entry != shown_side(check - 1).entry) {
            CaseResult by_path = *shown_side(check).entry;
            by_path.workload = shown_side(check).identity;
            facts = document_facts(document_section(document, case_title(&by_path, &arena)));
        }
        add_check(facts, regression, check, style->unit);
    }
    add_outcome(document_facts(document_part(document, "Outcome")), regression);
    document_render(document, style->colour, out);
    arena_release(&arena);
}
