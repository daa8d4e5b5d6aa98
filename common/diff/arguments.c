/* Pairs the arguments that two launches take by value. */
#include "diff/pairing.h"

/* A struct or a lambda whose fields nothing tells. */
static bool is_opaque(const LaunchPair *pair, size_t side, const Operand *operand)
{
    const RecordedCall *call = pair->launches[side]->launch.call;
    const RecordedArgument *own = &call->arguments[operand->index];
    return !type_is_known(operand_parameter(operand, pair->launches[side]).type) &&
           (own->size > sizeof(double) || pointer_inside(call, operand->index, 0).allocation);
}

/* Two programs' addresses mean nothing to each other. */
static bool structs_differ(const LaunchPair *pair, const ValuePair *value)
{
    for (uint64_t at = 0; at < value->sizes[0]; at += sizeof(uint64_t)) {
        bool is_address = true;
        for (size_t side = 0; side < 2; side++)
            is_address &=
                pointer_inside(pair->launches[side]->launch.call, value->operands[side]->index, at)
                    .allocation != NULL;
        if (!is_address && memcmp(value->bytes[0] + at, value->bytes[1] + at,
                                  least(sizeof(uint64_t), value->sizes[0] - at)) != 0)
            return true;
    }
    return false;
}

static ValuePair value_pair(const LaunchPair *pair, const Operand *first, const Operand *second)
{
    ValuePair value = {.operands = {first, second}, .gap = 1};
    Type told[2] = {0};
    for (size_t side = 0; side < 2; side++)
        if (value.operands[side]) {
            const RecordedArgument *argument =
                &pair->launches[side]->launch.call->arguments[value.operands[side]->index];
            value.bytes[side] = argument->bytes;
            value.sizes[side] = argument->size;
            told[side] = operand_parameter(value.operands[side], pair->launches[side]).type;
        }
    for (size_t side = 0; side < 2; side++) {
        Type type = told[type_is_known(told[side]) ? side : !side];
        bool fits = type_is_known(type) && type_size(type) == value.sizes[side];
        value.types[side] = fits ? type : type_of(SCALAR_UNKNOWN, 1);
    }
    if (!first || !second)
        return value;
    if (is_opaque(pair, 0, first) && is_opaque(pair, 1, second) &&
        value.sizes[0] == value.sizes[1]) {
        value.gap = structs_differ(pair, &value);
        return value;
    }
    Difference apart = {.arrays = arrays_of(value.bytes, value.sizes, value.types)};
    bool same_size = value.sizes[0] == value.sizes[1];
    bool same_type = types_equal(apart.arrays.types[0], apart.arrays.types[1]);
    if (same_size && same_type && !memcmp(value.bytes[0], value.bytes[1], value.sizes[0])) {
        value.gap = 0;
    } else if (same_size || !same_type) {
        (void)difference_measure(&apart, (Region[2]){0}, 0);
        value.gap = apart.gap.largest;
    } else if (value.types[0].scalar && value.types[1].scalar) { /* such as int and long */
        value.gap = scalar_read(value.types[0].scalar, value.bytes[0], 0) !=
                    scalar_read(value.types[1].scalar, value.bytes[1], 0);
    }
    value.scalar = arrays_scalar(&apart.arrays);
    return value;
}

static bool is_value(const LaunchPair *pair, size_t side, size_t index)
{
    const RecordedCall *call = pair->launches[side]->launch.call;
    return pair->kernels->kernels[side]->operands[index].kind == OPERAND_VALUE &&
           index < call->argument_count && call->arguments[index].kind == PASSED_VALUE;
}

static double value_score(const LaunchPair *pair, const ValuePair *value)
{
    static const double NEAR = 1e-3, PER_PLACE = 1e-3;
    const Operand *a = value->operands[0], *b = value->operands[1];
    bool same_type =
        value->sizes[0] == value->sizes[1] && !types_clash(value->types[0], value->types[1]) &&
        (value->sizes[0] > sizeof(double) || is_opaque(pair, 0, a) == is_opaque(pair, 1, b));
    bool equal = value->gap < NEAR && !types_clash(value->types[0], value->types[1]);
    double score = 4 * operands_share_name(a, b) + 2 * equal + same_type;
    /* Equal values tie, and so pair in their order, wherever each kernel has them. */
    return score - PER_PLACE * (equal ? value->gap : fabs((double)a->index - (double)b->index));
}

/* Whether no value that only one side takes could be the counterpart in place of one of these. */
static bool has_no_rival(const ValuePairs *values, const ValuePair *own)
{
    for (const ValuePair *at = values->items; at < values->items + values->count; at++) {
        size_t side = !at->operands[0];
        if (!at->operands[!side] && at->sizes[side] == own->sizes[side] &&
            !types_clash(at->types[side], own->types[side]))
            return false;
    }
    return true;
}

ValuePairs pair_values(const LaunchPair *pair, Arena *arena)
{
    Kernel *const *kernels = pair->kernels->kernels;
    const size_t counts[2] = {kernels[0]->argument_count,
                              kernels[1] ? kernels[1]->argument_count : 0};
    Matches matches = {0};
    for (size_t i = 0; i < counts[0]; i++)
        for (size_t j = 0; j < counts[1] && is_value(pair, 0, i); j++)
            if (is_value(pair, 1, j)) {
                ValuePair value =
                    value_pair(pair, &kernels[0]->operands[i], &kernels[1]->operands[j]);
                matches_add(&matches, i, j, value_score(pair, &value), arena);
            }
    matches_choose(&matches, arena);
    ValuePairs values = {0};
    for (size_t side = 0; side < 2 && kernels[side]; side++)
        for (size_t i = 0; i < counts[side]; i++) {
            const Operand *operands[2] = {0};
            operands[side] = &kernels[side]->operands[i];
            for (size_t j = 0; j < matches.count; j++)
                if (kernels[!side] && matches.items[j].items[side] == i)
                    operands[!side] = &kernels[!side]->operands[matches.items[j].items[!side]];
            if (is_value(pair, side, i) && !(side && operands[0]))
                *ARENA_PUSH(arena, values.items, values.count) =
                    value_pair(pair, operands[0], operands[1]);
        }
    for (ValuePair *own = values.items; own < values.items + values.count; own++)
        own->is_certain =
            own->operands[0] && own->operands[1] &&
            (operands_share_name(own->operands[0], own->operands[1]) || has_no_rival(&values, own));
    return values;
}

const char *value_text(const ValuePair *value, size_t side, Arena *arena)
{
    enum { MOST_BYTES = 16 };
    Type type = value->types[side];
    Text text = {0};
    if (type.scalar == SCALAR_UNKNOWN) {
        text_add(&text, "bytes");
        for (size_t i = 0; i < value->sizes[side] && i < MOST_BYTES; i++)
            text_printf(&text, " %02x", (unsigned char)value->bytes[side][i]);
        text_add(&text, value->sizes[side] > MOST_BYTES ? " ..." : "");
        return text_finish(&text, arena);
    }
    text_add(&text, type.lanes > 1 ? "(" : "");
    for (size_t i = 0; i < type.lanes; i++) {
        long double lane = scalar_read(type.scalar, value->bytes[side], i);
        text_printf(&text, "%s%s", i ? ", " : "", scalar_format(type.scalar, lane).text);
    }
    text_add(&text, type.lanes > 1 ? ")" : "");
    return text_finish(&text, arena);
}
