#include "report/cards.h"

#include "base/numbers.h"
#include "result/fleet.h"

#include <math.h>

typedef struct {
    size_t timed, on_wall, compared, slower, undecided;
    double log_times, log_ratios;
    const CardReading *worst; /* of those that are slower */
} Tally;

static Tally tally_of(const Card *card)
{
    Tally tally = {0};
    for (const CardReading *reading = card->readings;
         reading < card->readings + card->reading_count; reading++) {
        Clock clock = side_headline(reading->side);
        double ns = reading->side->clocks[clock].ns.median;
        if (reading->side->status != SIDE_OK || !(ns > 0))
            continue;
        tally.timed++;
        tally.on_wall += clock == CLOCK_WALL;
        tally.log_times += log(ns);
        if (!reading->ratio.possible)
            continue;
        tally.compared++;
        tally.log_ratios += log(reading->ratio.ratio.median);
        tally.undecided += reading->standing == CARD_UNDECIDED;
        tally.slower += reading->standing == CARD_SLOWER;
        if (reading->standing == CARD_SLOWER &&
            (!tally.worst || reading->ratio.ratio.median > tally.worst->ratio.ratio.median))
            tally.worst = reading;
    }
    return tally;
}

static const char *verdict_cell(const Card *card, const Tally *tally, Arena *arena)
{
    Strings parts = {0};
    size_t untimed = card->reading_count - tally->timed;
    if (tally->slower)
        strings_printf(&parts, arena, "SLOWER in %zu of %zu", tally->slower, tally->compared);
    else if (tally->undecided)
        strings_printf(&parts, arena, "cannot tell in %zu of %zu", tally->undecided,
                       tally->compared);
    else if (tally->timed)
        strings_add(&parts, arena, tally->compared ? "not slower" : "no other to compare");
    if (untimed)
        strings_printf(&parts, arena, "%zu NOT timed", untimed);
    return strings_join(&parts, "; ", arena);
}

/* A mean of other sides than the other cards' would not compare, so it needs them all. */
static Label mean_cell(const Fleet *fleet, const Tally *tally, Unit unit)
{
    if (tally->timed != fleet->work_count)
        return label_printf("-");
    double mean = exp(tally->log_times / (double)tally->timed) / unit_in_ns(unit);
    return label_printf("%s%s", format_significant(mean, 3).text, tally->on_wall ? " wall" : "");
}

static void add_slow_card(Facts *facts, const Result *result, const Card *card,
                          const CardReading *worst)
{
    Arena *arena = facts->arena;
    const char *identity = card->target->identity;
    facts_add(facts, "slow card", TONE_BAD,
              arena_printf(arena,
                           "%s%s takes %s times as long as the median of the other %s cards, "
                           "under %s on %s.",
                           card->node, identity ? arena_printf(arena, " (%s)", identity) : "",
                           format_ratio(worst->ratio.ratio).text, card->target->device,
                           result->targets[worst->side->target].api,
                           case_title(worst->entry, arena)));
}

void describe_cards(const Result *result, Unit unit, ReportSection *section)
{
    enum { WIDEST_MODEL = 26 };
    Grid *grid = &section->grid;
    Arena *arena = grid->arena;
    Fleet fleet = fleet_of(result, arena);
    grid->ends_in_text = true;
    grid_row(grid, "card");
    grid_cell(grid, "model");
    grid_cell(grid, label_printf("time in %s", UNIT_NAMES[unit]).text);
    grid_cell(grid, "x others");
    grid_cell(grid, "verdict");
    for (const Card *card = fleet.cards; card < fleet.cards + fleet.card_count; card++) {
        Tally tally = tally_of(card);
        grid_row(grid, card->node);
        grid_cell(grid, shortened(card->target->device, WIDEST_MODEL, arena));
        grid_cell(grid, mean_cell(&fleet, &tally, unit).text);
        grid_cell(grid,
                  tally.compared
                      ? label_printf("%.2f", exp(tally.log_ratios / (double)tally.compared)).text
                      : "-");
        grid_cell(grid, verdict_cell(card, &tally, arena));
        if (tally.worst)
            add_slow_card(&section->answer, result, card, tally.worst);
    }
    if (!section->answer.count)
        facts_add(&section->answer, "slow card", TONE_PLAIN,
                  "None was shown to be slower than the others of its model.");
    facts_add(&section->facts, "means", TONE_PLAIN,
              arena_printf(arena,
                           "Both figures are geometric means over the sides of all cases. A card "
                           "is slower where it surely takes over %s more than the median of the "
                           "others of its model, or the margin if that is larger.",
                           format_percent(SLOW_CARD_SHARE).text));
}
