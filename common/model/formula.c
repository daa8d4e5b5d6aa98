#include "model/formula.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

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
                   : a == b ? b /* of 0 and -0, which fmin and fmax leave to the compiler */
                   : operation == OP_MINIMUM ? fmin(a, b)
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
    *whole = !operand->is_real || !is_whole ? operand->whole
             : real < 0                     ? (Wide)(int64_t)real
                                            : (Wide)(uint64_t)real;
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
        left->whole = holds(operation, left, right);
        left->is_real = false;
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

/* A formula is worked out for a block of values at a time, one instruction after another. Whether
 * an operand is real follows from the formula alone, so it is the same for the whole block. */
enum { LONGEST_BLOCK = 256, STACK_CELLS = 8 * LONGEST_FORMULA };

typedef union {
    Wide whole;
    double real;
} Cell;

typedef struct {
    Cell *cells;
    bool is_real;
} Operand;

/* A value that has no result ends the block, so the failure that is left is the earliest. */
typedef struct {
    size_t first, count;
    const char *why;
} Block;

static void end_block(Block *block, size_t at, const char *why)
{
    block->count = at;
    block->why = why;
}

static Term term_at(Operand operand, size_t index)
{
    return operand.is_real ? (Term){.real = operand.cells[index].real, .is_real = true}
                           : (Term){.whole = operand.cells[index].whole};
}

static void put_term(Cell *cell, Term term)
{
    if (term.is_real)
        cell->real = term.real;
    else
        cell->whole = term.whole;
}

/* The results replace `left`. Returns whether they are real. */
static bool apply_to_each(Operation operation, Operand left, Operand right, Block *block)
{
    bool is_real = false;
    for (size_t i = 0, count = block->count; i < count; i++) {
        Term a = term_at(left, i), b = term_at(right, i);
        const char *why = term_apply(operation, &a, &b);
        if (why) {
            end_block(block, i, why);
            break;
        }
        put_term(&left.cells[i], a);
        is_real = a.is_real;
    }
    return is_real;
}

/* The branches here and in the next function make the same call, but with constants. The compiler
 * then builds a loop for each, without the tests of operation and kind that term_apply makes. */
static bool apply_by_kind(Operation operation, Operand left, Operand right, Block *block)
{
    Operand whole = {left.cells, false}, real = {left.cells, true};
    if (right.is_real)
        return left.is_real ? apply_to_each(operation, real, right, block)
                            : apply_to_each(operation, whole, right, block);
    return left.is_real ? apply_to_each(operation, real, right, block)
                        : apply_to_each(operation, whole, right, block);
}

__attribute__((flatten)) static bool apply_to_block(Operation operation, Operand left,
                                                    Operand right, Block *block)
{
#define CASE(constant)                                                                             \
    case constant:                                                                                 \
        return apply_by_kind(constant, left, right, block)
    switch (operation) {
        CASE(OP_SHIFT_LEFT);
        CASE(OP_SHIFT_RIGHT);
        CASE(OP_EQUAL);
        CASE(OP_LESS);
        CASE(OP_MORE);
        CASE(OP_ADD);
        CASE(OP_SUBTRACT);
        CASE(OP_MULTIPLY);
        CASE(OP_DIVIDE);
        CASE(OP_REMAINDER);
        CASE(OP_MINIMUM);
        CASE(OP_MAXIMUM);
    default:
        return apply_by_kind(operation, left, right, block);
    }
}

/* Writes the operand of OP_CONSTANT, OP_INDEX or OP_LANE. */
static void put_operand(const Formula *formula, Instruction instruction, Block block, Cell *cells)
{
    if (instruction.operation == OP_CONSTANT) {
        for (size_t i = 0; i < block.count; i++)
            put_term(&cells[i], instruction.constant);
        return;
    }
    size_t lanes = formula->lanes, index = block.first / lanes, lane = block.first % lanes;
    for (size_t i = 0; i < block.count; i++) {
        cells[i].whole = instruction.operation == OP_INDEX ? index : lane;
        lane = lane + 1 < lanes ? lane + 1 : 0;
        index += lane == 0;
    }
}

/* `cells` has room for the block once for each instruction, and once more. */
static Operand work_out(const Formula *formula, Block *block, Cell *cells)
{
    bool is_real[LONGEST_FORMULA + 1] = {0}; /* of each operand on the stack, from 1 on */
    size_t top = 0, step = block->count;
    for (const Instruction *at = formula->code; at < formula->code + formula->length; at++) {
        Operand last = {cells + top * step, is_real[top]};
        if (at->operation == OP_REPEAT) {
            memcpy(last.cells + step, last.cells, step * sizeof *cells);
            is_real[++top] = last.is_real;
        } else if (at->operation >= OP_CONSTANT) {
            put_operand(formula, *at, *block, last.cells + step);
            is_real[++top] = at->constant.is_real;
        } else {
            top -= at->operation < OP_ABS;
            Operand left = {cells + top * step, is_real[top]};
            is_real[top] = apply_to_block(at->operation, left, last, block);
        }
    }
    return (Operand){cells + top * step, is_real[top]};
}

static void store(Operand result, Scalar scalar, Block *block, char *values)
{
    bool is_real = scalar_is_real(scalar);
    double most_real = (double)scalar_most(scalar);
    Wide least = is_real ? 0 : (int64_t)scalar_least(scalar);
    Wide most = is_real ? 0 : (uint64_t)scalar_most(scalar), whole = 0;
    size_t size = scalar_size(scalar);
    for (size_t i = 0; i < block->count; i++) {
        Term term = term_at(result, i);
        double real = is_real ? as_real(&term) : 0;
        if (!is_real && !as_whole(&term, &whole))
            end_block(block, i, "is not a whole number");
        else if (is_real ? fabs(real) > most_real && isfinite(real) : whole < least || whole > most)
            end_block(block, i, "does not fit in the buffer's type");
        else
            bits_store(values + i * size, size, false,
                       is_real ? real_bits(scalar, real) : (uint64_t)whole);
    }
}

Status formula_run(const Formula *formula, Scalar scalar, size_t first, size_t count, void *values,
                   Error *error)
{
    Cell cells[STACK_CELLS];
    size_t most = STACK_CELLS / (formula->length + 1);
    most = most < LONGEST_BLOCK ? most : LONGEST_BLOCK;
    for (size_t done = 0; done < count; done += most) {
        Block block = {first + done, count - done < most ? count - done : most, NULL};
        Operand result = work_out(formula, &block, cells);
        store(result, scalar, &block, (char *)values + done * scalar_size(scalar));
        if (block.why)
            return FAIL(error, STATUS_USAGE, "%s %s at i = %zu", formula->origin, block.why,
                        (block.first + block.count) / formula->lanes);
    }
    return STATUS_OK;
}
