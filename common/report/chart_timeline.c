/* A diff's two programs on one time axis, with a lane for each activity. */
#include "report/charts.h"

#include "result/program.h"

#include <string.h>

const char TIMELINES_STYLE[] = ".busy{fill:var(--s)}.lane{fill:var(--panel)}"
                               ".differs{stroke:var(--ink);stroke-dasharray:3 2}\n";

enum { LEFT = CHART_WIDTH - TIMELINE_BINS - 50, LANE = 12, HEADING = 18, AXIS = 16 };
enum { BLOCK = HEADING + LANE * ACTIVITY_COUNT }; /* the height of one program */

/* A bin's height is the activity's share of it. */
static void draw_lane(const char *shares, Activity activity, int top, Text *out)
{
    draw_text(out, LEFT - 5, top + LANE - 3, "soft end", ACTIVITY_NAMES[activity]);
    draw_path(out, "lane", "M%d %dh%dv%dh-%dz", LEFT, top + 1, TIMELINE_BINS, LANE - 2,
              TIMELINE_BINS);
    text_printf(out, "<path class=\"busy s%u\" d=\"", activity % CHART_SERIES);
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
    draw_path(out, "differs", "M%d %dV%d", x, top + 4, top + BLOCK);
    draw_text(out, to_the_left ? x - 4 : x + 4, top + HEADING - 5, to_the_left ? "end" : "",
              label_printf("differs at launch %.0f", program->divergence.launches[index]).text);
}

static void draw_view(const ProgramResult *program, View view, Arena *arena, Text *out)
{
    static const char *const CAPTIONS[VIEW_COUNT] = {"Both programs as recorded, from start to end",
                                                     "From each one's first launch to its last"};
    figure_open(out, 2 * BLOCK + AXIS, CAPTIONS[view]);
    for (size_t i = 0; i < 2; i++) {
        const ProgramSide *side = &program->sides[i];
        int top = (int)i * BLOCK;
        draw_text(out, LEFT - 5, top + HEADING - 5, "bold end",
                  shortened(side->name, LEFT / LETTER_WIDTH, arena));
        int lane = 0;
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            if (program_has_activity(program, activity))
                draw_lane(side->timelines[view].shares[activity], activity,
                          top + HEADING + LANE * lane++, out);
        draw_divergence(program, i, view, top, out);
    }
    for (int half = 0; half <= 2; half++) {
        int bin = half * TIMELINE_BINS / 2;
        draw_text(out, LEFT + bin, 2 * BLOCK + AXIS - 3, "soft mid",
                  half ? format_time(bin * program->sides[0].timelines[view].bin_ns).text : "0");
    }
    figure_close(out);
}

void draw_timelines(const void *context, Text *out)
{
    const Subject *whole = context;
    for (View view = 0; view < VIEW_COUNT; view++)
        draw_view(whole->result->program, view, whole->arena, out);
}
