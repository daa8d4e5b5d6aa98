#include "units/units.h"

#include <math.h>

const char *const UNIT_NAMES[UNIT_COUNT] = {"ns", "us", "ms", "s"};

double unit_in_ns(Unit unit)
{
    static const double NS[UNIT_COUNT] = {1, 1e3, 1e6, 1e9};
    return NS[unit];
}

Reading reading_from_ms(float ms)
{
    return (Reading){.kind = READING_MS, .ms = ms};
}

Reading reading_from_stamps(uint64_t start_ns, uint64_t end_ns)
{
    return (Reading){.kind = READING_STAMPS, .start = start_ns, .end = end_ns};
}

bool reading_to_ns(Reading reading, double *ns)
{
    /* Stamps can be near 2^60, where doubles are 256 apart: subtract first. */
    *ns = reading.kind == READING_MS ? (double)reading.ms * unit_in_ns(UNIT_MS)
                                     : (double)(reading.end - reading.start);
    return reading.end >= reading.start && isfinite(*ns) && *ns >= 0;
}

Label format_time(double ns)
{
    Unit unit = UNIT_NS;
    while (unit < UNIT_S && fabs(ns) >= 999.5 * unit_in_ns(unit))
        unit++;
    return label_printf("%s %s", format_significant(ns / unit_in_ns(unit), 3).text,
                        UNIT_NAMES[unit]);
}
