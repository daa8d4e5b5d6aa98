/* An expression that is accepted for a type must fit it. */
#include "case/expression.h"
#include "fuzz/fuzz.h"

#include <math.h>

static Status find(void *context, const char *name, Number *number, Error *error)
{
    (void)context;
    *number = *name == 'n' ? (Number){SCALAR_INT, 1000} : (Number){SCALAR_DOUBLE, 0.25};
    return name[1] ? FAIL(error, STATUS_USAGE, "unknown value") : STATUS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Error error = {""};
    const char *text = arena_copy(&arena, data, size);
    Scope scope = {.find = find};
    long double value;
    if (accepted(expression_as(scope, text, SCALAR_INT, &value, &error), &error))
        MUST(value >= INT32_MIN && value <= INT32_MAX && value == floorl(value));
    if (accepted(expression_as(scope, text, SCALAR_FLOAT, &value, &error), &error))
        MUST(isnan(value) || value == (float)value);
    uint64_t count;
    accepted(expression_size(scope, text, &count, &error), &error);
    arena_release(&arena);
    return 0;
}
