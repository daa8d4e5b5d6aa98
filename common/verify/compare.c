#include "verify/compare.h"

#include <math.h>
#include <string.h>

/* Values are compared as bytes this many at a time, and as numbers only where those differ. */
enum { PIECE = 1024 };

typedef struct {
    size_t count, first, worst;
    double worst_gap;
} Differences;

typedef struct {
    const BufferSpec *buffer;
    const void *actual, *reference;
    const char *actual_name, *reference_name;
} Pair;

static size_t scalar_count(const BufferSpec *buffer)
{
    return buffer_bytes(buffer) / scalar_size(buffer->type.scalar);
}

/* As OpenCL C would index it: y[7], or y[7].s2 for a lane. */
static Label place_of(const BufferSpec *buffer, size_t index)
{
    size_t lanes = buffer->type.lanes;
    if (lanes <= 1)
        return label_printf("%s[%zu]", buffer->name, index);
    return label_printf("%s[%zu].s%zx", buffer->name, index / lanes, index % lanes);
}

static inline double real_at(Scalar scalar, const void *values, size_t index)
{
    return scalar == SCALAR_FLOAT ? ((const float *)values)[index]
                                  : ((const double *)values)[index];
}

/* These two give how far apart the values are, or zero where they agree. */
static double real_gap(double actual, double reference, Tolerance tolerance)
{
    if (actual == reference || (isnan(actual) && isnan(reference)))
        return 0;
    if (!isfinite(actual) || !isfinite(reference))
        return INFINITY;
    double gap = fabs(actual - reference);
    return gap <= tolerance.atol + tolerance.rtol * fabs(reference) ? 0 : gap;
}

static double integer_gap(long double actual, long double reference, Tolerance tolerance)
{
    long double gap = fabsl(actual - reference);
    return gap <= tolerance.atol + tolerance.rtol * fabsl(reference) ? 0 : (double)gap;
}

static void compare_piece(const Pair *pair, size_t first, size_t end, Tolerance tolerance,
                          Differences *found)
{
    Scalar scalar = pair->buffer->type.scalar;
    bool is_real = scalar_is_real(scalar);
    for (size_t i = first; i < end; i++) {
        double gap = is_real ? real_gap(real_at(scalar, pair->actual, i),
                                        real_at(scalar, pair->reference, i), tolerance)
                             : integer_gap(scalar_read(scalar, pair->actual, i),
                                           scalar_read(scalar, pair->reference, i), tolerance);
        if (gap == 0)
            continue;
        if (found->count++ == 0)
            found->first = i;
        if (gap > found->worst_gap) {
            found->worst_gap = gap;
            found->worst = i;
        }
    }
}

static void describe_place(Text *text, const Pair *pair, size_t index)
{
    Scalar scalar = pair->buffer->type.scalar;
    text_printf(text, "%s, %s (%s) against %s (%s)", place_of(pair->buffer, index).text,
                scalar_format(scalar, scalar_read(scalar, pair->actual, index)).text,
                pair->actual_name,
                scalar_format(scalar, scalar_read(scalar, pair->reference, index)).text,
                pair->reference_name);
}

static Status report(const Pair *pair, const Differences *found, Tolerance tolerance, Error *error)
{
    Text text = {0};
    text_printf(&text, "%zu of %zu values of %s differ%s", found->count, scalar_count(pair->buffer),
                pair->buffer->name, found->count == 1 ? "s" : "");
    if (tolerance.rtol > 0 || tolerance.atol > 0)
        text_printf(&text, " beyond rtol %g and atol %g", tolerance.rtol, tolerance.atol);
    text_add(&text, found->worst == found->first ? "; the first and worst is " : "; the first is ");
    describe_place(&text, pair, found->first);
    if (found->worst != found->first) {
        text_add(&text, "; the worst is ");
        describe_place(&text, pair, found->worst);
    }
    error_set(error, "%s", text_string(&text));
    text_release(&text);
    return STATUS_CHECK;
}

Status compare_values(const BufferSpec *buffer, const void *actual, const char *actual_name,
                      const void *reference, const char *reference_name, Tolerance tolerance,
                      Error *error)
{
    Scalar scalar = buffer->type.scalar;
    if (scalar == SCALAR_UNKNOWN || (!scalar_is_real(scalar) && !tolerance.applies_to_integers))
        tolerance.rtol = tolerance.atol = 0;
    if (buffer->type.scalar == SCALAR_DOUBLE && tolerance.double_rtol > 0)
        tolerance.rtol = tolerance.double_rtol;
    Pair pair = {buffer, actual, reference, actual_name, reference_name};
    Differences found = {0};
    size_t size = scalar_size(scalar), count = scalar_count(buffer);
    for (size_t first = 0, end; first < count; first = end) {
        end = count - first < PIECE ? count : first + PIECE;
        if (memcmp((const char *)actual + first * size, (const char *)reference + first * size,
                   (end - first) * size) != 0)
            compare_piece(&pair, first, end, tolerance, &found);
    }
    return found.count ? report(&pair, &found, tolerance, error) : STATUS_OK;
}

Status check_finite(const BufferSpec *buffer, const void *values, Error *error)
{
    Scalar scalar = buffer->type.scalar;
    size_t count = scalar_is_real(scalar) ? scalar_count(buffer) : 0, found = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(real_at(scalar, values, i)) && found++ == 0)
            first = i;
    if (found == 0)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK, "%zu of %zu values of %s %s not finite; the first is %s, %s",
                found, count, buffer->name, found == 1 ? "is" : "are", place_of(buffer, first).text,
                scalar_format(scalar, real_at(scalar, values, first)).text);
}
