/* What the writer and the reader of result files must agree on. */
#ifndef TWINBENCH_RESULT_FIELDS_H
#define TWINBENCH_RESULT_FIELDS_H

#include "result/result.h"

/* A string member of a struct, saved under its own name. Each list ends with a nameless one. */
typedef struct {
    const char *name;
    size_t offset;
    bool required;
} StringField;

extern const StringField RUN_FIELDS[], TARGET_FIELDS[], CASE_FIELDS[], SIDE_FIELDS[], GAP_FIELDS[];

extern const char *const SEVERITY_NAMES[SEVERITY_COUNT], *const MATCHED_NAMES[MATCHED_COUNT],
                                                             *const FAILURE_NAMES[FAILURE_COUNT];

/* What a side exits with, unless the file says otherwise. */
extern const Status SIDE_EXIT_CODES[SIDE_STATUS_COUNT];

/* Whether all three are numbers that a clock or a ratio could be. */
bool estimate_is_sane(Estimate estimate);

#endif
