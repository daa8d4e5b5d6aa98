/* A number as it was written, digit for digit, with any country's separators. */
#ifndef TWINBENCH_UNITS_DECIMAL_H
#define TWINBENCH_UNITS_DECIMAL_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_DIGITS = 60 };

/* The value is `digits` x 10^exponent, so `exponent` is the place of the last digit written. */
typedef struct {
    char digits[MOST_DIGITS + 1];
    int exponent;
    bool has_exponent; /* written with an e */
} Decimal;

/* Reads the number that starts `text`, and gives what follows it and its spaces. A negative
 * number, and a comma that could be either separator, are STATUS_USAGE. */
Status decimal_parse(const char *text, Decimal *number, const char **rest, Error *error);

/* The double nearest to the number times 10^shift. */
double decimal_value(const Decimal *number, int shift);

typedef enum { WHOLE_EXACT, WHOLE_FRACTION, WHOLE_OVERFLOW } Wholeness;

/* The number times `factor`, exactly. */
Wholeness decimal_whole(const Decimal *number, uint64_t factor, uint64_t *whole);

#endif
