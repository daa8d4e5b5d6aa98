/* The formats of a diff's report. */
#ifndef TWINBENCH_REPORT_PROGRAM_FORMATS_H
#define TWINBENCH_REPORT_PROGRAM_FORMATS_H

#include "report/report.h"

/* The same format for a diff's result; or `report` itself, which there shows the replays. */
Report *report_suited(Report *report, const Result *result);

#endif
