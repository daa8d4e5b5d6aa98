#include "result/matching.h"

#include "base/numbers.h"
#include "result/steps.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void key_add(Text *key, const char *string)
{
    if (string)
        text_printf(key, "%zu:%s", strlen(string), string);
    else
        text_add(key, "-");
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Param *)a)->name, ((const Param *)b)->name);
}

void key_add_work(Text *key, const CaseResult *entry, const Params *params, const char *except)
{
    key_add(key, case_identity(entry));
    key_add(key, entry->label);
    Param *sorted = reallocate(NULL, params->count, sizeof *sorted);
    for (size_t i = 0; i < params->count; i++)
        sorted[i] = params->items[i];
    qsort(sorted, params->count, sizeof *sorted, by_name);
    for (size_t i = 0; i < params->count; i++) {
        key_add(key, sorted[i].name);
        if (same_string(sorted[i].name, except))
            text_add(key, "*");
        else
            key_add(key, sorted[i].text ? sorted[i].text : format_exact(sorted[i].number).text);
    }
    text_add(key, ";");
    free(sorted);
}

void key_add_cache(Text *key, const CaseResult *entry)
{
    key_add(key, entry->cache ? entry->cache : "warm");
}

/* A Jansson object is a hash table with a random seed, which is all that is needed here. */
size_t keymap_find(const KeyMap *map, const char *key)
{
    const json_t *value = json_object_get(map->table, key);
    return value ? (size_t)json_integer_value(value) : NOT_FOUND;
}

void keymap_set(KeyMap *map, const char *key, size_t value)
{
    if (!map->table)
        map->table = json_object();
    json_object_set_new_nocheck(map->table, key, json_integer((json_int_t)value));
}

size_t keymap_intern(KeyMap *map, const char *key, size_t value)
{
    if (keymap_find(map, key) == NOT_FOUND)
        keymap_set(map, key, value);
    return keymap_find(map, key);
}

void keymap_release(KeyMap *map)
{
    json_decref(map->table);
    map->table = NULL;
}

void key_add_repeat(Text *key, KeyMap *seen)
{
    size_t before = keymap_find(seen, text_string(key));
    before = before == NOT_FOUND ? 0 : before;
    keymap_set(seen, text_string(key), before + 1);
    text_printf(key, "#%zu", before);
}

/* A result's case files, by their whole paths and by every ending of those, as in b/c.ini. */
typedef struct {
    const Result *result;
    KeyMap whole, endings; /* to a case's index; an ending that two paths share leads to none */
} Paths;

/* Leaves out the first name; and more of a very long path, so that its endings are few. */
static const char *shorter_ending(const char *path)
{
    enum { LONGEST_ENDING = 256 };
    size_t length = strlen(path);
    const char *slash = strchr(path + (length > LONGEST_ENDING ? length - LONGEST_ENDING : 0), '/');
    return slash ? slash + 1 : NULL;
}

static Paths paths_of(const Result *result)
{
    Paths paths = {.result = result};
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]);
        if (keymap_intern(&paths.whole, path, i) != i)
            continue;
        for (; path; path = shorter_ending(path))
            if (keymap_intern(&paths.endings, path, i) != i)
                keymap_set(&paths.endings, path, result->case_count);
    }
    return paths;
}

/* The same path, or else the one that shares the longest ending. NULL for none, or a tie. */
static const char *most_like(const Paths *paths, const char *path)
{
    size_t index = keymap_find(&paths->whole, path);
    for (; path && index == NOT_FOUND; path = shorter_ending(path))
        index = keymap_find(&paths->endings, path);
    return index < paths->result->case_count ? case_identity(&paths->result->cases[index]) : NULL;
}

const char **identities_in(const Result *known, const Result *result, Arena *arena)
{
    Paths theirs = paths_of(known), own = paths_of(result);
    const char **identities = arena_allocate(arena, result->case_count, sizeof *identities);
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]), *partner = most_like(&theirs, path);
        identities[i] = partner && same_string(most_like(&own, partner), path) ? partner : path;
    }
    keymap_release(&theirs.whole);
    keymap_release(&theirs.endings);
    keymap_release(&own.whole);
    keymap_release(&own.endings);
    return identities;
}

static bool has_interval(const Series *series)
{
    return series->count > 1 || series->ns.low < series->ns.high;
}

static const Estimate *above_floor(const SideResult *side)
{
    const Series *net = &side->clocks[CLOCK_NET];
    return net->present ? &net->ns : figures_find(&side->figures, FIGURE_ABOVE_FLOOR);
}

/* How many launch floors above_floor leaves out. A graph is launched once, whatever it holds. */
static double floors_in(const SideResult *side)
{
    return figures_find(&side->figures, FIGURE_GRAPH_BUILD) ? 1 : (double)side_launch_count(side);
}

/* Launch overhead varies randomly between processes. On one model of GPU, where that can explain
 * the whole difference between the floors, the second side is given the first's. */
static bool ratio_on_equal_floors(const SideResult *first, const SideResult *second,
                                  Estimate *ratio)
{
    const Estimate *floors[] = {figures_find(&first->figures, FIGURE_FLOOR),
                                figures_find(&second->figures, FIGURE_FLOOR)};
    const Estimate *a = above_floor(first), *b = above_floor(second);
    if (!a || !b || !floors[0] || !floors[1] ||
        !floors_are_alike(floors[0]->median, floors[1]->median))
        return false;
    double given_ns[] = {floors_in(first) * floors[0]->median,
                         floors_in(second) * floors[0]->median};
    Estimate times[] = {estimate_sum(*a, estimate_exact(given_ns[0])),
                        estimate_sum(*b, estimate_exact(given_ns[1]))};
    if (times[0].median <= 0 || times[1].median <= 0)
        return false;
    *ratio = estimate_ratio(times[1], times[0]);
    *ratio =
        estimate_allow(*ratio, floor_variation_ns(fabs(ratio->median * given_ns[0] - given_ns[1])) /
                                   times[0].median);
    return true;
}

SeparateRatio separate_ratio(const Target *first_target, const SideResult *first,
                             const Target *second_target, const SideResult *second)
{
    static const double SHORTEST_NS = 1e-3; /* the last digit of a result file */
    bool held = first->clocks[CLOCK_DEVICE].present && second->clocks[CLOCK_DEVICE].present;
    SeparateRatio found = {.clock = held ? CLOCK_DEVICE : CLOCK_WALL};
    const Series *a = &first->clocks[found.clock], *b = &second->clocks[found.clock];
    found.possible = a->present && b->present && a->ns.median >= SHORTEST_NS &&
                     b->ns.median >= SHORTEST_NS && side_can_be_judged(first) &&
                     side_can_be_judged(second);
    if (!found.possible)
        return found;
    bool on_cpu = target_is_cpu(first_target) || target_is_cpu(second_target);
    found.ratio = estimate_ratio(b->ns, a->ns);
    found.has_interval = has_interval(a) && has_interval(b);
    found.equal_floors = held && !on_cpu && (first->queues || second->queues) &&
                         same_string(first_target->device, second_target->device) &&
                         ratio_on_equal_floors(first, second, &found.ratio);
    /* Launch overhead also varies between queues, which a side timed on one queue does not average
     * out. */
    bool one_card = found.equal_floors && first->queues && second->queues &&
                    first_target->identity &&
                    same_string(first_target->identity, second_target->identity);
    found.margin = margin_for(a->ns.median / floors_in(first), on_cpu     ? ON_CPU
                                                               : one_card ? ON_ONE_CARD
                                                                          : ON_GPUS);
    return found;
}
