/* A case's structs against the kernel's own, field by field. */
#include "verify/inspect.h"

#include "source/parse.h"

/* What a case's type has at one byte. */
typedef struct {
    Field field;  /* its name is NULL in padding */
    size_t start; /* of the value that the byte is in */
} Byte;

static Byte *bytes_of(Type type, Arena *arena)
{
    Byte *bytes = arena_allocate(arena, type_size(type), sizeof *bytes);
    for (size_t i = 0; i < type_field_count(type); i++) {
        Field field = type_field(type, i);
        for (size_t lane = 0; lane < field.type.lanes; lane++)
            for (size_t at = 0; at < scalar_size(field.type.scalar); at++)
                bytes[field_offset(field, lane) + at] = (Byte){field, field_offset(field, lane)};
    }
    return bytes;
}

static bool has_padding(Type type)
{
    size_t used = 0;
    for (size_t i = 0; i < type_field_count(type); i++)
        used += type_size(type_field(type, i).type);
    return used < type_size(type);
}

/* A union, a pointer or an array of chars may stand for anything. */
static bool is_raw(Field field)
{
    return field.type.scalar == SCALAR_UNKNOWN ||
           (scalar_size(field.type.scalar) == 1 && field.type.lanes > 1);
}

/* `own` is what the case has from that offset on. */
static Status check_value(Field taken, size_t offset, const Byte *own, Error *error)
{
    Label type = type_name(type_of(taken.type.scalar, 1));
    for (size_t i = 0; i < scalar_size(taken.type.scalar); i++) {
        Field given = own[i].field;
        if (!given.name)
            return FAIL(
                error, STATUS_USAGE,
                "the kernel has the field %s (%s, at offset %zu), where the case has padding",
                taken.name, type.text, offset);
        if (!is_raw(given) && !is_raw(taken) &&
            (own[i].start != offset || !scalars_stored_alike(given.type.scalar, taken.type.scalar)))
            return FAIL(
                error, STATUS_USAGE,
                "the kernel has the field %s (%s, at offset %zu), where the case has %s (%s)",
                taken.name, type.text, offset, *given.name ? given.name : "a lane",
                type_name(type_of(given.type.scalar, 1)).text);
    }
    return STATUS_OK;
}

/* Whether the kernel has four lanes from this byte on, where the case has three and their padding.
 */
static bool is_widened(Type taken, const Byte *own)
{
    return taken.lanes == 4 && own->field.type.lanes == 3 &&
           !own[3 * scalar_size(taken.scalar)].field.name;
}

/* The case may have more fields, in the kernel's padding, and may name any of them differently. */
static Status check_fields(Type given, Type taken, bool may_widen, Arena *arena, Error *error)
{
    const Byte *bytes = bytes_of(given, arena);
    for (const Field *field = taken.fields; field < taken.fields + taken.field_count; field++) {
        for (size_t i = 0; i < given.field_count; i++)
            if (field->type.lanes && same_string(given.fields[i].name, field->name) &&
                given.fields[i].offsets[0] != field->offsets[0])
                return FAIL(error, STATUS_USAGE,
                            "the field %s is at offset %zu in the kernel, and at %zu in the case",
                            field->name, field->offsets[0], given.fields[i].offsets[0]);
        bool has_spare =
            may_widen && field->type.lanes && is_widened(field->type, bytes + field->offsets[0]);
        for (size_t lane = 0; lane < field->type.lanes - has_spare; lane++)
            TRY(check_value(*field, field->offsets[lane], bytes + field->offsets[lane], error));
    }
    return STATUS_OK;
}

/* For an output with padding that the kernel takes as numbers or vectors. */
static Status check_padding(const Argument *buffer, const Parameter *taken, bool may_widen,
                            Arena *arena, Notes *notes, Error *error)
{
    if (taken->size != type_size(buffer->type)) {
        notes_add(notes, arena, NOTE_WARNING, "padding-not-compared",
                  "Warning: the kernel takes %s as %s, and anything that it writes in the padding "
                  "of %s is not compared.",
                  buffer->name, type_name(taken->type).text, type_name(buffer->type).text);
        return STATUS_OK;
    }
    const Byte *bytes = bytes_of(buffer->type, arena);
    size_t lanes = taken->type.lanes - (may_widen && is_widened(taken->type, bytes));
    for (size_t at = 0; at < lanes * scalar_size(taken->type.scalar); at++)
        if (!bytes[at].field.name)
            return FAIL(error, STATUS_USAGE,
                        "the kernel takes %s, which has a value at offset %zu, where the case has "
                        "padding",
                        type_name(taken->type).text, at);
    return STATUS_OK;
}

/* The type that the source gives to an argument, or to the variable of a symbol; or NULL. */
static const Type *type_in_source(const Parsed *parsed, const KernelCall *call, size_t index)
{
    const Declaration *kernel = parsed_kernel(parsed, call->kernel);
    if (index < call->argument_count)
        return kernel && kernel->signature.count == call->argument_count
                   ? &kernel->signature.items[index].type
                   : NULL;
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        const Declaration *at = &parsed->declarations[i];
        if (at->kind == DECLARES_VARIABLE && at->signature.count &&
            same_string(at->name, call->symbols[index - call->argument_count].name))
            return &at->signature.items->type;
    }
    return NULL;
}

Status check_layouts(const Side *side, const Step *step, const Inspection *found, Arena *arena,
                     Notes *notes, Error *error)
{
    const KernelCall *call = &step->call;
    Parsed parsed = {0};
    /* A port often has float4 where CUDA or C has three numbers. Its fourth lane is then no result.
     */
    bool may_widen =
        DIALECTS[call->launch.api].pads_three_lanes && (call->twin_source || side->reference);
    for (size_t i = 0; i < call->argument_count + call->symbol_count; i++) {
        bool is_symbol = i >= call->argument_count;
        const Argument *given =
            is_symbol ? &call->symbols[i - call->argument_count] : &call->arguments[i];
        if (given->kind > ARGUMENT_VALUE || type_is_plain(given->type))
            continue;
        bool may_hide = !is_symbol && given->kind == ARGUMENT_BUFFER && has_padding(given->type) &&
                        buffer_is_output(&side->buffers[given->buffer]);
        Parameter taken = found->call && !is_symbol ? found->parameters[i] : (Parameter){0};
        bool takes_numbers = taken.type.scalar != SCALAR_UNKNOWN;
        if (!takes_numbers && !parsed.file_count)
            source_parse(step->source, call->launch.api, arena, &parsed, error);
        const Type *type = type_in_source(&parsed, call, i);
        Status status = STATUS_OK;
        if (takes_numbers)
            status =
                may_hide ? check_padding(given, &taken, may_widen, arena, notes, error) : STATUS_OK;
        else if (type && type->field_count && type->size == type_size(given->type))
            status = check_fields(given->type, *type, may_widen, arena, error);
        else
            notes_add(
                notes, arena, may_hide ? NOTE_WARNING : NOTE_REMARK, "fields-not-checked",
                "%s fields of %s were not checked, since no struct of that size was found for "
                "it in the source of %s.",
                may_hide ? "Warning: the" : "The", given->name, call->kernel);
        TRY(error_within(status, error, "the type of %s, %s, is not the kernel's: ", given->name,
                         type_name(given->type).text));
    }
    return STATUS_OK;
}
