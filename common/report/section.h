/* A part of a report that is about no single case, before any format lays it out. */
#ifndef TWINBENCH_REPORT_SECTION_H
#define TWINBENCH_REPORT_SECTION_H

#include "report/facts.h"

/* A heading, the answer, a table that may have no rows, and lines under it. */
typedef struct {
    const char *title;
    Facts answer;
    Grid grid;
    Facts facts;
} ReportSection;

#endif
