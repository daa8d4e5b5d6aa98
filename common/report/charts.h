/* The charts of a result, in SVG. Every series is named or has a shape of its own, so colour only
 * repeats what is already shown. A subject must last until its document is rendered. */
#ifndef TWINBENCH_REPORT_CHARTS_H
#define TWINBENCH_REPORT_CHARTS_H

#include "report/document.h"
#include "report/wording.h"

/* Narrow enough that a phone shows the text at about its full size. */
enum { CHART_WIDTH = 360, CHART_SERIES = 6 };

enum { LETTER_WIDTH = 7 }; /* allows for a wide font */

/* Maps `low` to the pixel `left` and `high` to `right`. Other values are clamped. */
typedef struct {
    double low, high;
    int left, right;
} Scale;

/* A case's times as rows of bars, in a chart of `width` that is blank within `edge` of its sides.
 */
typedef struct {
    Subject subject;
    Scale scale; /* in nanoseconds; the names go to its left, and the values to its right */
    int width, edge;
    bool wide; /* there is room to print intervals */
} Bars;

/* One for each case. Cases of one workload and size, which differ only in a word such as the
 * library, share a scale. */
const Bars *bars_of_cases(const Subject *whole);

/* Of a whole result: every ratio against its margin, with links to the anchors of case_anchor; and
 * log-log curves for the cases that differ in one number. */
Chart chart_overview(const Subject *whole);
Chart chart_sweeps(const Subject *whole);
Label case_anchor(size_t index);

/* Of a case: its gaps, its bars and the samples of its headline; and its other samples. */
Chart chart_case(const Bars *bars);
Chart chart_other_samples(const Subject *subject);

/* Of a diff: both programs on one time axis; and a bar for each kernel's gap. */
Chart chart_timelines(const Subject *whole);
Chart chart_kernel_gaps(const Subject *whole);

/* ---- The parts that charts are drawn with. Coordinates are whole pixels. */

void figure_open(Text *out, int height, const char *caption);
void figure_close(Text *out);
void draw_text(Text *out, int x, int y, const char *style, const char *string);
void draw_path(Text *out, const char *style, const char *format, ...) PRINTF_LIKE(3);
int scale_place(Scale scale, double value);

/* A bar that starts at `from` and is as long as the median, and a whisker over the interval. */
void draw_bar(Text *out, Scale scale, int middle, size_t series, double from, Estimate length);

/* Each is a figure, or nothing if the case has nothing to show. */
void draw_gaps(const Subject *subject, Text *out);
void draw_samples(const Subject *subject, Clock clock, Text *out);

#define EVERY_CLOCK CLOCK_COUNT
double longest_bar_ns(const CaseResult *entry, Clock clock); /* to the end of its interval; or 0 */

/* Each draws from `top` down, and gives the top of what follows. */
int draw_sides(const Bars *bars, Clock clock, int top, Text *out);
int draw_axis_from_zero(const Bars *bars, int top, Text *out);
int draw_clocks(const Bars *bars, int top, Text *out); /* and their axis */

#endif
