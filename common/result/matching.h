/* Finding the same work in two results, in linear time, and comparing it across them. */
#ifndef TWINBENCH_RESULT_MATCHING_H
#define TWINBENCH_RESULT_MATCHING_H

#include "result/result.h"

#include <stdint.h>

/* One string for several, which no other list of strings gives. Any of them may be NULL. */
const char *key_join(const char *const *parts, size_t count, Arena *arena);
#define KEY(arena, ...)                                                                            \
    key_join((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), arena)

/* The same in any order of the parameters, and for any value of the one named `except`. */
const char *params_key(const Params *params, const char *except, Arena *arena);

/* From keys to numbers. Empty when only its arena is set. It copies its keys. */
typedef struct {
    Arena *arena;
    struct KeyNode *root;
} KeyMap;

#define NOT_FOUND SIZE_MAX

size_t keymap_find(const KeyMap *map, const char *key); /* or NOT_FOUND */

/* Where the key's value is. A new key is added, with `value`. */
size_t *keymap_intern(KeyMap *map, const char *key, size_t value);

/* The key, and how often `seen` has met it before, so that repeats pair off in order. */
const char *key_with_repeat(const char *key, KeyMap *seen);

/* For each case of `result`, the identity that `known` has for it, or else its own. Two files are
 * one if each ends in more of the other's path than any rival does, so folders may move. */
const char **identities_in(const Result *known, const Result *result, Arena *arena);

#define SHORTEST_TIME_NS 1e-3 /* the last digit of a result file */

/* `device`, or `wall` for both if either lacks it. */
Clock shared_clock(const SideResult *first, const SideResult *second);

bool series_has_interval(const Series *series); /* false for a single reading */

/* Two ok sides that were not measured together. */
typedef struct {
    Clock clock;       /* the shared one */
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
