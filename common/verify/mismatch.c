#include "verify/mismatch.h"

#include "base/files.h"
#include "base/phrase.h"
#include "verify/compare.h"
#include "verify/pattern.h"

#include <math.h>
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
    for (size_t i = 0; i < side->buffer_count; i++) {
        const BufferSpec *buffer = &side->buffers[i];
        size_t count = buffer_scalars(buffer) < SAMPLED ? buffer_scalars(buffer) : SAMPLED;
        Error unread;
        if (scalar_is_real(buffer->type.scalar) &&
            side_input(side, buffer, 0, count, values, &unread) == STATUS_OK)
            largest = fmax(largest, typical_size(buffer->type.scalar, values, count));
    }
    return largest;
}

static Compared with_flags(Output output)
{
    const char *flags = output.from ? prepared_facts(output.from, 0)->flags : NULL;
    return (Compared){output.values, output.name, output.from && !flags ? "" : flags};
}

bool mismatch_explain(size_t i, Output actual, Output reference, Error *failure)
{
    const Side *side = actual.from->side;
    Mismatch mismatch = {&side->buffers[i],
                         side->checks.tolerance,
                         with_flags(actual),
                         with_flags(reference),
                         uses_atomics(actual.from) || uses_atomics(reference.from),
                         typical_input(side)};
    return pattern_explain(&mismatch, failure);
}

Status compare_outputs(size_t i, Output actual, Output reference, Error *error)
{
    const Side *side = actual.from->side;
    Status status = compare_values(&side->buffers[i], actual.values, actual.name, reference.values,
                                   reference.name, side->checks.tolerance, error);
    if (status == STATUS_CHECK && side->describes_code)
        mismatch_explain(i, actual, reference, error);
    return status;
}
