/* A case's [types] and [values], and the values that a call spells out in place. */
#ifndef TWINBENCH_CASE_VALUES_H
#define TWINBENCH_CASE_VALUES_H

#include "case/expression.h"
#include "case/sections.h"

enum { LARGEST_STRUCT = 32764 }; /* all that CUDA allows for a kernel's arguments */
enum { MOST_FIELDS = 256, DEEPEST_LOOP = 16 };

/* One side's [types], in types.c. Ready when the first three are set and the rest is zero. */
typedef struct {
    const CaseFile *file;
    const Dialect *dialect; /* NULL for the reference, which is plain C */
    Scope scope;            /* for the lengths of arrays */
    struct NamedType *items;
    bool blamed; /* the message already has its line */
} Types;

/* Takes the side's `types` key, which may be NULL. Comes before all else. */
Status types_begin(Types *types, const Entry *changes, Error *error);

/* A built-in type, or one of the section. */
Status types_find(Types *types, const char *name, Type *type, Error *error);

Status types_check_all(Types *types, Error *error);

/* Which field "NAME = TEXT" names. `form` is for the message. */
Status field_named(Type type, const char *part, const char *form, Arena *arena, size_t *index,
                   const char **text, Error *error);

typedef struct {
    Type type;
    const void *bytes;
    const char *file; /* of opaque bytes, as the case spells it */
} Value;

/* The loops that a step is in, from the outermost. */
typedef struct {
    struct Variable {
        const char *name;
        int turn;
    } items[DEEPEST_LOOP];
    size_t count;
    unsigned used; /* a bit for each that has been read */
} Variables;

/* The names of one side, in the file's arena. It must not move once it has been read. */
typedef struct {
    const CaseFile *file;
    Types types;
    struct NamedValue *items; /* one for each entry of the section */
    Variables *variables;     /* or NULL */
    bool setting_failed;      /* the failure is in the text of a --set */
    int depth;                /* of values that wait for later ones */
} Values;

/* What makes one side's names its own. Its `values` outrank the settings. */
typedef struct {
    const Dialect *dialect; /* NULL for the reference */
    const Setting *settings;
    size_t setting_count;
    const Entry *values, *types; /* its keys; or NULL */
} Choices;

/* Works out every value, in whatever order they need each other, and lists them in `params`. */
Status values_read(const CaseFile *file, const Choices *choices, Values *values, Params *params,
                   Error *error);

Scope values_scope(Values *values);

/* The value that an entry of [values] defines. */
const Value *values_at(const Values *values, const Entry *entry);

const struct Variable *variable_named(const Values *values, const char *name); /* or NULL */

/* `TYPE EXPRESSION`, or an expression alone, which has the type that C would give it. */
Status value_parse(Values *values, const char *text, Value *value, Error *error);

/* The text, with each ${NAME} of a value as C would write it. Any other stays, and gets a note. */
Status values_expand(Values *values, const char *text, const char **expanded, Notes *notes,
                     Error *error);

#endif
