#include "verify/compare.h"

#include "base/host.h"
#include "model/fields.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const BufferSpec *buffer;
    const void *actual, *reference;
    const char *actual_name, *reference_name;
} Pair;

/* As OpenCL C would index it: y[7], or y[7].s2 for a lane. */
static Label place_of(const BufferSpec *buffer, size_t index)
{
    size_t lanes = buffer->type.lanes;
    if (lanes <= 1)
        return label_printf("%s[%zu]", buffer->name, index);
    return label_printf(lanes > 16 ? "%s[%zu][%zu]" : "%s[%zu].s%zx", buffer->name, index / lanes,
                        index % lanes);
}

static inline double real_at(Scalar scalar, const void *values, size_t index)
{
    return scalar == SCALAR_FLOAT    ? ((const float *)values)[index]
           : scalar == SCALAR_DOUBLE ? ((const double *)values)[index]
                                     : (double)scalar_read(scalar, values, index);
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
    text_printf(&text, "%s%zu of %zu values of %s differ%s",
                tolerance.any_order ? "once sorted, " : "", found->count,
                buffer_scalars(pair->buffer), pair->buffer->name, found->count == 1 ? "s" : "");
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

Label tolerance_phrase(const BufferSpec *buffer, Tolerance tolerance)
{
    tolerance = tolerance_for(tolerance, buffer->type.scalar);
    const char *order = tolerance.any_order ? ", in any order" : "";
    if (tolerance.atol > 0)
        return label_printf("within rtol %g and atol %g%s", tolerance.rtol, tolerance.atol, order);
    return tolerance.rtol > 0 ? label_printf("within rtol %g%s", tolerance.rtol, order)
                              : label_printf("exactly%s", order);
}

const char *tolerances_phrase(const BufferSpec *buffers, size_t count, Tolerance tolerance,
                              Arena *arena)
{
    Strings phrases = {0}, names = {0};
    for (const BufferSpec *buffer = buffers; buffer < buffers + count; buffer++)
        for (size_t i = 0; i < field_count(buffer); i++) {
            BufferSpec field = field_of(buffer, i);
            Label phrase = tolerance_phrase(&field, tolerance);
            size_t same = 0;
            while (same < phrases.count && !same_string(phrases.items[same], phrase.text))
                same++;
            if (same < phrases.count) {
                names.items[same] = arena_printf(arena, "%s, %s", names.items[same], field.name);
            } else {
                strings_add(&phrases, arena, phrase.text);
                strings_add(&names, arena, field.name);
            }
        }
    for (size_t i = 0; i < phrases.count; i++)
        names.items[i] = arena_printf(arena, "%s %s", names.items[i], phrases.items[i]);
    return phrases.count == 1 ? phrases.items[0]
                              : arena_printf(arena, "(%s)", strings_join(&names, ", ", arena));
}

typedef struct {
    const BufferSpec *buffer;
    const void *values;
} Elements;

/* Of two elements' numbers: field by field and lane by lane, with NaN last. */
static int element_order(const void *first, const void *second, void *context)
{
    const Elements *elements = context;
    const BufferSpec *buffer = elements->buffer;
    for (size_t i = 0; i < field_count(buffer); i++) {
        Type type = buffer->field_count ? buffer->fields[i].type : buffer->type;
        const void *values = field_values(buffer, i, elements->values);
        for (size_t lanes = type.lanes ? type.lanes : 1, lane = 0; lane < lanes; lane++) {
            long double a = scalar_read(type.scalar, values, *(const size_t *)first * lanes + lane);
            long double b =
                scalar_read(type.scalar, values, *(const size_t *)second * lanes + lane);
            int order = isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
            if (order)
                return order;
        }
    }
    return 0;
}

/* Into memory that the caller frees. */
static Status sort_copy(const BufferSpec *buffer, const void *values, void **sorted, Error *error)
{
    void *memory;
    TRY(host_allocate(fields_bytes(buffer), sorted, error));
    TRY(host_allocate(buffer->count * sizeof(size_t), &memory, error));
    size_t *order = memory;
    for (size_t i = 0; i < buffer->count; i++)
        order[i] = i;
    qsort_r(order, buffer->count, sizeof *order, element_order, &(Elements){buffer, values});
    for (size_t field = 0; field < field_count(buffer); field++) {
        size_t size = type_size(field_of(buffer, field).type);
        char *to = field_values(buffer, field, *sorted),
             *from = field_values(buffer, field, values);
        for (size_t i = 0; i < buffer->count; i++)
            memcpy(to + i * size, from + order[i] * size, size);
    }
    free(order);
    return STATUS_OK;
}

/* Reports the first field that differs. */
static Status compare_fields(Pair whole, Tolerance tolerance, Error *error)
{
    for (size_t i = 0; i < field_count(whole.buffer); i++) {
        BufferSpec field = field_of(whole.buffer, i);
        Pair pair = {&field, field_values(whole.buffer, i, whole.actual),
                     field_values(whole.buffer, i, whole.reference), whole.actual_name,
                     whole.reference_name};
        Tolerance own = tolerance_for(tolerance, field.type.scalar);
        Differences found = columns_compare(column_of(field.type, 0, pair.actual),
                                            column_of(field.type, 0, pair.reference),
                                            buffer_scalars(&field), own, NULL, NULL);
        if (found.count)
            return report(&pair, &found, own, error);
    }
    return STATUS_OK;
}

Status compare_values(const BufferSpec *buffer, const void *actual, const char *actual_name,
                      const void *reference, const char *reference_name, Tolerance tolerance,
                      Error *error)
{
    Status status = compare_fields((Pair){buffer, actual, reference, actual_name, reference_name},
                                   tolerance, error);
    if (status == STATUS_OK || !tolerance.any_order)
        return status;
    void *sorted[2] = {0};
    status = sort_copy(buffer, actual, &sorted[0], error);
    if (status == STATUS_OK)
        status = sort_copy(buffer, reference, &sorted[1], error);
    if (status == STATUS_OK)
        status = compare_fields((Pair){buffer, sorted[0], sorted[1], actual_name, reference_name},
                                tolerance, error);
    free(sorted[0]);
    free(sorted[1]);
    return status;
}

/* How many at the start are surely finite. With no branch, a piece's are tested many at a time. */
static size_t finite_floats(const float *values, size_t count)
{
    enum { PIECE = 1024 };
    size_t done = 0;
    for (; done + PIECE <= count; done += PIECE) {
        int finite = 1;
        for (size_t i = 0; i < PIECE; i++)
            finite &= fabsf(values[done + i]) <= FLT_MAX;
        if (!finite)
            break;
    }
    return done;
}

static Status check_field_finite(const BufferSpec *buffer, const void *values, Error *error)
{
    Scalar scalar = buffer->type.scalar;
    size_t count = scalar_is_real(scalar) ? buffer_scalars(buffer) : 0, found = 0, first = 0;
    for (size_t i = scalar == SCALAR_FLOAT ? finite_floats(values, count) : 0; i < count; i++)
        if (!isfinite(real_at(scalar, values, i)) && found++ == 0)
            first = i;
    if (found == 0)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK, "%zu of %zu values of %s %s not finite; the first is %s, %s",
                found, count, buffer->name, found == 1 ? "is" : "are", place_of(buffer, first).text,
                scalar_format(scalar, real_at(scalar, values, first)).text);
}

Status check_finite(const BufferSpec *buffer, const void *values, Error *error)
{
    for (size_t i = 0; i < field_count(buffer); i++) {
        BufferSpec field = field_of(buffer, i);
        TRY(check_field_finite(&field, field_values(buffer, i, values), error));
    }
    return STATUS_OK;
}
