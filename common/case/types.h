/* A case's [types], and how each compiler lays a type out. */
#ifndef TWINBENCH_CASE_TYPES_H
#define TWINBENCH_CASE_TYPES_H

#include "case/expression.h"
#include "case/sections.h"
#include "model/case.h"

enum { LARGEST_STRUCT = 32764 }; /* all that CUDA allows for a kernel's arguments */

/* The APIs come first, so that an Api names its compiler. */
typedef enum { LAYOUT_CUDA, LAYOUT_OPENCL, LAYOUT_HOST } Layout;

typedef struct {
    Field field;     /* its name is the path to it, as in cells.mass; or "" if not in a struct */
    Scalar declared; /* before the side's `types` changed it */
} Member;

typedef struct {
    const char *name; /* of a struct; or NULL */
    size_t size, alignment;
    Member *members; /* one, unless it is a struct */
    size_t member_count;
} CaseType;

/* For one side. Ready when the first three are set and the rest is zero. */
typedef struct {
    const CaseFile *file;
    Layout layout;
    Scope scope; /* for the lengths of arrays */
    struct NamedType *items;
    bool blamed; /* the message already has its line */
} Types;

/* Takes the side's `types` key, which may be NULL. Comes before all else. */
Status types_begin(Types *types, const Entry *changes, Error *error);

/* A built-in type, or one of the section. */
Status types_find(Types *types, const char *name, CaseType *type, Error *error);

Status types_check_all(Types *types, Error *error);

/* Which member "NAME = TEXT" names. `form` is for the message. */
Status member_named(const CaseType *type, const char *part, const char *form, Arena *arena,
                    size_t *index, const char **text, Error *error);

CaseType types_built_in(const Types *types, Type element);

/* Whether its values lie end to end, and are all of one kind. */
static inline bool type_is_plain(const CaseType *type)
{
    return !type->name && type->size == type_size(type->members->field.type);
}

/* As a kernel's parameter would be described: a struct is opaque. */
static inline Type type_element(const CaseType *type)
{
    return type->name || !type->members ? type_of(SCALAR_UNKNOWN, 1) : type->members->field.type;
}

#endif
