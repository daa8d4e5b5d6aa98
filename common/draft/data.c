/* A draft's [types], [values] and [buffers]. */
#include "draft/parts.h"

#include "base/phrase.h"

#include <inttypes.h>
#include <string.h>

/* A multiple of any usual group, so that a kernel with no bound may take it. */
static const char SAMPLE_SIZE[] = "1048576";

enum { COMMENT_COLUMN = 44 };

void draft_line(Draft *draft, const char *key, const char *value, const char *comment)
{
    int padding = COMMENT_COLUMN - (int)(strlen(key) + strlen(value) + strlen(" = "));
    text_printf(draft->out, "%s = %s", key, value);
    if (*comment)
        text_printf(draft->out, "%*s ; %s", padding > 0 ? padding : 0, "", comment);
    text_add(draft->out, "\n");
    draft->open_lines += strchr(value, '?') != NULL;
}

static const Usage *first_side(const Slot *slot)
{
    return slot->sides[API_CUDA] ? slot->sides[API_CUDA] : slot->sides[API_OPENCL];
}

static bool is_one_sided(const Draft *draft, const Slot *slot)
{
    return draft->pairing.kernels[API_CUDA] && draft->pairing.kernels[API_OPENCL] &&
           (!slot->sides[API_CUDA] || !slot->sides[API_OPENCL]);
}

static bool is_unknown(const Slot *slot)
{
    return slot->type.scalar == SCALAR_UNKNOWN;
}

static const char *slot_type_name(const Draft *draft, const Slot *slot)
{
    const char *name = first_side(slot)->declared.spelling;
    if (slot->has_unlike_types || (is_unknown(slot) && !*name))
        return "?";
    return is_unknown(slot) ? name : arena_string(draft->arena, type_name(slot->type).text);
}

/* The comment, with what the reader should know of the pairing. */
static const char *with_doubts(const Draft *draft, const Slot *slot, const char *comment)
{
    const Usage *port = slot->sides[API_OPENCL];
    Strings parts = {0};
    if (*comment)
        strings_add(&parts, draft->arena, comment);
    if (is_one_sided(draft, slot))
        strings_printf(&parts, draft->arena, "seen only in %s",
                       API_TITLES[port ? API_OPENCL : API_CUDA]);
    else if (slot->is_guess)
        strings_printf(&parts, draft->arena, "OpenCL's '%s', by its type", port->declared.name);
    if (slot->has_unlike_types)
        strings_printf(&parts, draft->arena, "CUDA has %.64s and OpenCL %.64s",
                       first_side(slot)->declared.spelling, port->declared.spelling);
    return strings_join(&parts, "; ", draft->arena);
}

static void write_types(Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    Strings names = {0};
    for (const Slot *slot = pairing->slots; slot < pairing->slots + pairing->slot_count; slot++) {
        const char *name = slot_type_name(draft, slot);
        if (!is_unknown(slot) || !is_identifier(name) || strings_contain(&names, name))
            continue;
        text_add(draft->out, names.count ? "" : "\n[types]\n");
        strings_add(&names, draft->arena, name);
        draft_line(draft, name, "?",
                   first_side(slot)->is_struct
                       ? "its fields, as in: float x, int id[4]"
                       : "a type or fields; the file does not define it, so flags may have to");
    }
}

static bool is_per_item(const Draft *draft, const Slot *slot)
{
    for (Api api = 0; api < API_COUNT; api++)
        if (slot->sides[api] && slot->sides[api]->other_use.count)
            return false;
    return draft->items && !slot->is_symbol;
}

/* Then no size and no integer can lead a kernel outside its buffers. */
static bool all_are_per_item(const Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    for (const Slot *slot = pairing->slots; slot < pairing->slots + pairing->slot_count; slot++)
        if (slot->is_buffer && !is_per_item(draft, slot))
            return false;
    return draft->items != NULL;
}

/* The host's launch fixes the count, unless its grid follows the bound or is left to the reader. */
static void write_item_count(Draft *draft, const char *type)
{
    const Pairing *pairing = &draft->pairing;
    const Slot *bound = draft->bound;
    const char *grid = host_part(pairing, PART_GRID, draft->arena);
    const char *block = host_part(pairing, PART_BLOCK, draft->arena);
    const char *number = bound ? host_value(pairing, bound, draft->arena) : NULL;
    const char *comment = "from the host code";
    bool in_block = bound && host_part_uses(pairing, PART_BLOCK, bound);
    bool in_grid = bound && host_part_uses(pairing, PART_GRID, bound);
    if (!number && grid && block && !in_block && !in_grid && !starts_with(grid, "dim3") &&
        !starts_with(block, "dim3")) {
        number = arena_printf(draft->arena, "(%s) * (%s)", grid, block);
        comment = "the items of the host's launch";
    } else if (!number || same_string(number, "0")) {
        bool is_free = all_are_per_item(draft) && !in_block && (in_grid || !grid) &&
                       (!bound || scalar_size(bound->type.scalar) >= sizeof(int));
        number = is_free ? SAMPLE_SIZE : "?";
        comment = is_free ? "a sample size" : "how many items work";
    }
    draft_line(draft, draft->items, arena_printf(draft->arena, "%s %s", type, number),
               bound ? with_doubts(draft, bound, comment) : comment);
}

/* Twins must agree on any real, but an integer may be a size, a stride or a count of rounds. What
 * only one side takes stands for a constant of the other's. */
static void write_value(Draft *draft, const Slot *slot)
{
    const char *number = is_unknown(slot) ? NULL : host_value(&draft->pairing, slot, draft->arena);
    const char *comment = "from the host code";
    if (!number) {
        bool is_free = scalar_is_real(slot->type.scalar) && !is_one_sided(draft, slot);
        number = is_free ? "1.5" : "?";
        comment = is_free ? "sample data" : is_unknown(slot) ? "as in: (1, 2.5)" : "";
    }
    draft_line(draft, slot->name,
               arena_printf(draft->arena, "%s %s", slot_type_name(draft, slot), number),
               with_doubts(draft, slot, comment));
}

/* An `out` buffer must be written in full, and any other output may as well be `inout`. */
static const char *role_of(const Draft *draft, const Slot *slot)
{
    bool is_written = false, is_replaced = is_per_item(draft, slot) && draft->takes_any_launch;
    for (Api api = 0; api < API_COUNT; api++) {
        const Usage *side = slot->sides[api];
        if (!side)
            continue;
        is_written |= side->is_written;
        is_replaced &= !side->is_read && !draft->pairing.kernels[api]->indexing.branches;
    }
    if (!is_written)
        return "in";
    if (is_one_sided(draft, slot))
        return "scratch";
    return is_replaced && !is_unknown(slot) && slot->type.lanes == 1 ? "out" : "inout";
}

/* Reals stay clear of zero and of cancelling. */
static const char *fill_of(const Draft *draft, const Slot *slot)
{
    if (is_unknown(slot) || is_one_sided(draft, slot))
        return "?";
    if (scalar_is_real(slot->type.scalar))
        return "random(1, 2)";
    if (same_string(first_side(slot)->declared.spelling, "bool"))
        return "random(0, 2)";
    return all_are_per_item(draft) ? "random(1, 16)" : "?";
}

static const char *length_of(const Draft *draft, const Slot *slot, const char **comment)
{
    const Usage *parameter = first_side(slot);
    *comment = "";

    if (slot->is_symbol && parameter->declared.length)
        return arena_printf(draft->arena, "%" PRIu64, parameter->declared.length);
    if (is_per_item(draft, slot))
        return draft->items;
    Span use = parameter->other_use;
    if (!use.count && slot->sides[API_OPENCL])
        use = slot->sides[API_OPENCL]->other_use;
    if (use.count)
        *comment = arena_printf(draft->arena, "used as %s",
                                phrase_excerpt(span_text(use, draft->arena)).text);
    else if (!slot->is_symbol)
        *comment = "one for each item";
    return "?";
}

static void write_buffer(Draft *draft, const Slot *slot)
{
    const char *comment, *length = length_of(draft, slot, &comment), *role = role_of(draft, slot);
    const char *fill = same_string(role, "out") ? "" : fill_of(draft, slot);
    draft_line(draft, slot->name,
               arena_printf(draft->arena, "%s %s[%s]%s%s", role, slot_type_name(draft, slot),
                            length, *fill ? " " : "", fill),
               with_doubts(draft, slot, comment));
}

void draft_data(Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    const Slot *end = pairing->slots + pairing->slot_count;
    write_types(draft);
    text_add(draft->out, "\n[values]\n");
    if (draft->items)
        write_item_count(draft, draft->bound ? slot_type_name(draft, draft->bound) : "int");
    for (const Slot *slot = pairing->slots; slot < end; slot++)
        if (!slot->is_buffer && slot != draft->bound)
            write_value(draft, slot);
    text_add(draft->out, "\n[buffers]\n; ROLE TYPE[LENGTH] FILL, where a fill is as in zero, "
                         "random(0, n) or file(data.npy)\n");
    for (const Slot *slot = pairing->slots; slot < end; slot++)
        if (slot->is_buffer)
            write_buffer(draft, slot);
}
