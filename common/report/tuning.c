/* What `tune` found: each side's best settings, and its candidates. */
#include "report/sections.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 10, MOST_FAULTS = 12 /* of each kind; the result file has them all */ };

static const char *tuning_name(const Tuning *tuning, Arena *arena)
{
    return tuning->variant ? arena_printf(arena, "%s %s", tuning->target, tuning->variant)
                           : tuning->target;
}

static const char *settings_phrase(const Params *settings, Arena *arena)
{
    return settings->count ? params_phrase("", settings, NULL, arena) : "the file's values";
}

static const char *gain_sentence(const Tuning *tuning, const Candidate *best, Arena *arena)
{
    const char *start = settings_phrase(&tuning->start, arena);
    if (params_equal(&best->settings, &tuning->start))
        return "That is the starting point, so there is no gain.";
    if (!(tuning->gain.median > 0))
        return "The starting point could not be measured beside it, so the gain is not known.";
    Label ratio = format_ratio(tuning->gain);
    if (tuning->start_verdict == VERDICT_SLOWER)
        return arena_printf(arena, "That is a gain of %s times over the starting point, %s.",
                            ratio.text, start);
    return arena_printf(arena, "%s: the starting point, %s, takes %s times as long.",
                        tuning->start_verdict == VERDICT_FASTER ? "That is a loss"
                                                                : "No gain was shown",
                        start, ratio.text);
}

static void add_best(const Tuning *tuning, Unit unit, Facts *facts)
{
    Arena *arena = facts->arena;
    const char *name = tuning_name(tuning, arena);
    const Candidate *best = tuning_best(tuning);
    Strings ties = {0};
    bool any_timed = false;
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        any_timed |= candidate_is_timed(&tuning->candidates[i]);
        if (tuning->candidates[i].status == CANDIDATE_TIED)
            strings_add(&ties, arena, settings_phrase(&tuning->candidates[i].settings, arena));
    }
    if (!best) {
        facts_add(facts, name, TONE_BAD,
                  any_timed || tuning->untried ? "No winner: the search ended before its final."
                                               : "No winner: no candidate ran and was right.");
        return;
    }
    facts_add(facts, name, TONE_FINDING, "Best%s with %s: %s on %s. %s",
              tuning->untried ? " of those tried" : "", settings_phrase(&best->settings, arena),
              estimate_phrase(best->ns, unit).text, CLOCK_NAMES[best->clock],
              gain_sentence(tuning, best, arena));
    if (ties.count)
        facts_add(facts, "", TONE_PLAIN, "It ties with %s, which %s not shown to be slower.",
                  strings_join(&ties, "; ", arena), ties.count == 1 ? "was" : "were");
}

/* Times from before the final are from another measurement, so they come after the finalists'. */
static int by_status_and_time(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    if (a->status != b->status)
        return (int)a->status - (int)b->status;
    if (a->clock != b->clock)
        return (int)b->clock - (int)a->clock;
    return (a->ns.median > b->ns.median) - (a->ns.median < b->ns.median);
}

static void add_row(const Tuning *tuning, const Candidate *candidate, Unit unit, TextTable *table)
{
    bool is_start = params_equal(&candidate->settings, &tuning->start);
    const char *status = CANDIDATE_STATUS_NAMES[candidate->status];
    table_row(table, label_printf("%s%s", status, is_start ? " (start)" : "").text, NULL);
    for (size_t i = 0; i < tuning->start.count; i++) {
        const Param *value = params_find(&candidate->settings, tuning->start.items[i].name);
        table_cell(table, value ? param_value("", value, table->arena) : "-");
    }
    table_cell(table, label_printf("%s%s", estimate_cell(candidate->ns, unit).text,
                                   candidate->clock == CLOCK_DEVICE ? "" : " wall")
                          .text);
    table_cell(table, label_printf("%u", candidate->samples).text);
    table_cell(table, candidate->ratio.median > 0 ? format_estimate(candidate->ratio).text : "-");
}

static void add_rows(const Tuning *tuning, Unit unit, TextTable *table)
{
    size_t count = tuning->candidate_count;
    Candidate *sorted = arena_copy(table->arena, tuning->candidates, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_status_and_time);
    table_row(table, "status", NULL);
    for (size_t i = 0; i < tuning->start.count; i++)
        table_cell(table, tuning->start.items[i].name);
    table_cell(table, label_printf("device in %s", UNIT_NAMES[unit]).text);
    table_cell(table, "samples");
    table_cell(table, "x best");
    for (size_t i = 0; i < count && i < MOST_ROWS && candidate_is_timed(&sorted[i]); i++)
        add_row(tuning, &sorted[i], unit, table);
}

/* Two lines, since a compiler's first error follows the line that says that it failed. */
static const char *first_lines(const char *message, Arena *arena)
{
    message = message ? message : "no cause was recorded";
    int length = (int)strcspn(message, "\n");
    const char *next = message + length + (message[length] != '\0');
    return arena_printf(arena, "%.*s%s%.*s", length, message, *next ? " " : "",
                        (int)strcspn(next, "\n"), next);
}

static void add_faults(const Tuning *tuning, CandidateStatus status, Facts *facts)
{
    Arena *arena = facts->arena;
    size_t count = 0;
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const Candidate *candidate = &tuning->candidates[i];
        if (candidate->status == status && count++ < MOST_FAULTS)
            facts_add(facts, CANDIDATE_STATUS_NAMES[status],
                      status == CANDIDATE_ILLEGAL ? TONE_DOUBT : TONE_BAD, "%s: %s",
                      settings_phrase(&candidate->settings, arena),
                      first_lines(candidate->message, arena));
    }
    if (count > MOST_FAULTS)
        facts_add(facts, "", TONE_PLAIN, "And %zu more, which --json saves.", count - MOST_FAULTS);
}

static void add_counts(const Tuning *tuning, Facts *facts)
{
    Arena *arena = facts->arena;
    size_t counts[CANDIDATE_STATUS_COUNT] = {0};
    Strings parts = {0};
    for (size_t i = 0; i < tuning->candidate_count; i++)
        counts[tuning->candidates[i].status]++;
    for (CandidateStatus status = 0; status < CANDIDATE_STATUS_COUNT; status++)
        if (counts[status])
            strings_printf(&parts, arena, "%zu %s", counts[status], CANDIDATE_STATUS_NAMES[status]);
    if (tuning->untried)
        strings_printf(&parts, arena, "%zu not tried", tuning->untried);
    if (tuning->excluded)
        strings_printf(&parts, arena, "%zu excluded by --where", tuning->excluded);
    facts_add(facts, "candidates", TONE_PLAIN, "%zu in all: %s.",
              tuning->candidate_count + tuning->untried + tuning->excluded,
              strings_join(&parts, ", ", arena));
}

static void describe_candidates(Document *document, const Tuning *tuning, Unit unit)
{
    Arena *arena = document->arena;
    const char *title = arena_printf(arena, "candidates of %s", tuning_name(tuning, arena));
    Document *section = document_section(document, title);
    add_rows(tuning, unit, document_table(section));
    Facts *facts = document_facts(section);
    add_counts(tuning, facts);
    for (CandidateStatus status = CANDIDATE_WRONG; status < CANDIDATE_STATUS_COUNT; status++)
        add_faults(tuning, status, facts);
    if (tuning->verification)
        facts_add(facts, "checked", TONE_PLAIN, "%s", tuning->verification);
    facts_add_notes(facts, TONE_DOUBT, &tuning->notes);
}

void describe_tunings(Document *document, const Subject *whole)
{
    const Result *result = whole->result;
    Facts *bests = document_facts(document_section(document, "best settings"));
    for (size_t i = 0; i < result->tunings.count; i++) {
        add_best(&result->tunings.items[i], whole->unit, bests);
        describe_candidates(document, &result->tunings.items[i], whole->unit);
    }
    for (size_t i = 0; i < result->case_count && result->tunings.count; i++) {
        Subject subject = subject_case(whole, i);
        if (same_string(subject.entry->label, LABEL_BESTS))
            add_verdicts(bests, &subject);
    }
}
