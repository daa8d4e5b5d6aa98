/* The one place where a timer's own unit becomes nanoseconds, and nanoseconds become text. */
#ifndef TWINBENCH_UNITS_UNITS_H
#define TWINBENCH_UNITS_UNITS_H

#include "base/numbers.h"

/* What an API returned, untouched. */
typedef struct {
    enum { READING_MS, READING_STAMPS } kind;
    float ms;            /* a distance, as CUDA events give it */
    uint64_t start, end; /* two stamps, in nanoseconds */
} Reading;

Reading reading_from_ms(float ms);
Reading reading_from_stamps(uint64_t start_ns, uint64_t end_ns);

/* False for a reading that runs backwards or is not a number. */
bool reading_to_ns(Reading reading, double *ns);

typedef enum { UNIT_NS, UNIT_US, UNIT_MS, UNIT_S, UNIT_COUNT } Unit;

extern const char *const UNIT_NAMES[UNIT_COUNT];
double unit_in_ns(Unit unit);

/* For prose: three significant digits in the unit that suits, such as "1.35 us". */
Label format_time(double ns);

#endif
