#include "result/matching.h"

#include "base/numbers.h"
#include "base/random.h"
#include "result/steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *key_join(const char *const *parts, size_t count, Arena *arena)
{
    Text key = {0};
    for (size_t i = 0; i < count; i++)
        if (parts[i])
            text_printf(&key, "%zu:%s", strlen(parts[i]), parts[i]);
        else
            text_add(&key, "-");
    return text_finish(&key, arena);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Param *)a)->name, ((const Param *)b)->name);
}

const char *params_key(const Params *params, const char *except, Arena *arena)
{
    Param *sorted = arena_copy(arena, params->items, params->count * sizeof *sorted);
    qsort(sorted, params->count, sizeof *sorted, by_name);
    const char **parts = arena_allocate(arena, 2 * params->count, sizeof *parts);
    for (size_t i = 0; i < params->count; i++) {
        parts[2 * i] = sorted[i].name;
        if (!same_string(sorted[i].name, except))
            parts[2 * i + 1] = sorted[i].text
                                   ? sorted[i].text
                                   : arena_string(arena, format_exact(sorted[i].number).text);
    }
    return key_join(parts, 2 * params->count, arena);
}

/* A hash trie: at each level, the next two bits of a key's hash choose the child. */
typedef struct KeyNode {
    struct KeyNode *children[4];
    const char *key;
    size_t value;
} KeyNode;

/* The link that leads to the key's node, or that would. */
static KeyNode **link_to(const KeyMap *map, const char *key)
{
    KeyNode **link = (KeyNode **)&map->root;
    for (uint64_t hash = content_hash(0, key, strlen(key));
         *link && !same_string((*link)->key, key); hash >>= 2)
        link = &(*link)->children[hash & 3];
    return link;
}

size_t keymap_find(const KeyMap *map, const char *key)
{
    const KeyNode *node = *link_to(map, key);
    return node ? node->value : NOT_FOUND;
}

size_t *keymap_intern(KeyMap *map, const char *key, size_t value)
{
    KeyNode **link = link_to(map, key);
    if (!*link)
        *link =
            arena_copy(map->arena, &(KeyNode){.key = arena_string(map->arena, key), .value = value},
                       sizeof **link);
    return &(*link)->value;
}

const char *key_with_repeat(const char *key, KeyMap *seen)
{
    return arena_printf(seen->arena, "%s#%zu", key, (*keymap_intern(seen, key, 0))++);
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

static Paths paths_of(const Result *result, Arena *arena)
{
    Paths paths = {result, {.arena = arena}, {.arena = arena}};
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]);
        if (*keymap_intern(&paths.whole, path, i) != i)
            continue;
        for (; path; path = shorter_ending(path))
            if (*keymap_intern(&paths.endings, path, i) != i)
                *keymap_intern(&paths.endings, path, i) = result->case_count;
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
    Paths theirs = paths_of(known, arena), own = paths_of(result, arena);
    const char **identities = arena_allocate(arena, result->case_count, sizeof *identities);
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]), *partner = most_like(&theirs, path);
        identities[i] = partner && same_string(most_like(&own, partner), path) ? partner : path;
    }
    return identities;
}

Clock shared_clock(const SideResult *first, const SideResult *second)
{
    return first->clocks[CLOCK_DEVICE].present && second->clocks[CLOCK_DEVICE].present
               ? CLOCK_DEVICE
               : CLOCK_WALL;
}

bool series_has_interval(const Series *series)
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
    SeparateRatio found = {.clock = shared_clock(first, second)};
    bool held = found.clock == CLOCK_DEVICE;
    const Series *a = &first->clocks[found.clock], *b = &second->clocks[found.clock];
    found.possible = a->present && b->present && a->ns.median >= SHORTEST_TIME_NS &&
                     b->ns.median >= SHORTEST_TIME_NS && side_can_be_judged(first) &&
                     side_can_be_judged(second);
    if (!found.possible)
        return found;
    bool on_cpu = target_is_cpu(first_target) || target_is_cpu(second_target);
    found.ratio = estimate_ratio(b->ns, a->ns);
    found.has_interval = series_has_interval(a) && series_has_interval(b);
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
