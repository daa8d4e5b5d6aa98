#include "verify/verify.h"

#include "source/parse.h"
#include "verify/compare.h"
#include "verify/pattern.h"

#include <ctype.h>
#include <stdlib.h>

enum { SAMPLED = 1024, WORD_BITS = 32 };

/* The first values that a field of an input is filled with. Gives how many. */
static size_t sample_input(const BufferSpec *buffer, size_t index, double values[SAMPLED])
{
    BufferField field = {buffer, index, .values = column_of(buffer->type, index, NULL)};
    size_t count = field_length(&field) < SAMPLED ? field_length(&field) : SAMPLED;
    double stored[SAMPLED];
    Error unread;
    if (field_make_some(&field, &buffer->fill, 0, count, stored, &unread))
        return 0;
    scalars_convert(field.values.scalar, stored, SCALAR_DOUBLE, values, count);
    return count;
}

static double typical_input(const Side *side)
{
    double values[SAMPLED], largest = 0;
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        for (size_t i = 0; i < type_field_count(buffer->type); i++)
            if (scalar_is_real(type_field(buffer->type, i).type.scalar))
                largest = fmax(
                    largest, typical_size(SCALAR_DOUBLE, values, sample_input(buffer, i, values)));
    return largest;
}

/* The kernel's parameters that are given a number of WORD_BITS or more. */
static Strings large_parameters(const Side *side, const KernelCall *call, const Declaration *kernel,
                                Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; kernel && i < kernel->signature.count && i < call->argument_count; i++) {
        const Argument *argument = &call->arguments[i];
        double values[SAMPLED];
        size_t count = 0, at = 0;
        if (argument->kind == ARGUMENT_BUFFER)
            count = sample_input(&side->buffers[argument->buffer], 0, values);
        if (argument->kind == ARGUMENT_VALUE)
            values[count++] = (double)scalar_read(argument->type.scalar, argument->bytes, 0);
        while (at < count && values[at] < WORD_BITS)
            at++;
        if (at < count)
            strings_add(&names, arena, kernel->signature.items[i].name);
    }
    return names;
}

/* `rest` starts with a shift's count. One that is masked or a small literal cannot be too wide. */
static void read_shift(Span rest, const Strings *large, Mismatch *mismatch)
{
    bool varies = false, is_wide = false;
    for (size_t i = 0, depth = 0; i < rest.count; i++) {
        const char *token = rest.items[i];
        if (!depth && token_among(token, ") ] } ; , ? : < > <= >= == != & | ^ && ||"))
            break;
        if (token_among(token, "& % min clamp"))
            return;
        depth += token_among(token, "( [");
        depth -= token_among(token, ") ]");
        varies |= isalpha((unsigned char)*token) || *token == '_';
        is_wide |= strings_contain(large, token) || strtoul(token, NULL, 0) >= WORD_BITS;
    }
    mismatch->shifts_vary |= varies || is_wide;
    mismatch->shifts_wide |= varies && is_wide; /* a plain 32 is mostly for a long */
}

static void read_body(Span body, const Strings *large, Mismatch *mismatch)
{
    for (size_t i = 0; i < body.count; i++) {
        const char *token = body.items[i], *next = span_at(body, i + 1);
        mismatch->uses_atomics |=
            (starts_with(token, "atomic") || starts_with(token, "atom_")) && *next == '(';
        size_t sign = token_among(token, "<<= >>=")                  ? 1
                      : token_among(token, "< >") && *next == *token ? 2
                                                                     : 0;
        if (sign)
            read_shift(span_part(body, i + sign, body.count), large, mismatch);
    }
}

/* Sets what the code of the side's kernels, and of all that they call, shows. */
static void read_code(const PreparedSide *prepared, Mismatch *mismatch)
{
    Arena arena = {0};
    StepList kernels = prepared ? side_kernels(prepared->side, true, &arena) : (StepList){0};
    for (size_t i = 0; i < kernels.count; i++) {
        const Step *step = kernels.items[i];
        const char *name = step->call.kernel;
        Parsed parsed;
        Error unread;
        if (source_parse(step->source, step->call.launch.api, &arena, &parsed, &unread))
            continue;
        Strings large =
            large_parameters(prepared->side, &step->call, parsed_kernel(&parsed, name), &arena);
        const bool *reached = parsed_reach(&parsed, &(Strings){&name, 1}, &arena);
        for (size_t j = 0; j < parsed.declaration_count; j++)
            if (reached[j])
                read_body(parsed.declarations[j].text, &large, mismatch);
    }
    arena_release(&arena);
}

static Status pack(Outputs outputs, BufferField field, Scalar scalar, Fields *copies,
                   Compared *compared, Error *error)
{
    TRY(field_pack(copies, &field, scalar, NULL, error));
    *compared = (Compared){field.values.bytes, .name = field.file ? field.file : outputs.name};
    if (outputs.from)
        compared->flags =
            prepared_facts(outputs.from, 0)->flags ? prepared_facts(outputs.from, 0)->flags : "";
    return STATUS_OK;
}

bool mismatch_explain(Outputs actual, Outputs reference, Error *failure)
{
    const Side *side = actual.from->side;
    const BufferField *own = actual.fields->items, *other = reference.fields->items;
    const BufferField *end = own + actual.fields->count;
    Tolerance tolerance = {0};
    for (; own < end; own++, other++) {
        tolerance = field_tolerance(own, side->checks.tolerance);
        if (other->values.bytes &&
            columns_compare(own->values, other->values, field_length(own), tolerance, NULL, NULL)
                .count)
            break;
    }
    if (own == end || tolerance.any_order)
        return false;
    Scalar scalar = scalar_common(own->values.scalar, other->values.scalar);
    BufferSpec plain = {own->name, .type = type_of(scalar, (unsigned)own->values.lanes),
                        .count = own->buffer->count};
    Mismatch mismatch = {&plain, tolerance, .typical_input = typical_input(side)};
    read_code(actual.from, &mismatch);
    read_code(reference.from, &mismatch);
    Fields copies = {0};
    Error no_room;
    bool explained =
        pack(actual, *own, scalar, &copies, &mismatch.actual, &no_room) == STATUS_OK &&
        pack(reference, *other, scalar, &copies, &mismatch.reference, &no_room) == STATUS_OK &&
        pattern_explain(&mismatch, failure);
    fields_release(&copies);
    return explained;
}

Status compare_outputs(Outputs actual, Outputs reference, Error *error)
{
    const Side *side = actual.from->side;
    Status status = compare_fields(actual.fields, actual.name, reference.fields, reference.name,
                                   side->checks.tolerance, error);
    if (status == STATUS_CHECK && side->describes_code)
        mismatch_explain(actual, reference, error);
    return status;
}
