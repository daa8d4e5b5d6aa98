/* Finding the same work in two results, in linear time, and comparing it across them. */
#ifndef TWINBENCH_RESULT_MATCHING_H
#define TWINBENCH_RESULT_MATCHING_H

#include "result/result.h"

#include <stdint.h>

/* Adds a string to a key, so that no two lists of strings give the same key. NULL is allowed. */
void key_add(Text *key, const char *string);

/* Adds the case's identity and label, and `params` in any order, but for the one named `except`. */
void key_add_work(Text *key, const CaseResult *entry, const Params *params, const char *except);
void key_add_cache(Text *key, const CaseResult *entry);

/* From keys to numbers. Empty when zeroed. */
typedef struct {
    struct json_t *table;
} KeyMap;

#define NOT_FOUND SIZE_MAX

size_t keymap_find(const KeyMap *map, const char *key); /* or NOT_FOUND */
void keymap_set(KeyMap *map, const char *key, size_t value);
/* The value that the key has; or else `value`, which it then gets. */
size_t keymap_intern(KeyMap *map, const char *key, size_t value);
void keymap_release(KeyMap *map);

/* Adds to the key how often `seen` has met it before, so that repeats pair off in order. */
void key_add_repeat(Text *key, KeyMap *seen);

/* For each case of `result`, the identity that `known` has for it, or else its own. Two files are
 * one if each ends in more of the other's path than any rival does, so folders may move. */
const char **identities_in(const Result *known, const Result *result, Arena *arena);

/* Two ok sides that were not measured together. */
typedef struct {
    Clock clock;       /* `device`, or `wall` on both if either lacks it */
    bool possible;     /* false with no shared clock, a time of zero, or work elsewhere */
    bool has_interval; /* false if either is a single reading */
    Estimate ratio;    /* the second's time over the first's */
    bool equal_floors; /* as in a Comparison */
    double margin;
} SeparateRatio;

SeparateRatio separate_ratio(const Target *first_target, const SideResult *first,
                             const Target *second_target, const SideResult *second);

/* Joins the results of several runs, one in each part, into one that `arena` owns. It borrows
 * their strings and samples, so they must outlive it.
 *
 * Cases with the same workload, label, cache and parameters are joined, and keep their paired
 * comparisons. Each ok side of a later run is also compared with the earliest run that has an ok
 * side: with its side of the same API if it has one, and otherwise with its first. */
Result result_merge(const Result *parts, size_t count, Arena *arena);

#endif
