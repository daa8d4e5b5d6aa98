#include "verify/compare.h"

#include <float.h>

/* As OpenCL C would index it: y[7], or y[7].s2 for a lane. */
static Label place_of(const BufferField *field, size_t index)
{
    size_t lanes = field->values.lanes;
    if (lanes == 1)
        return label_printf("%s[%zu]", field->name, index);
    return label_printf(lanes > 16 ? "%s[%zu][%zu]" : "%s[%zu].s%zx", field->name, index / lanes,
                        index % lanes);
}

static Tolerance tolerance_between(const BufferField *field, const BufferField *other,
                                   Tolerance tolerance)
{
    return tolerance_for(field_tolerance(field, tolerance),
                         scalar_common(field->values.scalar, other->values.scalar));
}

Label tolerance_phrase(const BufferField *field, const BufferField *other, Tolerance tolerance)
{
    tolerance = tolerance_between(field, other, tolerance);
    const char *order = tolerance.any_order ? ", in any order" : "";
    if (tolerance.atol > 0)
        return label_printf("within rtol %g and atol %g%s", tolerance.rtol, tolerance.atol, order);
    return tolerance.rtol > 0 ? label_printf("within rtol %g%s", tolerance.rtol, order)
                              : label_printf("exactly%s", order);
}

const char *tolerances_phrase(const BufferField *fields, const BufferField *others, size_t count,
                              Tolerance tolerance, Arena *arena)
{
    Strings phrases = {0}, names = {0};
    for (size_t i = 0; i < count; i++) {
        if (!others[i].values.bytes)
            continue;
        Label phrase = tolerance_phrase(&fields[i], &others[i], tolerance);
        size_t same = 0;
        while (same < phrases.count && !same_string(phrases.items[same], phrase.text))
            same++;
        if (same < phrases.count) {
            names.items[same] = arena_printf(arena, "%s, %s", names.items[same], fields[i].name);
        } else {
            strings_add(&phrases, arena, phrase.text);
            strings_add(&names, arena, fields[i].name);
        }
    }
    for (size_t i = 0; i < phrases.count; i++)
        names.items[i] = arena_printf(arena, "%s %s", names.items[i], phrases.items[i]);
    return phrases.count == 1 ? phrases.items[0]
                              : arena_printf(arena, "(%s)", strings_join(&names, ", ", arena));
}

static void describe_place(Text *text, const BufferField *const pair[2], const char *const names[2],
                           size_t index)
{
    Scalar scalar = scalar_common(pair[0]->values.scalar, pair[1]->values.scalar);
    text_add(text, place_of(pair[0], index).text);
    for (size_t side = 0; side < 2; side++)
        text_printf(text, "%s %s (%s)", side ? " against" : ",",
                    scalar_format(scalar, column_read(&pair[side]->values, index)).text,
                    pair[side]->file ? pair[side]->file : names[side]);
}

static Status compare_field(const BufferField *actual, const BufferField *reference,
                            const char *const names[2], Tolerance tolerance, Error *error)
{
    const BufferField *const pair[] = {actual, reference};
    Tolerance own = tolerance_between(actual, reference, tolerance);
    Differences found =
        columns_compare(actual->values, reference->values, field_length(actual), own, NULL, NULL);
    if (found.count == 0)
        return STATUS_OK;
    Text text = {0};
    text_printf(&text, "%zu of %zu values of %s differ%s", found.count, field_length(actual),
                actual->name, found.count == 1 ? "s" : "");
    if (own.rtol > 0 || own.atol > 0)
        text_printf(&text, " beyond rtol %g and atol %g", own.rtol, own.atol);
    text_add(&text, found.worst == found.first ? "; the first and worst is " : "; the first is ");
    describe_place(&text, pair, names, found.first);
    if (found.worst != found.first) {
        text_add(&text, "; the worst is ");
        describe_place(&text, pair, names, found.worst);
    }
    error_set(error, "%s", text_string(&text));
    text_release(&text);
    return STATUS_CHECK;
}

Status compare_fields(const Fields *actual, const char *actual_name, const Fields *reference,
                      const char *reference_name, Tolerance tolerance, Error *error)
{
    const char *const names[] = {actual_name, reference_name};
    if (tolerance.any_order)
        return compare_in_any_order(actual, reference, names, tolerance, error);
    for (size_t i = 0; i < actual->count; i++)
        if (reference->items[i].values.bytes)
            TRY(compare_field(&actual->items[i], &reference->items[i], names, tolerance, error));
    return STATUS_OK;
}

Status compare_values(const BufferSpec *buffer, const void *actual, const char *actual_name,
                      const void *reference, const char *reference_name, Tolerance tolerance,
                      Error *error)
{
    Fields own = {0}, other = {0};
    fields_add(&own, buffer, actual);
    fields_add(&other, buffer, reference);
    Status status = compare_fields(&own, actual_name, &other, reference_name, tolerance, error);
    fields_release(&own);
    fields_release(&other);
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

Status check_finite(const BufferField *field, Error *error)
{
    Column values = field->values;
    size_t count = scalar_is_real(values.scalar) ? field_length(field) : 0, found = 0, first = 0;
    bool plain_floats = values.scalar == SCALAR_FLOAT && values.is_packed;
    for (size_t i = plain_floats ? finite_floats((const void *)values.bytes, count) : 0; i < count;
         i++)
        if (!isfinite(column_read(&values, i)) && found++ == 0)
            first = i;
    if (found == 0)
        return STATUS_OK;
    return FAIL(error, STATUS_CHECK, "%zu of %zu values of %s %s not finite; the first is %s, %s",
                found, count, field->name, found == 1 ? "is" : "are", place_of(field, first).text,
                scalar_format(values.scalar, column_read(&values, first)).text);
}
