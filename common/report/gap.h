/* What --explain found, as lines and as a picture. A side's causes are of the gap between it and
 * the side that its own run compared it with. */
#ifndef TWINBENCH_REPORT_GAP_H
#define TWINBENCH_REPORT_GAP_H

#include "report/facts.h"

/* False for a file from before there were causes, whose `gap` is all that there is to show. */
bool has_causes(const CaseResult *entry);

/* The comparison that a side's causes are of; or NULL, where its twin could not run. */
const Comparison *explained_comparison(const CaseResult *entry, size_t side);

/* Whether the gap is known well enough to be divided into percentages. */
bool gap_is_clear(const Comparison *comparison);

/* For each side with causes: the answer, and then the evidence. */
void add_causes(Facts *facts, const Result *result, const CaseResult *entry, Unit unit);

/* Each side's instruction mix, and how near it is to the memory's bandwidth. */
void add_limits(Facts *facts, const Result *result, const CaseResult *entry);

/* A waterfall for each clear gap, from zero to the whole of it. */
void chart_gaps(const Result *result, const CaseResult *entry, Unit unit, Text *out);

#endif
