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

/* The case may have more fields, in the kernel's padding, and may name any of them differently. */
static Status check_fields(Type given, Type taken, Arena *arena, Error *error)
{
    const Byte *bytes = bytes_of(given, arena);
    for (const Field *field = taken.fields; field < taken.fields + taken.field_count; field++) {
        for (size_t i = 0; i < given.field_count; i++)
            if (same_string(given.fields[i].name, field->name) &&
                given.fields[i].offsets[0] != field->offsets[0])
                return FAIL(error, STATUS_USAGE,
                            "the field %s is at offset %zu in the kernel, and at %zu in the case",
                            field->name, field->offsets[0], given.fields[i].offsets[0]);
        for (size_t lane = 0; lane < field->type.lanes; lane++)
            TRY(check_value(*field, field->offsets[lane], bytes + field->offsets[lane], error));
    }
    return STATUS_OK;
}

/* Where the kernel takes numbers or vectors, any of which may lie in an output's padding. */
static Status check_padding(const BufferSpec *buffer, const Parameter *taken, Arena *arena,
                            Notes *notes, Error *error)
{
    if (!buffer || !buffer_is_output(buffer) || !has_padding(buffer->type))
        return STATUS_OK;
    if (taken->size != type_size(buffer->type)) {
        notes_add(notes, arena, NOTE_WARNING, "padding-not-compared",
                  "Warning: the kernel takes %s as %s, and anything that it writes in the padding "
                  "of %s is not compared.",
                  buffer->name, type_name(taken->type).text, type_name(buffer->type).text);
        return STATUS_OK;
    }
    const Byte *bytes = bytes_of(buffer->type, arena);
    for (size_t at = 0; at < taken->type.lanes * scalar_size(taken->type.scalar); at++)
        if (!bytes[at].field.name)
            return FAIL(error, STATUS_USAGE,
                        "the kernel takes %s, which has a value at offset %zu, where the case has "
                        "padding",
                        type_name(taken->type).text, at);
    return STATUS_OK;
}

/* The struct that the source shows, if that has the size that the API's own compiler gave. */
static const Type *struct_taken(const Declaration *kernel, const KernelCall *call, size_t index)
{
    if (!kernel || kernel->signature.count != call->argument_count)
        return NULL;
    const Type *type = &kernel->signature.items[index].type;
    return type->field_count && type->size == type_size(call->arguments[index].type) ? type : NULL;
}

Status check_layouts(const Side *side, const Step *step, const Inspection *found, Arena *arena,
                     Notes *notes, Error *error)
{
    const KernelCall *call = &step->call;
    Parsed parsed = {0};
    for (size_t i = 0; i < call->argument_count; i++) {
        const Argument *argument = &call->arguments[i];
        if (argument->kind > ARGUMENT_VALUE || type_is_plain(argument->type))
            continue;
        const BufferSpec *buffer =
            argument->kind == ARGUMENT_BUFFER ? &side->buffers[argument->buffer] : NULL;
        Parameter taken = found->call ? found->parameters[i] : (Parameter){0};
        Status status = STATUS_OK;
        if (taken.type.scalar != SCALAR_UNKNOWN) {
            status = check_padding(buffer, &taken, arena, notes, error);
        } else {
            if (!parsed.file_count)
                source_parse(step->source, call->launch.api, arena, &parsed, error);
            const Type *type = struct_taken(parsed_kernel(&parsed, call->kernel), call, i);
            bool may_hide = buffer && buffer_is_output(buffer) && has_padding(buffer->type);
            if (type)
                status = check_fields(argument->type, *type, arena, error);
            else
                notes_add(notes, arena, may_hide ? NOTE_WARNING : NOTE_REMARK, "fields-not-checked",
                          "%she fields of %s were not checked against those of %s, whose source "
                          "does not show them.",
                          may_hide ? "Warning: t" : "T", argument->name, call->kernel);
        }
        TRY(error_within(status, error, "the type of %s, %s, is not the kernel's: ", argument->name,
                         type_name(argument->type).text));
    }
    return STATUS_OK;
}
