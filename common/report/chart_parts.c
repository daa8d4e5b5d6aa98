/* The parts that every chart is drawn with. */
#include "report/charts.h"

#include <math.h>

void figure_open(Text *out, int height, const char *caption)
{
    html_element(out, "<figure><figcaption>", caption, "</figcaption>");
    text_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\"", CHART_WIDTH, height);
    html_element(out, " aria-label=\"", caption, "\">");
}

void figure_close(Text *out)
{
    text_add(out, "</svg></figure>\n");
}

void draw_text(Text *out, int x, int y, const char *style, const char *string)
{
    text_printf(out, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, y, style);
    html_element(out, "", string, "</text>");
}

void draw_path(Text *out, const char *style, const char *format, ...)
{
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    text_printf(out, "<path class=\"%s\" d=\"%s\"/>", style,
                arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_release(&arena);
}

int scale_place(Scale scale, double value)
{
    double share = scale.high > scale.low ? (value - scale.low) / (scale.high - scale.low) : 0.5;
    return scale.left + (int)lround(fmin(fmax(share, 0), 1) * (scale.right - scale.left));
}

int by_first_number(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void draw_bar(Text *out, Scale scale, int middle, size_t series, double from, Estimate length)
{
    enum { THICKNESS = 12 };
    int start = scale_place(scale, from), end = scale_place(scale, from + length.median);
    draw_path(out, label_printf("bar s%zu", series % CHART_SERIES).text, "M%d %dH%dv%dH%dz", start,
              middle - THICKNESS / 2, end, THICKNESS, start);
    if (length.low < length.high)
        draw_path(out, "whisker", "M%d %dv6m0-3H%dm0-3v6", scale_place(scale, from + length.low),
                  middle - 3, scale_place(scale, from + length.high));
}
