#include "verify/pattern.h"

#include "base/watch.h"
#include "verify/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A mismatch, with a flag for each scalar that is beyond the tolerance. */
typedef struct {
    Mismatch mismatch;
    Scalar scalar;
    size_t count;
    bool *differs;
} Evidence;

static double value_at(const Evidence *evidence, Compared compared, size_t i)
{
    return (double)scalar_read(evidence->scalar, compared.values, i);
}

/* A case's default rtol: the slack in finding a constant factor. */
static double default_rtol(const Evidence *evidence)
{
    Scalar scalar = scalar_is_real(evidence->scalar) ? evidence->scalar : SCALAR_DOUBLE;
    return tolerance_for((Tolerance){.rtol_from = RTOL_CASE_DEFAULT}, scalar).rtol;
}

double typical_size(Scalar scalar, const void *values, size_t count)
{
    double sum = 0, counted = 0;
    for (size_t i = 0; i < count; i++) {
        double value = fabs((double)scalar_read(scalar, values, i));
        if (value > 0 && isfinite(value)) {
            sum += log2(value);
            counted++;
        }
    }
    return counted > 0 ? exp2(sum / counted) : 0;
}

static bool is_flushed(const Evidence *evidence, Compared flushed, Compared kept, Text *text)
{
    static const char *const FLAGS[] = {"-cl-denorms-are-zero",
                                        "--ftz=true",
                                        "-ftz=true",
                                        "--use_fast_math",
                                        "-use_fast_math",
                                        "-cl-fast-relaxed-math",
                                        "-cl-unsafe-math-optimizations"};
    if (!scalar_is_real(evidence->scalar) || !flushed.flags)
        return false;
    for (size_t i = 0; i < evidence->count; i++)
        if (evidence->differs[i] &&
            !(value_at(evidence, flushed, i) == 0 &&
              fabs(value_at(evidence, kept, i)) < scalar_least_normal(evidence->scalar)))
            return false;
    text_printf(text, ". Each of them is subnormal (%s) and was flushed to zero (%s)", kept.name,
                flushed.name);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (strstr(flushed.flags, FLAGS[i])) {
            text_printf(text, ", which the flag %s allows", FLAGS[i]);
            break;
        }
    return true;
}

static bool subnormals(const Evidence *evidence, Text *text)
{
    const Mismatch *mismatch = &evidence->mismatch;
    return is_flushed(evidence, mismatch->actual, mismatch->reference, text) ||
           is_flushed(evidence, mismatch->reference, mismatch->actual, text);
}

/* Where one of the two is zero throughout, only the inputs tell how large the terms were. */
static double rounding_of_products(const Evidence *evidence)
{
    double input = evidence->mismatch.typical_input;
    return fmin(16 * scalar_epsilon(evidence->scalar) * input * input,
                rounding_rtol(evidence->scalar) * input);
}

/* The next power of ten, with room for the gap to vary. */
static double would_hold(double gap, bool varies)
{
    return pow(10, ceil(log10(gap * (varies ? 10 : 2))));
}

static bool rounding(const Evidence *evidence, Text *text)
{
    const Mismatch *mismatch = &evidence->mismatch;
    if (!scalar_is_real(evidence->scalar))
        return false;
    bool sums = mismatch->uses_atomics;
    double share = rounding_rtol(evidence->scalar) * (sums ? 10 : 1), most_gap = 0, most_share = 0;
    double typical = typical_size(evidence->scalar, mismatch->reference.values, evidence->count);
    bool cancels = typical == 0 ||
                   (mismatch->reference.flags &&
                    typical_size(evidence->scalar, mismatch->actual.values, evidence->count) == 0);
    double near_zero = cancels ? rounding_of_products(evidence) : share * typical;
    for (size_t i = 0; i < evidence->count; i++) {
        if (!evidence->differs[i])
            continue;
        double reference = value_at(evidence, mismatch->reference, i);
        double gap = fabs(value_at(evidence, mismatch->actual, i) - reference);
        if (!isfinite(gap) || gap > fmax(share * fabs(reference), near_zero))
            return false;
        most_gap = fmax(most_gap, gap);
        most_share = fmax(most_share, reference != 0 ? gap / fabs(reference) : INFINITY);
    }
    text_add(text, sums ? ". The gaps are the size of rounding and the kernel uses atomics, as "
                          "when the order of a float sum varies"
                        : ". Each gap is the size of a rounding, as when a compiler contracts a "
                          "multiplication and an addition into an fma");
    bool relative = most_share <= share;
    text_printf(text, "; %s = %g would hold", relative ? "rtol" : "atol",
                would_hold(relative ? most_share : most_gap, sums));
    return true;
}

static bool only_zeros(const Evidence *evidence, Text *text)
{
    const Compared pair[] = {evidence->mismatch.actual, evidence->mismatch.reference};
    for (size_t which = 0; which < COUNT_OF(pair); which++) {
        size_t zeros = 0;
        while (zeros < evidence->count && value_at(evidence, pair[which], zeros) == 0)
            zeros++;
        if (zeros == evidence->count && zeros > 1 && pair[which].flags)
            text_printf(text, ". Every value is zero (%s)", pair[which].name);
    }
    return false;
}

/* One value, however often it comes, cannot tell a factor from an offset. */
static bool factor(const Evidence *evidence, Text *text)
{
    const Mismatch *mismatch = &evidence->mismatch;
    double ratio = 0, least = INFINITY, most = -INFINITY;
    double slack = default_rtol(evidence);
    for (size_t i = 0; i < evidence->count; i++) {
        double actual = value_at(evidence, mismatch->actual, i);
        double reference = value_at(evidence, mismatch->reference, i);
        if (actual == 0 && reference == 0)
            continue;
        if (actual == 0 || reference == 0)
            return false;
        ratio = ratio != 0 ? ratio : actual / reference;
        if (!(fabs(actual / reference / ratio - 1) <= slack))
            return false;
        least = fmin(least, reference);
        most = fmax(most, reference);
    }
    if (!((most - least) * fabs(ratio - 1) > 100 * slack * fmax(fabs(least), fabs(most))))
        return false;
    text_printf(text, ". They differ by a constant factor: each value (%s) is %.5g times the other",
                mismatch->actual.name, ratio);
    return true;
}

static bool is_transposed(const Mismatch *mismatch, size_t rows)
{
    size_t columns = mismatch->buffer->count / rows, size = type_size(mismatch->buffer->type);
    const char *actual = mismatch->actual.values, *reference = mismatch->reference.values;
    for (size_t i = 0; i < mismatch->buffer->count; i++)
        if (memcmp(reference + i * size, actual + (i % columns * rows + i / columns) * size,
                   size) != 0)
            return false;
    return true;
}

/* Sorting is slow, and this spares most mismatches it. */
static bool sums_agree(const Evidence *evidence)
{
    long double gap = 0, size = 0;
    for (size_t i = 0; i < evidence->count; i++) {
        double reference = value_at(evidence, evidence->mismatch.reference, i);
        gap += (long double)value_at(evidence, evidence->mismatch.actual, i) - reference;
        size += fabs(reference);
    }
    return !(fabsl(gap) > 1e-6 * size);
}

/* Under a loose tolerance, any two sorted sets of noise would agree. */
static bool reordered(const Evidence *evidence, Text *text)
{
    const Mismatch *mismatch = &evidence->mismatch;
    size_t count = mismatch->buffer->count;
    Tolerance sorted = {.rtol =
                            fmin(mismatch->tolerance.rtol, fmin(default_rtol(evidence) / 10, 1e-6)),
                        .any_order = true};
    Error error;
    if (!sums_agree(evidence) ||
        compare_values(mismatch->buffer, mismatch->actual.values, "", mismatch->reference.values,
                       "", sorted, &error) != STATUS_OK)
        return false;
    text_add(text, ". These are the same values in another order");
    for (size_t rows = 2; rows <= count / 2; rows++)
        if (count % rows == 0 && is_transposed(mismatch, rows)) {
            text_printf(text, ": %zu rows of %zu, transposed", rows, count / rows);
            return true;
        }
    text_add(text, "; if the order is free, order = any in [verify] compares them so");
    return true;
}

/* Whether each differing value is all zeros or all ones there, as when every bit is shifted out. */
static bool is_shifted_out(const Evidence *evidence, Compared compared)
{
    for (size_t i = 0; i < evidence->count; i++) {
        long double value = scalar_read(evidence->scalar, compared.values, i);
        if (evidence->differs[i] && value != 0 && value != -1 &&
            value != scalar_most(evidence->scalar))
            return false;
    }
    return true;
}

static void wide_shift(const Evidence *evidence, Text *text)
{
    const Mismatch *mismatch = &evidence->mismatch;
    if (mismatch->shifts_wide ||
        (mismatch->shifts_vary && (is_shifted_out(evidence, mismatch->actual) ||
                                   is_shifted_out(evidence, mismatch->reference))))
        text_add(text, ". The kernel has a shift whose count may be too large. The APIs treat a "
                       "shift by 32 or more (64 for a long) differently: OpenCL takes the count "
                       "modulo the width, and CUDA shifts every bit out");
}

bool pattern_explain(const Mismatch *mismatch, Error *failure)
{
    static bool (*const TESTS[])(const Evidence *, Text *) = {subnormals, factor, rounding,
                                                              only_zeros, reordered};
    const BufferSpec *buffer = mismatch->buffer;
    Evidence evidence = {*mismatch, buffer->type.scalar, buffer_scalars(buffer), NULL};
    Tolerance tolerance = evidence.mismatch.tolerance =
        tolerance_for(mismatch->tolerance, evidence.scalar);
    if (tolerance.any_order || !(evidence.differs = calloc(evidence.count, sizeof(bool))))
        return false;
    Column actual = column_of(buffer->type, 0, mismatch->actual.values);
    Column reference = column_of(buffer->type, 0, mismatch->reference.values);
    for (size_t i = 0; i < evidence.count; i++)
        evidence.differs[i] = !columns_agree_at(&actual, &reference, i, tolerance);
    Text text = {0};
    bool explained = false;
    for (size_t i = 0; i < COUNT_OF(TESTS) && !explained; i++) {
        explained = TESTS[i](&evidence, &text);
        watch_beat();
    }
    Label places = places_describe(evidence.differs, buffer->count, evidence.count / buffer->count);
    if (*places.text && !explained)
        text_printf(&text, ". %s", places.text);
    if (!explained)
        wide_shift(&evidence, &text);
    error_set(failure, "%s%s", failure->message, text_string(&text));
    text_release(&text);
    free(evidence.differs);
    return explained;
}
