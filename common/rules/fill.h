/* Values by position, so that any part of an input can be made again alone. Saved outputs were
 * computed from these bits, so they must never change. */
#ifndef TWINBENCH_RULES_FILL_H
#define TWINBENCH_RULES_FILL_H

#include "rules/scalar.h"

/* The SplitMix64 generator's output number `index`. */
RULE uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15UL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
    return bits ^ (bits >> 31);
}

/* In [0, 1). */
RULE double random_unit(uint64_t seed, uint64_t index)
{
    return (double)(random_bits(seed, index) >> 11) * 0x1p-53;
}

enum { RECIPE_CONSTANT, RECIPE_RAMP, RECIPE_RANDOM };

/* A fill that needs nothing but arithmetic. */
typedef struct {
    uint32_t kind, scalar;
    uint64_t seed;
    uint64_t base, span; /* a constant's bits; or random integers' range, where 0 is 2^64 */
    double low, high;    /* random reals' range */
    double least, most;  /* values of the type, between which those are held */
} Recipe;

RULE uint64_t made_bits(const Recipe *recipe, uint64_t index)
{
    Scalar scalar = (Scalar)recipe->scalar;
    if (recipe->kind == RECIPE_CONSTANT)
        return recipe->base;
    if (recipe->kind == RECIPE_RAMP && !scalar_is_real(scalar))
        return index;
    if (recipe->kind == RECIPE_RAMP) { /* 16 bits wrap where whole numbers stop being exact */
        uint64_t exact = (uint64_t)2 << scalar_fraction_bits(scalar);
        return real_bits(scalar, (double)(scalar_size(scalar) == 2 ? index & (exact - 1) : index));
    }
    if (!scalar_is_real(scalar)) {
        uint64_t bits = random_bits(recipe->seed, index);
        return recipe->base + (recipe->span ? multiply_high(bits, recipe->span) : bits);
    }
    double unit = random_unit(recipe->seed, index);
    double value = recipe->low * (1 - unit) + recipe->high * unit; /* high - low could overflow */
    value = value > recipe->most ? recipe->most : value;
    return real_bits(scalar, value < recipe->least ? recipe->least : value);
}

/* The value as a `scalar`, which is the recipe's own unless both are real. Integers wrap, since the
 * caller keeps only as many bytes as the type has. */
RULE uint64_t recipe_bits(const Recipe *recipe, Scalar scalar, uint64_t index)
{
    uint64_t bits = made_bits(recipe, index);
    return recipe->scalar == scalar ? bits
                                    : real_bits(scalar, bits_value((Scalar)recipe->scalar, bits));
}

#endif
