/* Times, rates, sizes and counts, as people type and paste them. Every failure is STATUS_USAGE,
 * and quotes the text. */
#ifndef TWINBENCH_UNITS_QUANTITY_H
#define TWINBENCH_UNITS_QUANTITY_H

#include "base/error.h"

#include <stdint.h>

typedef struct {
    double ns;
    double rounding_ns; /* half of the last digit that was written */
} PastedTime;

/* `0.094912 ms`, `133 usec`, `1e-4 seconds`; and `198100 cycles` where `clock_hz` is not zero. */
Status parse_time(const char *text, double clock_hz, PastedTime *time, Error *error);

/* A time above zero for an option, where a bare number is in seconds. */
Status parse_seconds(const char *text, double *ns, Error *error);

/* `1.98GHz`, `1980 MHz`. */
Status parse_frequency(const char *text, double *hz, Error *error);

/* `4096`, `32MiB`, `1.5 GB`. Above zero. */
Status parse_bytes(const char *text, uint64_t *bytes, Error *error);

/* A whole number from `least` to `most`: `500`, `2^20`, `1e6`. */
Status parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, Error *error);

/* `5%`, as 0.05. Zero or more. The sign is required, since a bare 0.5 could mean either. */
Status parse_percent(const char *text, double *fraction, Error *error);

#endif
