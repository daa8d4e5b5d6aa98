/* What a report says, before any format lays it out: the table, Markdown and HTML all draw these.
 * Everything is plain text in `arena`. */
#ifndef TWINBENCH_REPORT_FACTS_H
#define TWINBENCH_REPORT_FACTS_H

#include "report/grid.h"
#include "report/wording.h"

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_FINDING, TONE_DOUBT, TONE_BAD, TONE_COUNT } Tone;

/* A line under a heading. One with an empty name goes on from the one before. */
typedef struct {
    const char *name, *text;
    Tone tone;
} Fact;

/* Ready when `arena` is set and the rest is zero. */
typedef struct {
    Arena *arena;
    Fact *items;
    size_t count;
} Facts;

/* The strings must last as long as the facts. Only a log keeps its newlines. */
void facts_add(Facts *facts, const char *name, Tone tone, const char *text);
void facts_add_log(Facts *facts, const char *name, Tone tone, const char *text);

/* A row for each clock and rate, and a column for each side. No rows if no side is ok. */
Grid case_grid(const Result *result, const CaseResult *entry, Unit unit, Arena *arena);

typedef enum {
    LAUNCHES_NOT_COMPARED, /* fewer than two sides have one */
    LAUNCHES_UNEQUAL,
    LAUNCHES_AUTOMATIC, /* this and the next have equal totals */
    LAUNCHES_REGROUPED,
    LAUNCHES_EQUAL
} Launches;

Launches launches_compared(const CaseResult *entry);

/* Each case's name, with only the parameters that tell it from the others. */
Strings case_short_names(const Result *result, Arena *arena);

/* One word for a side that is not ok. */
const char *failure_name(const SideResult *side);

/* How the case was launched and checked, what went wrong, and its notes. */
Facts case_facts(const Result *result, const CaseResult *entry, Arena *arena);

/* Its verdicts, or why there is none, and the parts of the gap. */
Facts verdict_facts(const Result *result, const CaseResult *entry, Unit unit, Arena *arena);
Tone verdict_tone(Verdict verdict);

/* Each run's targets and machine; and if `recorded`, when and by which build. */
Facts run_facts(const Result *result, bool recorded, Arena *arena);

/* What each clock and rate that the result has includes. */
Facts legend_facts(const Result *result, Arena *arena);

/* "1.20 s in all: start cuda 310 ms, measure 95.0 ms"; or NULL. */
const char *time_spent_line(const Run *run, Arena *arena);

/* For a terminal: the names in a column, and the texts folded beside them. */
void facts_print(const Facts *facts, size_t indent, bool colour, Text *out);
void title_print(const char *title, bool colour, Text *out);

#endif
