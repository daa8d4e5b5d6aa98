#include "verify/verify.h"

#include "base/files.h"
#include "base/host.h"
#include "base/watch.h"
#include "model/fields.h"
#include "verify/compare.h"
#include "verify/dependence.h"
#include "verify/mismatch.h"
#include "verify/new_build.h"
#include "verify/poison.h"

#include <stdlib.h>
#include <string.h>

static Status read_outputs(PreparedSide *prepared, Error *error)
{
    prepared_forget_outputs(prepared);
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(prepared_read(prepared, i, &prepared->outputs[i], error));
    return STATUS_OK;
}

Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error)
{
    TRY(poison_all(prepared, ROUND_FIRST, error));
    TRY(prepared_launch(prepared, first_ns, error));
    return read_outputs(prepared, error);
}

/* If an input changed, every later launch would time another problem than the one verified. */
static Status check_unchanged(PreparedSide *prepared, size_t i, Error *error)
{
    enum { HALF = PIECE_BYTES / 2 };
    const BufferSpec *buffer = &prepared->side->buffers[i];
    size_t size = buffer_bytes(buffer), scalar = scalar_size(buffer->type.scalar);
    char *now = prepared->piece, *before = now + HALF;
    uint64_t checksum;
    TRY(prepared_checksum(prepared, i, &checksum, error));
    for (size_t done = 0; checksum != prepared->checksums[i] && done < size; done += HALF) {
        size_t bytes = size - done < HALF ? size - done : HALF, at = 0;
        TRY(device_read(prepared->device, prepared->buffers[i], prepared->guard + done, now, bytes,
                        error));
        TRY(side_input(prepared->side, buffer, done / scalar, bytes / scalar, before, error));
        watch_beat();
        if (memcmp(now, before, bytes) == 0)
            continue;
        while (now[at] == before[at])
            at++;
        return FAIL(error, STATUS_CHECK, "the call changed its input %s, first at index %zu%s",
                    buffer->name, (done + at) / type_size(buffer->type),
                    prepared->side->describes_code ? "; if it is meant to, make the buffer inout"
                                                   : "");
    }
    return STATUS_OK;
}

static Status check_inputs(PreparedSide *prepared, Error *error)
{
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (prepared->side->buffers[i].role == ROLE_IN)
            TRY(check_unchanged(prepared, i, error));
    return STATUS_OK;
}

static bool is_poison(const unsigned char *values, size_t index, size_t size, int poison)
{
    for (size_t i = 0; i < size; i++)
        if (values[index * size + i] != poison)
            return false;
    return true;
}

/* STATUS_CHECK if a scalar holds the first poison, and the last too where `again` is given. */
static Status find_poison(const BufferSpec *buffer, const void *values, const void *again,
                          Error *error)
{
    int poison = poison_byte(buffer, ROUND_FIRST), other = poison_byte(buffer, ROUND_LAST);
    for (size_t index = 0; index < field_count(buffer); index++) {
        BufferSpec field = field_of(buffer, index);
        const void *now = field_values(buffer, index, values);
        const void *later = again ? field_values(buffer, index, again) : NULL;
        size_t size = scalar_size(field.type.scalar), scalars = buffer_scalars(&field), count = 0,
               first = 0;
        for (size_t i = 0; i < scalars; i++)
            if (is_poison(now, i, size, poison) && (!later || is_poison(later, i, size, other)) &&
                count++ == 0)
                first = i * size / type_size(field.type);
        if (count)
            return FAIL(error, STATUS_CHECK,
                        "%zu of the %zu values of %s were never written, the first at index %zu",
                        count, scalars, field.name, first);
    }
    return STATUS_OK;
}

/* A value that happens to equal one poison cannot also equal another. */
static Status check_written(PreparedSide *prepared, size_t i, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    if (find_poison(buffer, prepared->outputs[i], NULL, error) == STATUS_OK)
        return STATUS_OK;
    size_t owner = 0; /* of its memory, before any swap */
    while (prepared->buffers[owner] != prepared->swapped[i])
        owner++;
    void *again;
    TRY(poison_all(prepared, ROUND_FIRST, error));
    TRY(poison_region(prepared, (Region){PART_INSIDE, owner}, ROUND_LAST, error));
    TRY(prepared_launch(prepared, &(double){0}, error));
    Status status = prepared_read(prepared, i, &again, error);
    if (status == STATUS_OK)
        status = find_poison(buffer, prepared->outputs[i], again, error);
    free(again);
    return status;
}

/* Adds what it was compared with to the finding's summary. */
static Status check_expected(PreparedSide *prepared, size_t i, const Fill *fill, Finding *finding,
                             Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    if (fill->kind == FILL_NONE)
        return STATUS_OK;
    Arena *arena = &prepared->arena;
    BufferSpec given = fields_given(buffer, fill, arena),
               common = fields_common(buffer, &given, arena);
    Strings fields = {0}, files = {0};
    for (size_t field = 0; field < given.field_count; field++) {
        strings_add(&fields, arena, given.fields[field].name);
        if (fill == &buffer->saved)
            strings_add(&files, arena, path_name(given.fill.fields[field].path));
    }
    const char *name = files.count ? strings_join(&files, ", ", arena) : "expected";
    void *expected;
    Status status = fields_make(&given, &expected, error);
    if (status == STATUS_OK)
        status = compare_outputs(output_of(prepared, i, "got"),
                                 (Output){&given, expected, name, NULL}, error);
    free(expected);
    text_printf(&finding->summary, "%severy value of %s is as %s%s, %s",
                finding->summary.length ? "; " : "",
                fields.count < field_count(buffer) ? strings_join(&fields, ", ", arena)
                                                   : buffer->name,
                files.count ? "in " : "", name,
                tolerances_phrase(&common, 1, prepared->side->checks.tolerance, arena));
    return status;
}

static Status check_output(PreparedSide *prepared, size_t i, Finding *finding, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    bool real = scalar_is_real(buffer->type.scalar);
    bool finite = check_finite(buffer, prepared->outputs[i], error) == STATUS_OK;
    if (buffer->role == ROLE_OUT && !(real && finite)) /* a real's first poison is a NaN */
        TRY(check_written(prepared, i, error));
    if (!finite && !prepared->side->checks.tolerance.allow_nonfinite)
        TRY(check_finite(buffer, prepared->outputs[i], error));
    TRY(check_expected(prepared, i, &buffer->expected, finding, error));
    return check_expected(prepared, i, &buffer->saved, finding, error);
}

Status verify_outputs(PreparedSide *prepared, Finding *finding, Error *error)
{
    const Side *side = prepared->side;
    TRY(poison_check_guards(prepared, ROUND_FIRST, error));
    TRY(check_inputs(prepared, error));
    for (size_t i = 0; i < side->buffer_count; i++) {
        Status status = buffer_is_output(&side->buffers[i])
                            ? check_output(prepared, i, finding, error)
                            : STATUS_OK;
        if (status == STATUS_CHECK && side->checks.repeats)
            dependence_explain(prepared, error);
        TRY(status);
        watch_beat();
    }
    return side->checks.verify ? side->checks.verify(side, prepared->outputs, finding, error)
                               : STATUS_OK;
}

/* Looks for the causes that can be shown, before it names those that are left. */
static Status explain_unrepeated(PreparedSide *prepared, size_t i, const void *again, Error *error)
{
    TRY(check_inputs(prepared, error));
    error_prefix(error, "a later launch does not repeat the first: ");
    if (!dependence_explain(prepared, error) &&
        !mismatch_explain((Output){&prepared->side->buffers[i], again, "later", prepared},
                          output_of(prepared, i, "first"), error))
        error_set(error, "%s. The kernel may have a race, or read what an earlier launch left",
                  error->message);
    return STATUS_CHECK;
}

static Status check_repeated(PreparedSide *prepared, size_t i, Error *error)
{
    void *again;
    Status status = prepared_read(prepared, i, &again, error);
    if (status == STATUS_OK)
        status = compare_values(&prepared->side->buffers[i], again, "later", prepared->outputs[i],
                                "first", prepared->side->checks.tolerance, error);
    if (status == STATUS_CHECK)
        status = explain_unrepeated(prepared, i, again, error);
    free(again);
    return status;
}

/* The guards and outputs, as the round's launches have left them. */
static Status check_round(PreparedSide *prepared, Round round, Error *error)
{
    TRY(poison_check_guards(prepared, round, error));
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(check_repeated(prepared, i, error));
    return STATUS_OK;
}

Status verify_repeat(PreparedSide *prepared, Error *error)
{
    TRY(poison_all(prepared, ROUND_SECOND, error));
    TRY(prepared_launch(prepared, &(double){0}, error));
    return check_round(prepared, ROUND_SECOND, error);
}

/* Such a kernel's timed launches write nothing. */
static bool leaves_output(const Side *side, size_t buffer)
{
    return buffer_is_output(&side->buffers[buffer]) && !side->records_on_request;
}

/* Without `repeats` the host has let go of the outputs, which may be large. */
Status verify_before_timing(PreparedSide *prepared, Error *error)
{
    const Side *side = prepared->side;
    for (size_t i = 0; i < side->buffer_count && !side->checks.repeats; i++)
        if (leaves_output(side, i))
            TRY(prepared_checksum(prepared, i, &prepared->checksums[i], error));
    return poison_all(prepared, ROUND_TIMED, error);
}

/* Outputs that are not what was verified, to the bit, are verified again. */
static Status check_by_checksum(PreparedSide *prepared, Error *error)
{
    bool same = true;
    for (size_t i = 0; i < prepared->side->buffer_count; i++) {
        uint64_t checksum = prepared->checksums[i];
        if (leaves_output(prepared->side, i))
            TRY(prepared_checksum(prepared, i, &checksum, error));
        same &= checksum == prepared->checksums[i];
    }
    if (same)
        return STATUS_OK;
    Finding finding = {0};
    Status status = read_outputs(prepared, error);
    if (status == STATUS_OK)
        status = verify_outputs(prepared, &finding, error);
    text_release(&finding.summary);
    return status;
}

static Status check_as_left(PreparedSide *prepared, Error *error)
{
    TRY(check_inputs(prepared, error));
    return prepared->side->checks.repeats ? check_round(prepared, ROUND_TIMED, error)
                                          : check_by_checksum(prepared, error);
}

Status verify_timed_launches(PreparedSide *prepared, Timed timed, Error *error)
{
    double poisoned_ns;
    watch_phase(PHASE_VERIFYING);
    TRY(error_within(check_as_left(prepared, error), error, "after the timed launches: "));
    if (!prepared->side->checks.repeats)
        return STATUS_OK;
    TRY(poison_all(prepared, ROUND_LAST, error));
    TRY(rewrite_variables(prepared, true, error));
    TRY(time_one_launch(prepared, timed, &poisoned_ns, error));
    TRY(check_round(prepared, ROUND_LAST, error));
    TRY(check_skipped_work(prepared, timed, poisoned_ns, error));
    return check_new_builds(prepared, error);
}

Status verify_agreement(const PreparedSide *first, const PreparedSide *second, Error *error)
{
    for (size_t i = 0; i < first->side->buffer_count; i++)
        if (buffer_is_output(&first->side->buffers[i]))
            TRY(compare_outputs(output_of(second, i, second->side->name),
                                output_of(first, i, first->side->name), error));
    return STATUS_OK;
}
