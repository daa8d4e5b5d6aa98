/* The parts of a report that are about no single case. Everything is plain text in `arena`. */
#ifndef TWINBENCH_REPORT_SECTIONS_H
#define TWINBENCH_REPORT_SECTIONS_H

#include "report/report.h"
#include "report/section.h"

typedef struct {
    ReportSection *items;
    size_t count;
} ReportSections;

/* Most results have none. */
ReportSections result_sections(const Result *result, Unit unit, Arena *arena);

/* For a terminal, each after a blank line. */
void sections_print(const Result *result, const ReportStyle *style, Text *out);

#endif
