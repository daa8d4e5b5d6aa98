#include "report/sweeps.h"

#include "report/charts.h"
#include "result/matching.h"

#include <ctype.h>
#include <stdlib.h>

/* A number, or the total of a shape such as 16x16x16; 0 for anything else. */
static double size_of(const Param *param)
{
    if (!param || !param->text)
        return param ? param->number : 0;
    double total = 1;
    for (const char *at = param->text; isdigit((unsigned char)*at) && total < 1e30;) {
        char *end;
        total *= (double)strtoull(at, &end, 10);
        if (*end != 'x')
            return *end ? 0 : total;
        at = end + 1;
    }
    return 0;
}

/* The cases that are alike but for one parameter. */
typedef struct {
    const char *param;
    const CaseResult **cases;
    size_t count;
} Family;

typedef struct {
    Family *items;
    size_t count;
} Families;

static Families families_of(const Result *result, Arena *arena)
{
    enum { MOST_PARAMS = 64 }; /* each takes a key as long as all of them */
    Families families = {0};
    KeyMap known = {0};
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        for (size_t j = 0; j < entry->params.count && j < MOST_PARAMS; j++) {
            const Param *param = &entry->params.items[j];
            if (size_of(param) <= 0)
                continue;
            Text key = {0};
            key_add_work(&key, entry, &entry->params, param->name);
            key_add_cache(&key, entry);
            size_t index = keymap_find(&known, key.bytes);
            if (index >= families.count) {
                index = families.count;
                keymap_set(&known, key.bytes, index);
                ARENA_PUSH(arena, families.items, families.count)->param = param->name;
            }
            Family *family = &families.items[index];
            *ARENA_PUSH(arena, family->cases, family->count) = entry;
            text_release(&key);
        }
    }
    keymap_release(&known);
    return families;
}

/* Whatever else sets a side apart is in its name, so that no curve joins unlike points. */
static const char *curve_name(const Result *result, const CaseResult *entry, size_t index,
                              const char *swept, Arena *arena)
{
    const SideResult *side = &entry->sides[index];
    Text name = {0};
    text_add(&name, side_and_library(result, entry, index, arena));
    for (size_t i = 0; i < side->params.count; i++) {
        const Param *param = &side->params.items[i];
        if (!same_string(param->name, swept) &&
            !param_equal(param, params_find(&entry->params, param->name)))
            text_printf(&name, ", %s %s", param->name, param_value(entry->workload, param, arena));
    }
    text_printf(&name, ", on %s", CLOCK_NAMES[side_headline(side)]);
    return text_finish(&name, arena);
}

static int by_x(const void *a, const void *b)
{
    double x = ((const Point *)a)->x, y = ((const Point *)b)->x;
    return (x > y) - (x < y);
}

static Sweep sweep_of(const Result *result, const Family *family, Arena *arena)
{
    Sweep sweep = {.first = family->cases[0], .param = family->param};
    KeyMap known = {0};
    for (size_t i = 0; i < family->count; i++)
        for (size_t j = 0; j < family->cases[i]->side_count; j++) {
            const SideResult *side = &family->cases[i]->sides[j];
            const Series *series = &side->clocks[side_headline(side)];
            Point point = {size_of(params_find(&side->params, family->param)), series->ns};
            if (side->status != SIDE_OK || !series->present || point.x <= 0 || point.ns.median <= 0)
                continue;
            const char *name = curve_name(result, family->cases[i], j, family->param, arena);
            size_t index = keymap_find(&known, name);
            if (index >= sweep.curve_count) {
                index = sweep.curve_count;
                keymap_set(&known, name, index);
                ARENA_PUSH(arena, sweep.curves, sweep.curve_count)->name = name;
            }
            *ARENA_PUSH(arena, sweep.curves[index].points, sweep.curves[index].count) = point;
        }
    keymap_release(&known);
    return sweep;
}

Sweeps sweeps_find(const Result *result, Arena *arena)
{
    Sweeps sweeps = {0};
    Families families = families_of(result, arena);
    for (size_t i = 0; i < families.count; i++) {
        if (families.items[i].count < 2)
            continue;
        Sweep sweep = sweep_of(result, &families.items[i], arena);
        bool varies = false;
        for (Curve *curve = sweep.curves; curve && curve < sweep.curves + sweep.curve_count;
             curve++) {
            qsort(curve->points, curve->count, sizeof *curve->points, by_x);
            varies |= curve->points[0].x < curve->points[curve->count - 1].x;
        }
        if (varies)
            *ARENA_PUSH(arena, sweeps.items, sweeps.count) = sweep;
    }
    return sweeps;
}
