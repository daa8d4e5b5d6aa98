/* A case's [types], and how each compiler lays a type out. */
#ifndef TWINBENCH_CASE_TYPES_H
#define TWINBENCH_CASE_TYPES_H

#include "case/expression.h"
#include "case/sections.h"

enum { LARGEST_STRUCT = 32764 }; /* all that CUDA allows for a kernel's arguments */
enum { MOST_FIELDS = 256 };

/* For one side. Ready when the first three are set and the rest is zero. */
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

#endif
