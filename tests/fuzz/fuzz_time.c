/* A quantity that is read must be finite, and inside the range that its parser promises. */
#include "fuzz/fuzz.h"
#include "units/quantity.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Error error = {""};
    const char *text = arena_copy(&arena, data, size);
    PastedTime time;
    double number;
    uint64_t count;
    if (accepted(parse_time(text, 1.98e9, &time, &error), &error))
        MUST(isfinite(time.ns) && time.ns >= 0 && time.rounding_ns > 0);
    if (accepted(parse_seconds(text, &number, &error), &error))
        MUST(isfinite(number) && number > 0);
    if (accepted(parse_frequency(text, &number, &error), &error))
        MUST(isfinite(number) && number > 0);
    if (accepted(parse_percent(text, &number, &error), &error))
        MUST(isfinite(number) && number >= 0);
    if (accepted(parse_bytes(text, &count, &error), &error))
        MUST(count > 0);
    if (accepted(parse_count(text, 3, 1U << 30, &count, &error), &error))
        MUST(count >= 3 && count <= 1U << 30);
    arena_release(&arena);
    return 0;
}
