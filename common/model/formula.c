#include "model/formula.h"

#include <math.h>
#include <stdint.h>

typedef __int128 Wide;

static const char OVERFLOWS[] = "overflows 64 bits";

static const char *keep_whole(Wide value, Term *result)
{
    result->whole = value;
    return value < INT64_MIN || value > UINT64_MAX ? OVERFLOWS : NULL;
}

static const char *divide_wholes(Operation operation, Wide a, Wide b, Term *result)
{
    if (b == 0)
        return "divides by zero";
    bool small = (unsigned __int128)(a | b) <= UINT32_MAX; /* several times quicker, and usual */
    Wide quotient = small ? (uint32_t)a / (uint32_t)b : a / b, rest = a - quotient * b;
    if (operation == OP_DIVIDE || operation == OP_REMAINDER)
        return keep_whole(operation == OP_DIVIDE ? quotient : rest, result);
    if (b < 0)
        return "rounds to a negative step";
    Wide steps = quotient + (rest > 0);
    return keep_whole(operation == OP_CEIL_DIV ? steps : steps * b, result);
}

static const char *apply_to_wholes(Operation operation, Wide a, Wide b, Term *result)
{
    if (operation <= OP_SHIFT_RIGHT && b < 0)
        return "shifts by a negative number";
    if (operation == OP_SHIFT_RIGHT)
        return keep_whole(a >> (b < 64 ? b : 64), result);
    if (operation == OP_SHIFT_LEFT || operation == OP_MULTIPLY) {
        Wide factor = operation == OP_MULTIPLY ? b : (Wide)1 << (b < 64 ? b : 64), product;
        return __builtin_mul_overflow(a, factor, &product) ? OVERFLOWS
                                                           : keep_whole(product, result);
    }
    if (operation == OP_ADD || operation == OP_SUBTRACT)
        return keep_whole(operation == OP_ADD ? a + b : a - b, result);
    if (operation == OP_MINIMUM || operation == OP_MAXIMUM)
        return keep_whole((a < b) == (operation == OP_MINIMUM) ? a : b, result);
    return operation == OP_ABS || operation == OP_FLOOR
               ? keep_whole(operation == OP_ABS && a < 0 ? -a : a, result)
               : divide_wholes(operation, a, b, result);
}

static const char *apply_to_reals(Operation operation, double a, double b, Term *result)
{
    static double (*const FUNCTIONS[])(double) = {fabs, floor, sqrt, exp, log, sin, cos};
    if (operation == OP_DIVIDE && b == 0)
        return "divides by zero";
    double value = operation >= OP_ABS        ? FUNCTIONS[operation - OP_ABS](a)
                   : operation == OP_ADD      ? a + b
                   : operation == OP_SUBTRACT ? a - b
                   : operation == OP_MULTIPLY ? a * b
                   : operation == OP_DIVIDE   ? a / b
                   : operation == OP_MINIMUM  ? fmin(a, b)
                                              : fmax(a, b);
    *result = (Term){.real = value, .is_real = true};
    if (isfinite(value) || !isfinite(a) || !isfinite(b))
        return NULL;
    return operation == OP_SQRT || operation == OP_LOG ? "has no real value" : "overflows";
}

static double as_real(const Term *operand)
{
    if (operand->is_real)
        return operand->real;
    return operand->whole < 0 ? (double)(int64_t)operand->whole : (double)(uint64_t)operand->whole;
}

static bool as_whole(const Term *operand, Wide *whole)
{
    double real = operand->real;
    bool is_whole = !operand->is_real || (real >= -0x1p63 && real < 0x1p64 && real == floor(real));
    *whole = operand->is_real && is_whole ? (Wide)real : operand->whole;
    return is_whole;
}

static bool holds(Operation operation, const Term *left, const Term *right)
{
    bool real = left->is_real || right->is_real;
    bool less = real ? as_real(left) < as_real(right) : left->whole < right->whole;
    bool more = real ? as_real(left) > as_real(right) : left->whole > right->whole;
    bool equal = real ? as_real(left) == as_real(right) : left->whole == right->whole;
    const bool answers[] = {equal, !equal, less || equal, more || equal, less, more};
    return answers[operation - OP_EQUAL];
}

const char *term_apply(Operation operation, Term *left, const Term *right)
{
    if (operation >= OP_EQUAL && operation <= OP_MORE) {
        *left = (Term){.whole = holds(operation, left, right)};
        return NULL;
    }
    bool real = left->is_real || right->is_real;
    bool wholes_only =
        operation <= OP_SHIFT_RIGHT || (operation >= OP_REMAINDER && operation <= OP_ROUND_UP);
    if (operation >= OP_SQRT || (real && !wholes_only))
        return apply_to_reals(operation, as_real(left), as_real(right), left);
    Wide a, b;
    if (!as_whole(left, &a) || !as_whole(right, &b))
        return "has a fraction where only whole numbers make sense";
    left->is_real = false;
    const char *why = apply_to_wholes(operation, a, b, left);
    if (real && !why)
        *left = (Term){.real = as_real(left), .is_real = true};
    return why;
}

/* Leaves the result at the bottom of the stack. */
static const char *work_out(const Formula *formula, size_t index, size_t lane, Term *stack)
{
    Term *next = stack;
    for (const Instruction *at = formula->code; at < formula->code + formula->length; at++) {
        Operation operation = at->operation;
        if (operation >= OP_CONSTANT) {
            *next = operation == OP_CONSTANT ? at->constant
                    : operation == OP_REPEAT
                        ? next[-1]
                        : (Term){.whole = operation == OP_INDEX ? index : lane};
            next++;
            continue;
        }
        const Term *right = next - 1;
        next -= operation < OP_ABS;
        const char *why = term_apply(operation, next - 1, right);
        if (why)
            return why;
    }
    return NULL;
}

static const char *store(const Term *result, Scalar scalar, void *values, size_t index)
{
    Wide whole = 0;
    if (!scalar_is_real(scalar) && !as_whole(result, &whole))
        return "is not a whole number";
    long double value = scalar_is_real(scalar) ? as_real(result)
                        : whole < 0            ? (long double)(int64_t)whole
                                               : (long double)(uint64_t)whole;
    if (isfinite(value) && (value < scalar_least(scalar) || value > scalar_most(scalar)))
        return "does not fit in the buffer's type";
    scalar_write(scalar, values, index, value);
    return NULL;
}

Status formula_run(const Formula *formula, Scalar scalar, size_t first, size_t count, void *values,
                   Error *error)
{
    Term stack[LONGEST_FORMULA] = {0};
    size_t index = first / formula->lanes, lane = first % formula->lanes;
    for (size_t i = 0; i < count; i++) {
        const char *why = work_out(formula, index, lane, stack);
        if (why || (why = store(stack, scalar, values, i)))
            return FAIL(error, STATUS_USAGE, "%s %s at i = %zu", formula->origin, why, index);
        lane = lane + 1 < formula->lanes ? lane + 1 : 0;
        index += lane == 0;
    }
    return STATUS_OK;
}
