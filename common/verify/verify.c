#include "verify/verify.h"

#include "base/files.h"
#include "base/watch.h"
#include "verify/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A value that happens to equal the first poison cannot also equal the second. */
enum { SECOND_POISON = 0x3c };

static int first_poison(const BufferSpec *buffer)
{
    return scalar_is_real(buffer->type.scalar) ? 0xff : 0xa5; /* a NaN; an unlikely integer */
}

static Status allocate(size_t bytes, void **memory, Error *error)
{
    *memory = malloc(bytes);
    if (!*memory)
        return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for %zu bytes", bytes);
    return STATUS_OK;
}

static Status poisoned_launch(PreparedSide *prepared, bool second, double *wall_ns, Error *error)
{
    for (size_t i = 0; i < prepared->side->buffer_count; i++) {
        const BufferSpec *buffer = &prepared->side->buffers[i];
        if (buffer->role == ROLE_OUT)
            TRY(prepared_paint(prepared, i, prepared->guard, buffer_bytes(buffer),
                               second ? SECOND_POISON : first_poison(buffer), error));
    }
    Work work = prepared_work(prepared);
    watch_phase(PHASE_RUNNING);
    TRY(work_reset(&work, work.device->queue, error));
    uint64_t start = work.device->host.now();
    TRY(work_run(&work, work.device->queue, error));
    *wall_ns = (double)(work.device->host.now() - start);
    if (prepared->recorder)
        TRY(device_run(prepared->device, prepared->recorder, error));
    watch_phase(PHASE_VERIFYING);
    return STATUS_OK;
}

/* Into memory that the caller frees. */
static Status read_output(const PreparedSide *prepared, size_t i, void **values, Error *error)
{
    size_t bytes = buffer_bytes(&prepared->side->buffers[i]);
    TRY(allocate(bytes, values, error));
    return device_read(prepared->device, prepared->swapped[i], prepared->guard, *values, bytes,
                       error);
}

Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error)
{
    TRY(poisoned_launch(prepared, false, first_ns, error));
    for (size_t i = 0; i < prepared->side->buffer_count; i++)
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(read_output(prepared, i, &prepared->outputs[i], error));
    return STATUS_OK;
}

static Status check_guards(PreparedSide *prepared, size_t i, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    const unsigned char *bytes = prepared->piece;
    size_t guard = prepared->guard, element = element_size(buffer->type);
    for (int after = 0; guard && after <= 1; after++) {
        TRY(device_read(prepared->device, prepared->buffers[i],
                        after ? guard + buffer_bytes(buffer) : 0, prepared->piece, guard, error));
        for (size_t distance = 0; distance < guard; distance++) {
            if (bytes[after ? distance : guard - 1 - distance] == GUARD_BYTE)
                continue;
            if (after)
                return FAIL(error, STATUS_CHECK,
                            "the kernel wrote past the end of %s, at index %zu of %zu",
                            buffer->name, buffer->count + distance / element, buffer->count);
            return FAIL(error, STATUS_CHECK,
                        "the kernel wrote before the start of %s, at index -%zu", buffer->name,
                        distance / element + 1);
        }
    }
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

static bool is_poison(const unsigned char *values, size_t index, size_t size, int poison)
{
    for (size_t i = 0; i < size; i++)
        if (values[index * size + i] != poison)
            return false;
    return true;
}

/* Counts the scalars that hold the first poison, and the second too where `again` is given. */
static size_t count_poison(const BufferSpec *buffer, const void *values, const void *again,
                           size_t *first)
{
    size_t size = scalar_size(buffer->type.scalar), scalars = buffer_bytes(buffer) / size,
           count = 0;
    int poison = first_poison(buffer);
    for (size_t i = 0; i < scalars; i++)
        if (is_poison(values, i, size, poison) &&
            (!again || is_poison(again, i, size, SECOND_POISON)) && count++ == 0)
            *first = i * size / element_size(buffer->type);
    return count;
}

static Status check_written(PreparedSide *prepared, size_t i, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    size_t first = 0, size = buffer_bytes(buffer);
    if (count_poison(buffer, prepared->outputs[i], NULL, &first) == 0)
        return STATUS_OK;
    void *again;
    TRY(poisoned_launch(prepared, true, &(double){0}, error));
    Status status = read_output(prepared, i, &again, error);
    size_t count =
        status == STATUS_OK ? count_poison(buffer, prepared->outputs[i], again, &first) : 0;
    free(again);
    if (count)
        return FAIL(error, STATUS_CHECK,
                    "%zu of the %zu values of %s were never written, the first at index %zu", count,
                    size / scalar_size(buffer->type.scalar), buffer->name, first);
    return status;
}

/* Adds what it was compared with to the finding's summary. */
static Status check_expected(const PreparedSide *prepared, size_t i, const Fill *fill,
                             Finding *finding, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    Scalar scalar = buffer->type.scalar;
    if (fill->kind == FILL_NONE)
        return STATUS_OK;
    const char *name = fill == &buffer->saved ? path_name(fill->path) : "expected";
    void *expected;
    TRY(allocate(buffer_bytes(buffer), &expected, error));
    Status status =
        fill_make(fill, scalar, 0, buffer_bytes(buffer) / scalar_size(scalar), expected, error);
    if (status == STATUS_OK)
        status = compare_values(buffer, prepared->outputs[i], "got", expected, name,
                                prepared->side->checks.tolerance, error);
    free(expected);
    text_printf(&finding->summary, "%severy value of %s is as %s%s",
                finding->summary.length ? "; " : "", buffer->name,
                fill == &buffer->saved ? "in " : "", name);
    return status;
}

static Status check_output(PreparedSide *prepared, size_t i, Finding *finding, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    if (buffer->role == ROLE_OUT)
        TRY(check_written(prepared, i, error));
    if (!prepared->side->checks.tolerance.allow_nonfinite)
        TRY(check_finite(buffer, prepared->outputs[i], error));
    TRY(check_expected(prepared, i, &buffer->expected, finding, error));
    return check_expected(prepared, i, &buffer->saved, finding, error);
}

Status verify_outputs(PreparedSide *prepared, Finding *finding, Error *error)
{
    const Side *side = prepared->side;
    for (size_t i = 0; i < side->buffer_count; i++)
        TRY(check_guards(prepared, i, error));
    for (size_t i = 0; i < side->buffer_count; i++) {
        if (side->buffers[i].role == ROLE_IN)
            TRY(check_unchanged(prepared, i, error));
        if (buffer_is_output(&side->buffers[i]))
            TRY(check_output(prepared, i, finding, error));
        watch_beat();
    }
    return side->checks.verify ? side->checks.verify(side, prepared->outputs, finding, error)
                               : STATUS_OK;
}

static Status check_repeated(PreparedSide *prepared, size_t i, Error *error)
{
    const BufferSpec *buffer = &prepared->side->buffers[i];
    void *again;
    Status status = read_output(prepared, i, &again, error);
    if (status == STATUS_OK)
        status = compare_values(buffer, again, "later", prepared->outputs[i], "first",
                                prepared->side->checks.tolerance, error);
    free(again);
    if (status == STATUS_CHECK)
        error_set(error,
                  "a later launch does not repeat the first: %s. The kernel has a race, or reads "
                  "what it left behind: give a fill to each out or scratch buffer that it reads",
                  error->message);
    return status;
}

Status verify_repeat(PreparedSide *prepared, double *wall_ns, Error *error)
{
    TRY(poisoned_launch(prepared, true, wall_ns, error));
    for (size_t i = 0; i < prepared->side->buffer_count; i++) {
        TRY(check_guards(prepared, i, error));
        if (buffer_is_output(&prepared->side->buffers[i]))
            TRY(check_repeated(prepared, i, error));
    }
    return STATUS_OK;
}

/* A kernel that skips work whose result is already there is right every time, but quick only when
 * timed. Poisoning also cools the cache, so only a large difference counts. */
Status verify_timed_launches(PreparedSide *prepared, double timed_wall_ns, Error *error)
{
    enum { ATTEMPTS = 5, SLOWER = 5 };
    double slack_ns = prepared->device->info.kind == DEVICE_CPU ? 3e6 : 200e3,
           quickest_ns = INFINITY;
    for (size_t i = 0; i < ATTEMPTS; i++) {
        double wall_ns;
        TRY(verify_repeat(prepared, &wall_ns, error));
        if (wall_ns <= SLOWER * timed_wall_ns + slack_ns)
            return STATUS_OK;
        quickest_ns = fmin(quickest_ns, wall_ns);
    }
    return FAIL(
        error, STATUS_UNDECIDED,
        "Warning: a launch on freshly poisoned outputs takes %s, far more than those that were "
        "timed. If the kernel reads an out buffer, give that buffer a fill.",
        format_time(quickest_ns).text);
}

Status verify_agreement(const PreparedSide *first, const PreparedSide *second, Error *error)
{
    const Side *side = first->side;
    for (size_t i = 0; i < side->buffer_count; i++)
        if (buffer_is_output(&side->buffers[i]))
            TRY(compare_values(&side->buffers[i], second->outputs[i], second->side->name,
                               first->outputs[i], side->name, side->checks.tolerance, error));
    return STATUS_OK;
}
