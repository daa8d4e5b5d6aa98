#include "result/matching.h"

#include "base/numbers.h"

#include <jansson.h>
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
    key_add(key, entry->workload);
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

static bool has_interval(const Series *series)
{
    return series->count > 1 || series->ns.low < series->ns.high;
}

SeparateRatio separate_ratio(const SideResult *first, const SideResult *second)
{
    static const double SHORTEST_NS = 1e-3; /* the last digit of a result file */
    bool held = first->clocks[CLOCK_DEVICE].present && second->clocks[CLOCK_DEVICE].present;
    SeparateRatio found = {.clock = held ? CLOCK_DEVICE : CLOCK_WALL};
    const Series *a = &first->clocks[found.clock], *b = &second->clocks[found.clock];
    found.possible =
        a->present && b->present && a->ns.median >= SHORTEST_NS && b->ns.median >= SHORTEST_NS;
    if (found.possible) {
        found.ratio = estimate_ratio(b->ns, a->ns);
        found.has_interval = has_interval(a) && has_interval(b);
    }
    return found;
}
