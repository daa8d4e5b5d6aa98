#include "report/program_charts.h"

#include "report/charts.h"

#include <math.h>
#include <string.h>

const char PROGRAM_CHART_STYLE[] =
    "h2::first-letter{text-transform:uppercase}ul{padding-left:1.2rem}\n"
    ".busy{fill:var(--s)}.lane{fill:var(--panel)}.differs{stroke:var(--ink);stroke-dasharray:3 "
    "2}\n";

enum {
    LEFT = CHART_WIDTH - TIMELINE_BINS - 50,
    LANE = 12,
    HEADING = 18,
    BLOCK = HEADING + LANE * ACTIVITY_COUNT
};

/* A bin's height is the activity's share of it. */
static void draw_lane(const char *shares, Activity activity, int top, Text *out)
{
    chart_text(out, LEFT - 5, top + LANE - 3, "soft end", ACTIVITY_NAMES[activity]);
    text_printf(out, "<path class=\"lane\" d=\"M%d %dh%dv%dh-%dz\"/><path class=\"busy s%u\" d=\"",
                LEFT, top + 1, TIMELINE_BINS, LANE - 2, TIMELINE_BINS, activity % CHART_SERIES);
    for (size_t bin = 0, run; shares && shares[bin]; bin += run) {
        run = strspn(shares + bin, (char[]){shares[bin], '\0'});
        if (shares[bin] != '0')
            text_printf(out, "M%zu %dv-%dh%zuv%dz", LEFT + bin, top + LANE - 1,
                        shares[bin] - '0' + 1, run, shares[bin] - '0' + 1);
    }
    text_add(out, "\"/>");
}

static void draw_divergence(const ProgramResult *program, size_t index, View view, int top,
                            Text *out)
{
    const ProgramSide *side = &program->sides[index];
    const Timeline *timeline = &side->timelines[view];
    if (program->outcome != RESULTS_DIFFER || !(side->divergence_ns > 0))
        return;
    Scale scale = {timeline->start_ns, timeline->start_ns + TIMELINE_BINS * timeline->bin_ns, LEFT,
                   LEFT + TIMELINE_BINS};
    int x = scale_place(scale, side->divergence_ns);
    bool to_the_left = x > LEFT + TIMELINE_BINS / 2;
    text_printf(out, "<path class=\"differs\" d=\"M%d %dV%d\"/>", x, top + 4, top + BLOCK);
    chart_text(out, to_the_left ? x - 4 : x + 4, top + HEADING - 5, to_the_left ? "end" : "",
               label_printf("differs at launch %.0f", program->divergence.launches[index]).text);
}

static void draw_view(const ProgramResult *program, View view, Text *out)
{
    static const char *const CAPTIONS[VIEW_COUNT] = {"Both programs as recorded, from start to end",
                                                     "From each one's first launch to its last"};
    enum { AXIS = 16 };
    Arena arena = {0};
    chart_open(out, 2 * BLOCK + AXIS, CAPTIONS[view]);
    for (size_t i = 0; i < 2; i++) {
        const ProgramSide *side = &program->sides[i];
        int top = (int)i * BLOCK;
        chart_text(out, LEFT - 5, top + HEADING - 5, "bold end",
                   shortened(side->name, LEFT / LETTER_WIDTH, &arena));
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            draw_lane(side->timelines[view].shares[activity], activity,
                      top + HEADING + LANE * (int)activity, out);
        draw_divergence(program, i, view, top, out);
    }
    for (int half = 0; half <= 2; half++) {
        int bin = half * TIMELINE_BINS / 2;
        chart_text(out, LEFT + bin, 2 * BLOCK + AXIS - 3, "soft mid",
                   half ? format_time(bin * program->sides[0].timelines[view].bin_ns).text : "0");
    }
    chart_close(out);
    arena_release(&arena);
}

void chart_timelines(const ProgramResult *program, Text *out)
{
    text_add(out, "<div class=\"charts\">");
    for (View view = 0; view < VIEW_COUNT; view++)
        draw_view(program, view, out);
    text_add(out, "</div>\n");
}

void chart_kernel_gaps(const ProgramResult *program, Text *out)
{
    enum { MOST_BARS = 12, ROW = 18, NAMES = 130, VALUES = 60 };
    size_t count = program->kernel_count < MOST_BARS ? program->kernel_count : MOST_BARS;
    Scale scale = {.left = NAMES + 5, .right = CHART_WIDTH - VALUES};
    for (size_t i = 0; i < count; i++) {
        scale.low = fmin(scale.low, program->kernels[i].gap_ns);
        scale.high = fmax(scale.high, program->kernels[i].gap_ns);
    }
    Arena arena = {0};
    int zero = scale_place(scale, 0);
    text_add(out, "<div class=\"charts\">");
    chart_open(
        out, ROW * (int)count,
        arena_printf(&arena,
                     "Time in %s less time in %s. Hollow bars are as recorded, and not replayed",
                     program->sides[1].name, program->sides[0].name));
    for (size_t i = 0; i < count; i++) {
        const ProgramKernel *kernel = &program->kernels[i];
        int top = ROW * (int)i;
        chart_text(out, NAMES, top + ROW - 5, "end",
                   shortened(program_kernel_name(kernel, &arena), NAMES / LETTER_WIDTH, &arena));
        text_printf(out, "<path class=\"mark s%d%s\" d=\"M%d %dH%dv%dH%dz\"/>", kernel->gap_ns > 0,
                    kernel->replayed ? "" : " hollow", zero, top + 4,
                    scale_place(scale, kernel->gap_ns), ROW - 8, zero);
        chart_text(out, CHART_WIDTH, top + ROW - 5, "end", signed_time(kernel->gap_ns).text);
    }
    text_printf(out, "<path class=\"whisker\" d=\"M%d 0v%d\"/>", zero, ROW * (int)count);
    chart_close(out);
    text_add(out, "</div>\n");
    arena_release(&arena);
}
