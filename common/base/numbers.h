/* Numbers: as text, with no more digits than they deserve; and what libm lacks. */
#ifndef TWINBENCH_BASE_NUMBERS_H
#define TWINBENCH_BASE_NUMBERS_H

#include "base/text.h"

#include <stdint.h>

/* The value, rounded at the first digit of `doubt` (the second where that begins with 1 or 2).
 * With no doubt, as for a single reading, it has two significant digits. */
Label format_supported(double value, double doubt);

/* A doubt, rounded up at the digit where format_supported rounds its value. */
Label format_doubt(double doubt);

Label format_significant(double value, int digits); /* with no exponent */
Label format_exact(double number);  /* the fewest digits that read back as the same number */
Label format_bytes(uint64_t bytes); /* such as "32 MiB" or "1.95 MiB" */

uint64_t common_divisor(uint64_t a, uint64_t b);        /* the greatest */
uint64_t next_divisor(uint64_t number, uint64_t after); /* which is below the number */

#endif
