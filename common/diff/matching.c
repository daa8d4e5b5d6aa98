#include "diff/pairing.h"

#include <stdlib.h>

enum { SAMPLES = 127, WORD = sizeof(float) };

/* A sample reads every second word, which of a double is the half that holds its leading digits. */
static size_t sample_step(uint64_t size)
{
    return (size / WORD / 2 / SAMPLES | 1) * 2 * WORD;
}

static uint32_t word_at(const char *bytes, uint64_t at, uint64_t size)
{
    uint32_t word = 0;
    memcpy(&word, bytes + at, least(size - at, WORD));
    return word;
}

static float real_of(uint32_t word)
{
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static bool are_alike(uint32_t a, uint32_t b, double within)
{
    return a == b || (is_everyday(real_of(a)) && reals_agree(real_of(b), real_of(a), within, 0));
}

double likeness(const char *a, const char *b, uint64_t size, double within)
{
    size_t alike = 0, telling = 0;
    for (uint64_t at = size / WORD < 2 ? 0 : WORD; at < size; at += sample_step(size)) {
        uint32_t x = word_at(a, at, size), y = word_at(b, at, size);
        telling += x || y;
        alike += (x || y) && are_alike(x, y, within);
    }
    return telling ? (double)alike / (double)telling : LIKENESS_OF_ZEROS;
}

/* A small change leaves a value alike whatever it is, so there the changes must be alike too. */
double outputs_likeness(const BufferState *a, const BufferState *b, double within)
{
    static const double CHANGES_WITHIN = 0.25;
    if (!a->is_written || !b->is_written)
        return 0;
    uint64_t size = least(a->region.size, b->region.size);
    size_t alike = 0, telling = 0;
    bool is_kept = a->bytes[BEFORE] && a->bytes[AFTER] && b->bytes[BEFORE] && b->bytes[AFTER];
    for (uint64_t at = size / WORD < 2 ? 0 : WORD; is_kept && at < size; at += sample_step(size)) {
        uint32_t x[2], y[2];
        for (Moment moment = BEFORE; moment <= AFTER; moment++) {
            x[moment] = word_at(a->bytes[moment], at, size);
            y[moment] = word_at(b->bytes[moment], at, size);
        }
        if ((x[BEFORE] == x[AFTER] && y[BEFORE] == y[AFTER]) || (!x[AFTER] && !y[AFTER]))
            continue;
        bool is_small =
            are_alike(x[BEFORE], x[AFTER], within) || are_alike(y[BEFORE], y[AFTER], within);
        telling++;
        alike +=
            are_alike(x[AFTER], y[AFTER], within) &&
            (!is_small || reals_agree(real_of(y[AFTER]) - real_of(y[BEFORE]),
                                      real_of(x[AFTER]) - real_of(x[BEFORE]), CHANGES_WITHIN, 0));
    }
    return telling ? (double)alike / (double)telling : buffers_likeness(a, b, AFTER);
}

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
