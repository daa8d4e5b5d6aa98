#include "diff/pairing.h"

#include <stdlib.h>

void matches_add(Matches *matches, size_t first, size_t second, double score, Arena *arena)
{
    if (score > 0)
        *ARENA_PUSH(arena, matches->items, matches->count) = (Match){{first, second}, score};
}

static int by_place(const void *first, const void *second)
{
    const size_t *a = ((const Match *)first)->items, *b = ((const Match *)second)->items;
    size_t side = a[0] == b[0];
    return (a[side] > b[side]) - (a[side] < b[side]);
}

static int by_score(const void *first, const void *second)
{
    const Match *a = first, *b = second;
    return a->score == b->score ? by_place(a, b) : a->score < b->score ? 1 : -1;
}

void matches_choose(Matches *matches, Arena *arena)
{
    if (matches->count == 0)
        return;
    size_t last = 0, kept = 0;
    for (size_t i = 0; i < matches->count; i++)
        for (size_t side = 0; side < 2; side++)
            last = matches->items[i].items[side] > last ? matches->items[i].items[side] : last;
    bool(*taken)[2] = arena_allocate(arena, last + 1, sizeof *taken);
    qsort(matches->items, matches->count, sizeof(Match), by_score);
    for (size_t i = 0; i < matches->count; i++) {
        Match match = matches->items[i];
        if (taken[match.items[0]][0] || taken[match.items[1]][1])
            continue;
        taken[match.items[0]][0] = taken[match.items[1]][1] = true;
        matches->items[kept++] = match;
    }
    matches->count = kept;
    qsort(matches->items, kept, sizeof(Match), by_place);
}
