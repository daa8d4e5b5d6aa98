#include "result/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *target_node(const Target *target)
{
    const char *at = strchr(target->name, '@');
    return at ? at + 1 : "";
}

/* Both APIs' targets for one card have its identity. A PCI address is unique only in its node. */
static Card *card_of(Fleet *fleet, KeyMap *known, const Target *target, Arena *arena)
{
    const char *node = target_node(target);
    const char *key =
        target->identity ? KEY(arena, arena_copy(arena, node, strcspn(node, "/")), target->identity)
                         : KEY(arena, node, target->device);
    size_t index = *keymap_intern(known, key, fleet->card_count);
    if (index == fleet->card_count)
        *ARENA_PUSH(arena, fleet->cards, fleet->card_count) = (Card){node, .target = target};
    return &fleet->cards[index];
}

static size_t work_of(Fleet *fleet, KeyMap *known, const CaseResult *entry, size_t side,
                      const Result *result)
{
    const char *api = result->targets[entry->sides[side].target].api;
    size_t earlier = 0; /* variants, or the two sides of a control run */
    for (size_t i = 0; i < side; i++)
        earlier += same_string(result->targets[entry->sides[i].target].api, api);
    const char *key = KEY(known->arena, entry->workload, entry->label, case_cache(entry),
                          params_key(&entry->sides[side].params, NULL, known->arena), api,
                          entry->sides[side].code, label_printf("%zu", earlier).text);
    size_t index = *keymap_intern(known, key, fleet->work_count);
    fleet->work_count += index == fleet->work_count;
    return index;
}

/* Readings are judged among those of the same work, model and clock. */
static int compare_groups(const CardReading *a, const CardReading *b)
{
    if (a->work != b->work)
        return a->work < b->work ? -1 : 1;
    int order = strcmp(a->target->device, b->target->device);
    return order ? order : (int)side_headline(a->side) - (int)side_headline(b->side);
}

static int by_group_and_time(const void *first, const void *second)
{
    const CardReading *a = *(CardReading *const *)first, *b = *(CardReading *const *)second;
    double x = a->side->clocks[side_headline(a->side)].ns.median,
           y = b->side->clocks[side_headline(b->side)].ns.median;
    int order = compare_groups(a, b);
    return order ? order : (x > y) - (x < y);
}

/* Other work on a node only slows a reading, so a disturbed one proves nothing against its card. */
static void judge(CardReading *reading, const CardReading *reference)
{
    SeparateRatio found =
        separate_ratio(reference->target, reference->side, reading->target, reading->side);
    double most = 1 + fmax(SLOW_CARD_SHARE, found.margin);
    reading->ratio = found;
    if (!found.possible || !found.has_interval)
        return;
    if (found.ratio.low > most && !reading->side->disturbed)
        reading->standing = CARD_SLOWER;
    if (found.ratio.high <= most && !reference->side->disturbed)
        reading->standing = CARD_NOT_SLOWER;
}

/* The group is in order of time. Of an even number of others, the median is the faster one. */
static void judge_group(CardReading *const *group, size_t count)
{
    for (size_t i = 0; i < count && count > 1; i++) {
        size_t middle = (count - 2) / 2;
        const CardReading *reference = group[middle + (middle >= i)];
        if (reference->card != group[i]->card)
            judge(group[i], reference);
    }
}

static void judge_cards(const Fleet *fleet, Arena *arena)
{
    CardReading **timed = NULL;
    size_t count = 0;
    for (const Card *card = fleet->cards; card < fleet->cards + fleet->card_count; card++)
        for (size_t i = 0; i < card->reading_count; i++)
            if (card->readings[i].side->status == SIDE_OK)
                *ARENA_PUSH(arena, timed, count) = &card->readings[i];
    if (count)
        qsort(timed, count, sizeof *timed, by_group_and_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_groups(timed[first], timed[end]) == 0)
            end++;
        judge_group(timed + first, end - first);
    }
}

Fleet fleet_of(const Result *result, Arena *arena)
{
    Fleet fleet = {0};
    KeyMap cards = {.arena = arena}, works = {.arena = arena};
    for (const CaseResult *entry = result->cases; entry < result->cases + result->case_count;
         entry++)
        for (size_t i = 0; i < entry->side_count; i++) {
            const Target *target = &result->targets[entry->sides[i].target];
            if (target_is_missing(target))
                continue;
            Card *card = card_of(&fleet, &cards, target, arena);
            *ARENA_PUSH(arena, card->readings, card->reading_count) =
                (CardReading){entry, &entry->sides[i], target, (size_t)(card - fleet.cards),
                              .work = work_of(&fleet, &works, entry, i, result)};
        }
    judge_cards(&fleet, arena);
    return fleet;
}
