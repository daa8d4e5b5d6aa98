/* What a report says of `tune`. */
#ifndef TWINBENCH_REPORT_TUNING_SECTIONS_H
#define TWINBENCH_REPORT_TUNING_SECTIONS_H

#include "report/section.h"

/* Each side's best settings and gain, and the verdict between the bests. */
void describe_bests(const Result *result, Unit unit, ReportSection *section);

/* One side's fastest candidates, and those that gave no time. */
void describe_candidates(const Tuning *tuning, Unit unit, ReportSection *section);

const char *tuning_name(const Tuning *tuning, Arena *arena); /* "opencl:0", or "opencl:0 tiled" */

#endif
