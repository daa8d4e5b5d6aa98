/* The style and the drawing calls of charts.h. */
#include "report/charts.h"

#include "report/escape.h"

#include <math.h>
#include <string.h>

/* The series are Okabe and Ito's palette, which colour-blind readers can tell apart. */
const char CHART_STYLE[] =
    ":root{--paper:#fff;--ink:#1b1f24;--soft:#57606a;--rule:#d5dae0;--panel:#f5f7f9;--lit:#fff6d9;"
    "--s0:#0072b2;--s1:#d55e00;--s2:#008a65;--s3:#b8588e;--s4:#a87400;--s5:#57606a}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#12161b;--ink:#e6edf3;--soft:#a3adb8;"
    "--rule:#38404a;--panel:#1b2129;--lit:#2b2a1c;"
    "--s0:#56b4e9;--s1:#f0904a;--s2:#3cc9a0;--s3:#e29ac2;--s4:#e6c84a;--s5:#a3adb8}}\n"
    "svg{font:11px system-ui,'Segoe UI',Helvetica,Arial,sans-serif}\n"
    "text{fill:var(--ink)}.soft{fill:var(--soft)}.bold{font-weight:600;fill:var(--ink)}\n"
    ".end{text-anchor:end}.mid{text-anchor:middle}\n"
    ".rule{stroke:var(--rule);fill:none}.whisker{stroke:var(--ink);fill:none}\n"
    ".s0{--s:var(--s0)}.s1{--s:var(--s1)}.s2{--s:var(--s2)}\n"
    ".s3{--s:var(--s3)}.s4{--s:var(--s4)}.s5{--s:var(--s5)}\n"
    ".bar,.mark{fill:var(--s);stroke:var(--s)}.bar.s1,.bar.s3,.bar.s5{fill-opacity:.35}\n"
    ".line{fill:none;stroke:var(--s);stroke-width:1.5}.bins{stroke:var(--s);stroke-width:8}\n"
    ".lit{fill:var(--lit)}.mark.hollow{fill:var(--paper);stroke-width:1.5}\n";

Clock case_headline(const CaseResult *entry)
{
    for (size_t i = 0; i < entry->side_count; i++)
        if (entry->sides[i].status == SIDE_OK && side_headline(&entry->sides[i]) != CLOCK_DEVICE)
            return CLOCK_WALL;
    return CLOCK_DEVICE;
}

const char *side_and_library(const Result *result, const CaseResult *entry, size_t side,
                             Arena *arena)
{
    const char *name = side_name(result, entry, side, arena), *library = entry->sides[side].library;
    return library ? arena_printf(arena, "%s (%.*s)", name, (int)strcspn(library, " "), library)
                   : name;
}

void chart_open(Text *out, int height, const char *caption)
{
    text_add(out, "<figure><figcaption>");
    text_add_markup(out, caption);
    text_printf(out, "</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"",
                CHART_WIDTH, height);
    text_add_markup(out, caption);
    text_add(out, "\">");
}

void chart_close(Text *out)
{
    text_add(out, "</svg></figure>\n");
}

void chart_text(Text *out, int x, int y, const char *style, const char *string)
{
    text_printf(out, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, y, style);
    text_add_markup(out, string);
    text_add(out, "</text>");
}

int scale_place(Scale scale, double value)
{
    double share = scale.high > scale.low ? (value - scale.low) / (scale.high - scale.low) : 0.5;
    return scale.left + (int)lround(fmin(fmax(share, 0), 1) * (scale.right - scale.left));
}

void chart_bar(Text *out, Scale scale, int middle, int thickness, size_t series, Estimate value)
{
    text_printf(out, "<path class=\"bar s%zu\" d=\"M%d %dH%dv%dH%dz\"/>", series % CHART_SERIES,
                scale.left, middle - thickness / 2, scale_place(scale, value.median), thickness,
                scale.left);
    if (value.low < value.high)
        text_printf(out, "<path class=\"whisker\" d=\"M%d %dv6m0-3H%dm0-3v6\"/>",
                    scale_place(scale, value.low), middle - 3, scale_place(scale, value.high));
}
