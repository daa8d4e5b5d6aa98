/* Arithmetic in a case file: as in C, except that nothing overflows in silence. */
#ifndef TWINBENCH_CASE_EXPRESSION_H
#define TWINBENCH_CASE_EXPRESSION_H

#include "model/formula.h"

#include <stdint.h>

enum { DEEPEST_EXPRESSION = 64 };

/* Whole numbers are exact from -2^63 to 2^64 - 1, whatever their type. The type is the widest
 * that took part, where a bare literal is an int or a float. */
typedef struct {
    Scalar type;
    long double value;
} Number;

/* Gives a name's number. With no `find`, there are no names. */
typedef struct {
    Status (*find)(void *context, const char *name, Number *number, Error *error);
    void *context;
    Status (*size_of)(void *context, const char *type, size_t *size, Error *error); /* or NULL */
    Status (*address_of)(void *context, const char *name, uint64_t *address,
                         Error *error); /* too */
} Scope;

/* The identifier that the text starts with, or "". */
Label leading_name(const char *text);

/* Every failure is STATUS_USAGE. */
Status expression_evaluate(Scope scope, const char *text, Number *number, Error *error);

/* Compiles it instead, with `i` for an element's index and `lane` for a place in the element. */
Status expression_compile(Scope scope, const char *text, Arena *arena, Formula *formula,
                          Error *error);

/* As expression_evaluate, for a value that must fit the type. It is rounded as the type would store
 * it. */
Status expression_as(Scope scope, const char *text, Scalar type, long double *value, Error *error);

/* The same, for a whole number that is not negative. */
Status expression_size(Scope scope, const char *text, uint64_t *size, Error *error);

#endif
