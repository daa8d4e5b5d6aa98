/* A case's [values], and the values that a call spells out in place. */
#ifndef TWINBENCH_CASE_VALUES_H
#define TWINBENCH_CASE_VALUES_H

#include "case/expression.h"
#include "case/sections.h"
#include "workload/model.h"

enum { LARGEST_STRUCT = 32764 }; /* all that CUDA allows for a kernel's arguments */

typedef struct {
    ElementType type;
    const void *bytes;
    size_t size;
    const char *file; /* a struct's, as the case spells it */
} Value;

/* One item for each entry of the section, in the file's arena. */
typedef struct {
    const CaseFile *file;
    struct NamedValue *items;
    int depth;   /* of values that wait for later ones */
    bool blamed; /* the message already has its line */
} Values;

/* Works out every value, in whatever order they need each other, and lists them in `params`. */
Status values_read(const CaseFile *file, const Setting *settings, size_t setting_count,
                   Values *values, Params *params, Error *error);

Scope values_scope(Values *values);

/* The value that an entry of [values] defines. */
const Value *values_at(const Values *values, const Entry *entry);

/* `TYPE EXPRESSION`, or an expression alone, which has the type that C would give it. */
Status value_parse(Values *values, const char *text, Value *value, Error *error);

#endif
