/* The keys of a side's sections: which there are, and which section's holds for a step. */
#ifndef TWINBENCH_CASE_SIDE_KEYS_H
#define TWINBENCH_CASE_SIDE_KEYS_H

#include "case/sections.h"

/* KEY_OWN has no counterpart in the other API. Those from KEY_STEPS on are for a whole side. */
typedef enum {
    KEY_FILE,
    KEY_CALL,
    KEY_FLAGS,
    KEY_EXTENT,
    KEY_OWN,
    KEY_STEPS,
    KEY_VALUES,
    KEY_TYPES,
    SIDE_KEY_COUNT
} SideKey;

extern const char *const SIDE_KEYS[][SIDE_KEY_COUNT];

/* One of the file's sides. */
typedef struct {
    const CaseFile *file;
    Api api;
    const char *variant; /* or NULL */
} SideName;

/* A variant's sections come before the API's, and a step's before the side's. `step` may be NULL.
 * KEY_STEPS falls back on [sequence]. Gives NULL if there is no such key. */
const Entry *side_key(SideName side, const char *step, SideKey key);

/* The API's sides, by their variants' names. The first is NULL, unless the API's own sections call
 * no kernel and only hold what its variants share. None if it has no section. */
Strings side_variants(const CaseFile *file, Api api);

Status side_keys_check(const CaseFile *file, Error *error);

#endif
