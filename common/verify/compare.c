#include "verify/compare.h"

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
        if (!field_has_values(&others[i]))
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

static Status describe_place(Text *text, const BufferField *const pair[2],
                             const char *const names[2], size_t index, Error *error)
{
    Scalar scalar = scalar_common(pair[0]->values.scalar, pair[1]->values.scalar);
    text_add(text, place_of(pair[0], index).text);
    for (size_t side = 0; side < 2; side++) {
        long double value;
        TRY(field_read(pair[side], index, &value, error));
        text_printf(text, "%s %s (%s)", side ? " against" : ",", scalar_format(scalar, value).text,
                    pair[side]->file ? pair[side]->file : names[side]);
    }
    return STATUS_OK;
}

static Status compare_field(const BufferField *actual, const BufferField *reference,
                            const char *const names[2], Tolerance tolerance, Error *error)
{
    const BufferField *const pair[] = {actual, reference};
    Tolerance own = tolerance_between(actual, reference, tolerance);
    Tally found;
    TRY(field_tally((Pass){.rule = RULE_GAP}, actual, reference, tolerance, &found, error));
    if (found.count == 0)
        return STATUS_OK;
    Text text = {0};
    text_printf(&text, "%zu of %zu values of %s differ%s", (size_t)found.count,
                field_length(actual), actual->name, found.count == 1 ? "s" : "");
    if (own.rtol > 0 || own.atol > 0)
        text_printf(&text, " beyond rtol %g and atol %g", own.rtol, own.atol);
    text_add(&text, found.worst == found.first ? "; the first and worst is " : "; the first is ");
    Status status = describe_place(&text, pair, names, found.first, error);
    if (status == STATUS_OK && found.worst != found.first) {
        text_add(&text, "; the worst is ");
        status = describe_place(&text, pair, names, found.worst, error);
    }
    if (status == STATUS_OK)
        status = FAIL(error, STATUS_CHECK, "%s", text_string(&text));
    text_release(&text);
    return status;
}

static bool same_layout(const Column *a, const Column *b)
{
    return a->scalar == b->scalar && a->lanes == b->lanes && a->stride == b->stride &&
           !a->offsets == !b->offsets &&
           (!a->offsets || memcmp(a->offsets, b->offsets, a->lanes * sizeof *a->offsets) == 0);
}

static bool same_data(const BufferField *a, const BufferField *b)
{
    return a->data.buffer == b->data.buffer && a->data.bytes == b->data.bytes;
}

/* Equal bytes are the usual case, and one pass shows them for all of a buffer's fields. */
static Status compare_in_place(const Fields *actual, const Fields *reference,
                               const char *const names[2], Tolerance tolerance, Error *error)
{
    const BufferField *last[2] = {0};
    bool equal = false;
    for (size_t i = 0; i < actual->count; i++) {
        const BufferField *own = &actual->items[i], *other = &reference->items[i];
        if (!field_has_values(other))
            continue;
        bool alike = same_layout(&own->values, &other->values);
        if (alike && !(last[0] && same_data(own, last[0]) && same_data(other, last[1])))
            TRY(data_equal(&(last[0] = own)->data, &(last[1] = other)->data, &equal, error));
        if (!alike || !equal)
            TRY(compare_field(own, other, names, tolerance, error));
    }
    return STATUS_OK;
}

Status compare_fields(const Fields *actual, const char *actual_name, const Fields *reference,
                      const char *reference_name, Tolerance tolerance, Error *error)
{
    const char *const names[] = {actual_name, reference_name};
    Fields met[2];
    Status status = fields_meet(actual, reference, met, error);
    if (status == STATUS_OK)
        status = (tolerance.any_order ? compare_in_any_order : compare_in_place)(
            &met[0], &met[1], names, tolerance, error);
    fields_release(&met[0]);
    fields_release(&met[1]);
    return status;
}

Status check_finite(const BufferField *field, Error *error)
{
    Tally found = {0};
    long double value;
    if (scalar_is_real(field->values.scalar))
        TRY(field_tally((Pass){.rule = RULE_NONFINITE}, field, NULL, (Tolerance){0}, &found,
                        error));
    if (found.count == 0)
        return STATUS_OK;
    TRY(field_read(field, found.first, &value, error));
    return FAIL(error, STATUS_CHECK, "%zu of %zu values of %s %s not finite; the first is %s, %s",
                (size_t)found.count, field_length(field), field->name,
                found.count == 1 ? "is" : "are", place_of(field, found.first).text,
                scalar_format(field->values.scalar, value).text);
}
