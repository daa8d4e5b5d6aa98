#include "verify/verify.h"

#include "source/parse.h"
#include "verify/compare.h"
#include "verify/pattern.h"

#include <ctype.h>
#include <stdlib.h>

enum { SAMPLED = 1024, WORD_BITS = 32 };

/* The first elements of a buffer's fill, as fields. The list is empty if they cannot be made. */
static Fields sample_input(const BufferSpec *buffer, size_t field)
{
    size_t lanes = type_field(buffer->type, field).type.lanes,
           wanted = (SAMPLED + lanes - 1) / lanes;
    Fields fields = {0};
    BufferSpec *start = arena_copy(&fields.arena, buffer, sizeof *start);
    start->count = buffer->count < wanted ? buffer->count : wanted;
    Data data;
    Error unread;
    if (fields_create(&fields, NULL, buffer_bytes(start), &data, &unread) == STATUS_OK &&
        data_fill(&data, NULL, start, &unread) == STATUS_OK)
        fields_add(&fields, start, data);
    return fields;
}

static double typical_input(const Side *side)
{
    double largest = 0;
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        for (size_t i = 0; i < type_field_count(buffer->type); i++) {
            Fields sample = sample_input(buffer, i);
            if (sample.count && scalar_is_real(sample.items[i].values.scalar))
                largest = fmax(largest, typical_size(&sample.items[i]));
            fields_release(&sample);
        }
    return largest;
}

static double largest_input(const BufferSpec *buffer)
{
    Fields sample = sample_input(buffer, 0);
    Tally values = {0};
    if (sample.count)
        field_tally((Pass){.rule = RULE_NONZERO}, sample.items, NULL, (Tolerance){0}, &values,
                    &(Error){""});
    fields_release(&sample);
    return values.largest;
}

/* The kernel's parameters that are given a number of WORD_BITS or more. */
static Strings large_parameters(const Side *side, const KernelCall *call, const Declaration *kernel,
                                Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; kernel && i < kernel->signature.count && i < call->argument_count; i++) {
        const Argument *argument = &call->arguments[i];
        double largest = 0;
        if (argument->kind == ARGUMENT_BUFFER)
            largest = largest_input(&side->buffers[argument->buffer]);
        if (argument->kind == ARGUMENT_VALUE)
            largest = (double)scalar_read(argument->type.scalar, argument->bytes, 0);
        if (largest >= WORD_BITS)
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

static Compared compared_of(Outputs outputs, const BufferField *field)
{
    const char *flags = outputs.from ? prepared_facts(outputs.from, 0)->flags : NULL;
    return (Compared){field, field->file ? field->file : outputs.name,
                      outputs.from && !flags ? "" : flags};
}

static bool explain_field(Outputs actual, const BufferField *own, Outputs reference,
                          const BufferField *other, Error *failure)
{
    const Side *side = actual.from->side;
    Mismatch mismatch = {field_tolerance(own, side->checks.tolerance), compared_of(actual, own),
                         compared_of(reference, other), .typical_input = typical_input(side)};
    read_code(actual.from, &mismatch);
    read_code(reference.from, &mismatch);
    return pattern_explain(&mismatch, failure);
}

bool mismatch_explain(Outputs actual, Outputs reference, Error *failure)
{
    Tolerance tolerance = actual.from->side->checks.tolerance;
    if (tolerance.any_order)
        return false;
    Fields met[2];
    Error error;
    Tally gaps = {0};
    bool explained = false;
    Status status = fields_meet(actual.fields, reference.fields, met, &error);
    for (size_t i = 0; i < met->count && status == STATUS_OK && !gaps.count; i++) {
        const BufferField *own = &met[0].items[i], *other = &met[1].items[i];
        if (field_has_values(other))
            status = field_tally((Pass){.rule = RULE_GAP}, own, other, tolerance, &gaps, &error);
        if (status == STATUS_OK && gaps.count)
            explained = explain_field(actual, own, reference, other, failure);
    }
    fields_release(&met[0]);
    fields_release(&met[1]);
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
