/* The arithmetic of case files, and a compiled expression that is worked out for each element of a
 * buffer. It is as in C, except that nothing overflows in silence. */
#ifndef TWINBENCH_MODEL_FORMULA_H
#define TWINBENCH_MODEL_FORMULA_H

#include "model/type.h"

enum { LONGEST_FORMULA = 1024 }; /* numbers, names and operations */

typedef enum {
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_MORE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_CEIL_DIV,
    OP_ROUND_UP,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_ABS, /* from here on they take one operand */
    OP_FLOOR,
    OP_SQRT,
    OP_EXP,
    OP_LOG,
    OP_SIN,
    OP_COS,
    OP_CONSTANT, /* and from here on none */
    OP_INDEX,
    OP_LANE,
    OP_REPEAT /* the operand before it, again */
} Operation;

/* Whole numbers are exact from -2^63 to 2^64 - 1. */
typedef struct {
    __int128 whole;
    double real;
    bool is_real;
} Term;

/* The result replaces `left`. Gives NULL, or why there is none, as in "divides by zero". */
const char *term_apply(Operation operation, Term *left, const Term *right);

typedef struct {
    Operation operation;
    Term constant;
} Instruction;

/* In postfix order. Lives in an arena. */
typedef struct {
    Instruction *code;
    size_t length;
    size_t lanes;       /* values in each element */
    const char *origin; /* its file, line and text, for messages */
} Formula;

/* Writes values number `first` to `first + count - 1`. One that has no result, or does not fit the
 * type, is STATUS_USAGE. */
Status formula_run(const Formula *formula, Scalar scalar, size_t first, size_t count, void *values,
                   Error *error);

#endif
