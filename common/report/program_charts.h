/* The pictures of a diff, for an HTML page that has PROGRAM_CHART_STYLE. */
#ifndef TWINBENCH_REPORT_PROGRAM_CHARTS_H
#define TWINBENCH_REPORT_PROGRAM_CHARTS_H

#include "report/program.h"

extern const char PROGRAM_CHART_STYLE[];

/* Both programs on one scale, with a lane for each activity: their whole runs, and their launches.
 */
void chart_timelines(const ProgramResult *program, Text *out);

/* A bar for each kernel's gap, to the right where the second is slower. */
void chart_kernel_gaps(const ProgramResult *program, Text *out);

#endif
