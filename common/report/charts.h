/* The charts, as SVG elements. Every series is named or has a shape of its own, so colour only
 * repeats what is already shown. The page supplies CHART_STYLE. */
#ifndef TWINBENCH_REPORT_CHARTS_H
#define TWINBENCH_REPORT_CHARTS_H

#include "report/facts.h"

/* Narrow enough that a phone shows the text at about its full size. */
enum { CHART_WIDTH = 360, CHART_SERIES = 6 };

/* CSS: the colours for light and dark, as variables of :root, and the charts' classes. */
extern const char CHART_STYLE[];

/* A bar from zero for each repeated clock and side, with its interval. Nothing if there is none. */
void chart_clocks(const Result *result, const CaseResult *entry, Unit unit, Text *out);

/* A histogram for each clock and side that has samples. Nothing if there is none. */
void chart_samples(const Result *result, const CaseResult *entry, Unit unit, Text *out);

/* Log-log curves, for cases that differ in one numeric parameter. Nothing if there are none. */
void chart_sweeps(const Result *result, Unit unit, Text *out);

/* What the charts are drawn with. Coordinates are whole pixels. */
void chart_open(Text *out, int height, const char *caption); /* a captioned figure */
void chart_close(Text *out);
void chart_text(Text *out, int x, int y, const char *style, const char *string);

/* From `low` at `left` to `high` at `right`, and no further. */
typedef struct {
    double low, high;
    int left, right;
} Scale;

int scale_place(Scale scale, double value);

/* A bar from the scale's left to the median, and a whisker over the interval. */
void chart_bar(Text *out, Scale scale, int middle, int thickness, size_t series, Estimate value);

#endif
