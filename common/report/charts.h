/* The charts, as SVG elements. Every series is named or has a shape of its own, so colour only
 * repeats what is already shown. The page supplies CHART_STYLE. */
#ifndef TWINBENCH_REPORT_CHARTS_H
#define TWINBENCH_REPORT_CHARTS_H

#include "report/facts.h"

/* Narrow enough that a phone shows the text at about its full size. */
enum { CHART_WIDTH = 360, CHART_SERIES = 6 };

enum { LETTER_WIDTH = 7 }; /* allows for a wide font */

/* CSS: the colours for light and dark, as variables of :root, and the charts' classes. */
extern const char CHART_STYLE[];

/* From `low` at `left` to `high` at `right`, and no further. */
typedef struct {
    double low, high;
    int left, right;
} Scale;

/* A bar for each repeated clock and side, with its interval. Nothing if there is none. */
void chart_clocks(const Result *result, const CaseResult *entry, Scale scale, Unit unit, Text *out);

/* That scale, for each case. Cases of one workload and size, which differ only in a word such as
 * the library, share it. */
const Scale *scales_among_alike(const Result *result, Arena *arena);

/* A histogram for each side that has samples of the clock. Nothing if there is none. */
void chart_samples(const Result *result, const CaseResult *entry, Clock clock, Unit unit,
                   Text *out);

/* Log-log curves, for cases that differ in one numeric parameter. Nothing if there are none. */
void chart_sweeps(const Result *result, Unit unit, Text *out);

/* The clock that stands for all of a case's sides: `device`, or `wall` if any lacks it. */
Clock case_headline(const CaseResult *entry);

/* "opencl:0 (clFFT)", or the side's name alone. */
const char *side_and_library(const Result *result, const CaseResult *entry, size_t side,
                             Arena *arena);

/* What the charts are drawn with. Coordinates are whole pixels. */
void chart_open(Text *out, int height, const char *caption); /* a captioned figure */
void chart_close(Text *out);
void chart_text(Text *out, int x, int y, const char *style, const char *string);

int scale_place(Scale scale, double value);

/* A bar from the scale's left to the median, and a whisker over the interval. */
void chart_bar(Text *out, Scale scale, int middle, int thickness, size_t series, Estimate value);

/* Rows of bars, in a chart of `width` that is blank within `edge` of either side. */
typedef struct {
    const Result *result;
    Unit unit;
    Scale scale; /* in nanoseconds; the names go to its left, and the values to its right */
    int width, edge;
    bool wide; /* there is room to print intervals */
} Bars;

#define EVERY_CLOCK CLOCK_COUNT
double longest_bar_ns(const CaseResult *entry, Clock clock); /* to the end of its interval; or 0 */

/* Each draws from `top` down, and gives the top of what follows. */
int draw_bars(const Bars *bars, const CaseResult *entry, Clock clock, int top, Text *out);
int draw_axis_from_zero(const Bars *bars, int top, Text *out);
int draw_clocks(const Bars *bars, const CaseResult *entry, int top, Text *out); /* and their axis */

#endif
