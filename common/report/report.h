/* Reports: each is a pure function of a result, appended to a text. */
#ifndef TWINBENCH_REPORT_REPORT_H
#define TWINBENCH_REPORT_REPORT_H

#include "result/regression.h"
#include "units/units.h"

typedef struct {
    Unit unit;
    bool colour;
    bool recorded; /* drawn from a file, and labelled so */
} ReportStyle;

typedef void Report(const Result *result, const ReportStyle *style, Text *out);

/* For a terminal: the targets, a table for each case, and the legend. A live run of several cases
 * ends with the summary. */
void report_table(const Result *result, const ReportStyle *style, Text *out);

/* The whole report: of its cases, or of its two programs if `diff` made the result. */
void report_result(const Result *result, const ReportStyle *style, Text *out);

/* What `tune` prints, and what `merge` and `submit` print. */
void report_tuning_run(const Result *result, const ReportStyle *style, Text *out);
void report_merged(const Result *result, const ReportStyle *style, Text *out);

/* "shard 3"; or its node, where all ran the same cases. */
const char *shard_name(const Sharding *sharding, const MergedShard *shard, Arena *arena);

/* For a terminal: one table, with a row for each case. */
void report_summary(const Result *result, const ReportStyle *style, Text *out);

/* docs/reports.md describes these. */
void report_markdown(const Result *result, const ReportStyle *style, Text *out);
void report_csv(const Result *result, const ReportStyle *style, Text *out);
void report_gbench(const Result *result, const ReportStyle *style, Text *out); /* always in ns */
void report_html(const Result *result, const ReportStyle *style, Text *out);
void report_svg(const Result *result, const ReportStyle *style, Text *out);

/* For a terminal: each FFT with the upload of its input and the download of its output. */
void report_fft_table(const Result *result, const ReportStyle *style, Text *out);

/* For a terminal: what changed between the runs, each check, and the outcome. */
void report_regression(const Regression *regression, const ReportStyle *style, Text *out);

#endif
