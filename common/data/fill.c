/* Fills data. Files, formulas and memory are the host's to read or work out: a device's sines and
 * logarithms would not give the same bits. */
#include "data/pass.h"

typedef struct {
    const Side *side;
    const BufferSpec *buffer;
} Input;

static Status make_input(const void *context, size_t offset, size_t size, void *bytes, Error *error)
{
    const Input *input = context;
    size_t scalar = scalar_size(input->buffer->type.scalar);
    return side_input(input->side, input->buffer, offset / scalar, size / scalar, bytes, error);
}

/* A fill that is not made field by field covers the padding too. */
static Type filled_type(const BufferSpec *buffer)
{
    return buffer->fill.kind == FILL_FIELDS ? buffer->type : type_of(buffer->type.scalar, 1);
}

static bool has_recipes(const BufferSpec *buffer)
{
    Type type = filled_type(buffer);
    bool has = true;
    for (size_t i = 0; i < type_field_count(type); i++)
        has &= fill_recipe(fill_of_field(&buffer->fill, i), type_field(type, i).type.scalar,
                           &(Recipe){0});
    return has;
}

Status data_fill(const Data *data, const Side *side, const BufferSpec *buffer, Error *error)
{
    if ((side && side->adjust_input) || !has_recipes(buffer) || !data_stays(data))
        return data_write(data, make_input, &(Input){side, buffer}, error);
    Type type = filled_type(buffer);
    if (!type_is_plain(type))
        TRY(data_set(data, 0, error));
    for (size_t i = 0; i < type_field_count(type); i++) {
        Column column = column_of(type, i, NULL);
        Pass pass = {RULE_FILL, .count = data->size / column.stride * column.lanes};
        fill_recipe(fill_of_field(&buffer->fill, i), column.scalar, &pass.recipe);
        TRY(pass_apply(pass, (Operands){.out = data, .columns = {column}}, &(Tally){0}, error));
    }
    return STATUS_OK;
}
