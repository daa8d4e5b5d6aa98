/* What an HTML report opens with: the answer in a sentence, one plot of every ratio against its
 * margin, and one of the times that no ratio speaks for. */
#ifndef TWINBENCH_REPORT_OVERVIEW_H
#define TWINBENCH_REPORT_OVERVIEW_H

#include "report/report.h"

extern const char OVERVIEW_STYLE[]; /* CSS, which the page supplies */

/* Its rows link to #case-N, which counts from 1. */
void html_overview(const Result *result, const ReportStyle *style, Text *out);

#endif
