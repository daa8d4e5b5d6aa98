#include "verify/mismatch.h"

#include "base/files.h"
#include "base/phrase.h"
#include "model/fields.h"
#include "verify/compare.h"
#include "verify/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As atomicAdd(, atomic_cmpxchg( or atom_add(. */
static bool calls_atomic(const char *code)
{
    for (const char *at = code; (at = strstr(at, "atom")); at++)
        if ((at[4] == '_' || strncmp(at, "atomic", 6) == 0) &&
            *skip_spaces(at + identifier_length(at)) == '(')
            return true;
    return false;
}

static bool uses_atomics(const PreparedSide *prepared)
{
    bool found = false;
    for (size_t i = 0; prepared && i < prepared->program_count && !found; i++) {
        const char *path = prepared->programs[i].source->path;
        Text code = {0};
        Error unread;
        found = path && file_read(path, SIZE_MAX, &code, &unread) == STATUS_OK &&
                calls_atomic(text_string(&code));
        text_release(&code);
    }
    return found;
}

static double typical_input(const Side *side)
{
    enum { SAMPLED = 1024 };
    double values[SAMPLED], largest = 0;
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        for (size_t i = 0; i < field_count(buffer); i++) {
            BufferSpec field = field_of(buffer, i);
            size_t count = buffer_scalars(&field) < SAMPLED ? buffer_scalars(&field) : SAMPLED;
            Error unread;
            if (scalar_is_real(field.type.scalar) &&
                side_input(side, &field, 0, count, values, &unread) == STATUS_OK)
                largest = fmax(largest, typical_size(field.type.scalar, values, count));
        }
    return largest;
}

static Compared field_with_flags(Output output, size_t field)
{
    Compared compared = {field_values(output.buffer, field, output.values), .name = output.name};
    if (output.from)
        compared.flags =
            prepared_facts(output.from, 0)->flags ? prepared_facts(output.from, 0)->flags : "";
    return compared;
}

Output output_of(const PreparedSide *prepared, size_t i, const char *name)
{
    return (Output){&prepared->side->buffers[i], prepared->outputs[i], name, prepared};
}

bool mismatch_explain(Output actual, Output reference, Error *failure)
{
    const Side *side = actual.from->side;
    for (size_t i = 0; i < field_count(actual.buffer) && !side->checks.tolerance.any_order; i++) {
        BufferSpec field = field_of(actual.buffer, i);
        Mismatch mismatch = {&field, side->checks.tolerance, field_with_flags(actual, i),
                             .reference = field_with_flags(reference, i)};
        Error ignored;
        if (compare_values(&field, mismatch.actual.values, "", mismatch.reference.values, "",
                           mismatch.tolerance, &ignored) == STATUS_OK)
            continue;
        mismatch.uses_atomics = uses_atomics(actual.from) || uses_atomics(reference.from);
        mismatch.typical_input = typical_input(side);
        return pattern_explain(&mismatch, failure);
    }
    return false;
}

static Status compare_alike(Output actual, Output reference, Error *error)
{
    const Side *side = actual.from->side;
    Status status = compare_values(actual.buffer, actual.values, actual.name, reference.values,
                                   reference.name, side->checks.tolerance, error);
    if (status == STATUS_CHECK && side->describes_code)
        mismatch_explain(actual, reference, error);
    return status;
}

Status compare_outputs(Output actual, Output reference, Error *error)
{
    if (fields_same(actual.buffer, reference.buffer))
        return compare_alike(actual, reference, error);
    Arena arena = {0};
    BufferSpec common = fields_common(actual.buffer, reference.buffer, &arena);
    void *converted[2] = {0};
    Status status = fields_convert(actual.buffer, actual.values, &common, &converted[0], error);
    if (status == STATUS_OK)
        status = fields_convert(reference.buffer, reference.values, &common, &converted[1], error);
    if (status == STATUS_OK)
        status =
            compare_alike((Output){&common, converted[0], actual.name, actual.from},
                          (Output){&common, converted[1], reference.name, reference.from}, error);
    free(converted[0]);
    free(converted[1]);
    arena_release(&arena);
    return status;
}
