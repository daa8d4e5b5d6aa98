#include "verify/verify.h"

#include "base/files.h"
#include "base/host.h"
#include "base/watch.h"
#include "verify/compare.h"
#include "verify/dependence.h"
#include "verify/mismatch.h"
#include "verify/poison.h"

#include <stdlib.h>
#include <string.h>

Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error)
{
    TRY(poison_all(prepared, ROUND_FIRST, error));
    TRY(prepared_launch(prepared, first_ns, error));
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(prepared_read(prepared, i, &prepared->outputs[i], error));
    return STATUS_OK;
}

/* If an input changed, every later launch would time another problem than the one verified. */
static Status check_unchanged(PreparedSide *prepared, size_t i, Error *error)
{
    enum { HALF = PIECE_BYTES / 2 };
    const BufferSpec *buffer = &prepared->side->buffers[i];
    size_t size = buffer_bytes(buffer), scalar = scalar_size(buffer->type.scalar);
    char *now = prepared->piece, *before = now + HALF;
    for (size_t done = 0; done < size; done += HALF) {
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
                    buffer->name, (done + at) / element_size(buffer->type),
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

/* Counts the scalars that hold the first poison, and the last too where `again` is given. */
static size_t count_poison(const BufferSpec *buffer, const void *values, const void *again,
                           size_t *first)
{
    size_t size = scalar_size(buffer->type.scalar), scalars = buffer_scalars(buffer), count = 0;
    int poison = poison_byte(buffer, ROUND_FIRST), other = poison_byte(buffer, ROUND_LAST);
    for (size_t i = 0; i < scalars; i++)
        if (is_poison(values, i, size, poison) && (!again || is_poison(again, i, size, other)) &&
            count++ == 0)
            *first = i * size / element_size(buffer->type);
    return count;
}

/* A value that happens to equal one poison cannot also equal another. */
static Status check_written(PreparedSide *prepared, size_t i, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    size_t first = 0;
    if (count_poison(buffer, prepared->outputs[i], NULL, &first) == 0)
        return STATUS_OK;
    void *again;
    TRY(poison_all(prepared, ROUND_FIRST, error));
    TRY(poison_region(prepared, (Region){PART_INSIDE, i}, ROUND_LAST, error));
    TRY(prepared_launch(prepared, &(double){0}, error));
    Status status = prepared_read(prepared, i, &again, error);
    size_t count =
        status == STATUS_OK ? count_poison(buffer, prepared->outputs[i], again, &first) : 0;
    free(again);
    if (count)
        return FAIL(error, STATUS_CHECK,
                    "%zu of the %zu values of %s were never written, the first at index %zu", count,
                    buffer_scalars(buffer), buffer->name, first);
    return status;
}

/* Adds what it was compared with to the finding's summary. */
static Status check_expected(const PreparedSide *prepared, size_t i, const Fill *fill,
                             Finding *finding, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    if (fill->kind == FILL_NONE)
        return STATUS_OK;
    const char *name = fill == &buffer->saved ? path_name(fill->path) : "expected";
    void *expected;
    TRY(host_allocate(buffer_bytes(buffer), &expected, error));
    Status status =
        fill_make(fill, buffer->type.scalar, 0, buffer_scalars(buffer), expected, error);
    if (status == STATUS_OK)
        status = compare_outputs(i, (Output){prepared->outputs[i], "got", prepared},
                                 (Output){expected, name, NULL}, error);
    free(expected);
    text_printf(&finding->summary, "%severy value of %s is as %s%s, %s",
                finding->summary.length ? "; " : "", buffer->name,
                fill == &buffer->saved ? "in " : "", name,
                tolerance_phrase(buffer, prepared->side->checks.tolerance).text);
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
        !mismatch_explain(i, (Output){again, "later", prepared},
                          (Output){prepared->outputs[i], "first", prepared}, error))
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

Status verify_before_timing(PreparedSide *prepared, Error *error)
{
    return poison_all(prepared, ROUND_TIMED, error);
}

Status verify_timed_launches(PreparedSide *prepared, Timed timed, Error *error)
{
    double poisoned_ns;
    watch_phase(PHASE_VERIFYING);
    TRY(error_within(check_inputs(prepared, error), error, "after the timed launches: "));
    TRY(error_within(check_round(prepared, ROUND_TIMED, error), error,
                     "after the timed launches: "));
    TRY(poison_all(prepared, ROUND_LAST, error));
    TRY(time_one_launch(prepared, timed, &poisoned_ns, error));
    TRY(check_round(prepared, ROUND_LAST, error));
    return check_skipped_work(prepared, timed, poisoned_ns, error);
}

Status verify_agreement(const PreparedSide *first, const PreparedSide *second, Error *error)
{
    for (size_t i = 0; i < first->side->buffer_count; i++)
        if (buffer_is_output(&first->side->buffers[i]))
            TRY(compare_outputs(i, (Output){second->outputs[i], second->side->name, second},
                                (Output){first->outputs[i], first->side->name, first}, error));
    return STATUS_OK;
}
