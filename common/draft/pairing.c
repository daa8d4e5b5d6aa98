#include "draft/pairing.h"

#include "base/phrase.h"

#include <ctype.h>
#include <string.h>

/* From the surest evidence to the weakest. Each is tried on every parameter before the next. */
typedef enum {
    BY_NAME,
    BY_STEM,
    BY_TYPE_AND_USE,
    BY_USE,
    BY_TYPE,
    BY_FAMILY,
    EVIDENCE_COUNT
} Evidence;

/* d_Input and input have one stem. */
static Label stem_of(const char *name)
{
    if (*name && name[1] == '_' && name[2])
        name += 2;
    Label stem = {""};
    for (size_t length = 0; *name && length + 1 < sizeof stem.text; name++)
        if (*name != '_')
            stem.text[length++] = (char)tolower((unsigned char)*name);
    return stem;
}

static bool is_match(const Parameter *a, const Parameter *b, Evidence evidence)
{
    if (a->kind != b->kind)
        return false;
    if (evidence == BY_NAME)
        return *a->name && same_string(a->name, b->name);
    if (evidence == BY_STEM)
        return *a->name && same_string(stem_of(a->name).text, stem_of(b->name).text);
    if (a->is_struct != b->is_struct)
        return false;
    bool same_use = a->is_written == b->is_written;
    bool same_type = a->type.scalar == b->type.scalar && a->type.lanes == b->type.lanes;
    bool either_unknown = a->type.scalar == SCALAR_UNKNOWN || b->type.scalar == SCALAR_UNKNOWN;
    if (evidence == BY_TYPE_AND_USE)
        return same_type && same_use;
    if (evidence == BY_USE)
        return either_unknown && same_use;
    if (evidence == BY_TYPE)
        return same_type;
    return either_unknown || scalar_is_real(a->type.scalar) == scalar_is_real(b->type.scalar);
}

const Slot *pairing_slot(const Pairing *pairing, Api api, const Parameter *parameter)
{
    for (size_t i = 0; i < pairing->slot_count; i++)
        if (pairing->slots[i].sides[api] == parameter)
            return &pairing->slots[i];
    return NULL;
}

static bool name_is_taken(const Pairing *pairing, const char *name)
{
    for (size_t i = 0; i < pairing->slot_count; i++)
        if (same_string(pairing->slots[i].name, name))
            return true;
    return token_among(name, "INFINITY NAN");
}

const char *pairing_free_name(const Pairing *pairing, const char *wish, Arena *arena)
{
    Label name = label_printf("%.64s", wish);
    for (int number = 2; name_is_taken(pairing, name.text); number++)
        name = label_printf("%.64s_%d", wish, number);
    return arena_string(arena, name.text);
}

static void add_slot(Pairing *pairing, Api api, const Parameter *parameter, bool is_symbol,
                     Arena *arena)
{
    const char *wish = *parameter->name ? parameter->name : "unnamed";
    Slot slot = {.name = pairing_free_name(pairing, wish, arena),
                 .is_buffer = parameter->kind != PARAMETER_VALUE,
                 .is_symbol = is_symbol};
    slot.sides[api] = parameter;
    *ARENA_PUSH(arena, pairing->slots, pairing->slot_count) = slot;
}

static void pair_by(Pairing *pairing, const Parameter *port, Evidence evidence)
{
    if (pairing_slot(pairing, API_OPENCL, port))
        return;
    for (size_t i = 0; i < pairing->slot_count; i++) {
        Slot *slot = &pairing->slots[i];
        if (!slot->sides[API_OPENCL] && is_match(slot->sides[API_CUDA], port, evidence)) {
            slot->sides[API_OPENCL] = port;
            slot->is_guess = evidence > BY_STEM;
            return;
        }
    }
}

const TemplateParameter *signature_template(const Signature *signature, const char *name)
{
    for (size_t i = 0; i < signature->template_count; i++)
        if (same_string(signature->templates[i].name, name))
            return &signature->templates[i];
    return NULL;
}

const OpenType *pairing_open_type(const Pairing *pairing, Api api, const char *name)
{
    for (size_t i = 0; i < pairing->open_type_count; i++)
        if (pairing->open_types[i].api == api && same_string(pairing->open_types[i].name, name))
            return &pairing->open_types[i];
    return NULL;
}

ElementType pairing_type(const Pairing *pairing, Api api, const Parameter *parameter)
{
    const OpenType *open = pairing_open_type(pairing, api, parameter->type_name);
    return open ? open->type : parameter->type;
}

/* A type that the file never defines is a macro if it is in capitals, and else from a header. */
static bool is_open(const Pairing *pairing, Api api, const Parameter *parameter)
{
    const char *name = parameter->type_name;
    if (pairing_type(pairing, api, parameter).scalar != SCALAR_UNKNOWN || parameter->is_struct)
        return false;
    return signature_template(pairing->signatures[api], name) ||
           (is_identifier(name) && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"));
}

/* An open type takes its twin's, or else a template's default, or else in the end float. */
static void close_type(Pairing *pairing, const Slot *slot, Api api, bool may_guess, Arena *arena)
{
    Api other = other_api(api);
    const Parameter *parameter = slot->sides[api], *twin = slot->sides[other];
    if (!parameter || !is_open(pairing, api, parameter))
        return;
    ElementType type = twin ? pairing_type(pairing, other, twin) : parameter->type;
    const TemplateParameter *own =
        signature_template(pairing->signatures[api], parameter->type_name);
    Error ignored;
    if (type.scalar == SCALAR_UNKNOWN && may_guess &&
        (!own || !own->fallback || element_parse(own->fallback, &type, &ignored) != STATUS_OK))
        type = (ElementType){SCALAR_FLOAT, 1};
    if (type.scalar != SCALAR_UNKNOWN)
        *ARENA_PUSH(arena, pairing->open_types, pairing->open_type_count) =
            (OpenType){api, parameter->type_name, type};
}

static void settle_types(Pairing *pairing, Arena *arena)
{
    for (int may_guess = 0; may_guess <= 1; may_guess++)
        for (size_t i = 0; i < pairing->slot_count; i++)
            for (Api api = 0; api < API_COUNT; api++)
                close_type(pairing, &pairing->slots[i], api, may_guess, arena);
    for (size_t i = 0; i < pairing->slot_count; i++) {
        Slot *slot = &pairing->slots[i];
        for (Api api = 0; api < API_COUNT && slot->type.scalar == SCALAR_UNKNOWN; api++)
            if (slot->sides[api])
                slot->type = pairing_type(pairing, api, slot->sides[api]);
    }
}

Pairing pairing_make(const Signature *const signatures[API_COUNT], Arena *arena)
{
    static const Signature ABSENT;
    const Signature *cuda = signatures[API_CUDA] ? signatures[API_CUDA] : &ABSENT;
    const Signature *opencl = signatures[API_OPENCL] ? signatures[API_OPENCL] : &ABSENT;
    Pairing pairing = {.signatures = {signatures[API_CUDA], signatures[API_OPENCL]}};
    for (size_t i = 0; i < cuda->parameter_count; i++)
        add_slot(&pairing, API_CUDA, &cuda->parameters[i], false, arena);
    for (size_t i = 0; i < cuda->symbol_count; i++)
        add_slot(&pairing, API_CUDA, &cuda->symbols[i], true, arena);
    for (Evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++)
        for (size_t i = 0; i < opencl->parameter_count; i++)
            pair_by(&pairing, &opencl->parameters[i], evidence);
    for (size_t i = 0; i < opencl->parameter_count; i++) {
        const Parameter *port = &opencl->parameters[i];
        if (port->kind != PARAMETER_LOCAL && !pairing_slot(&pairing, API_OPENCL, port))
            add_slot(&pairing, API_OPENCL, port, false, arena);
    }
    settle_types(&pairing, arena);
    return pairing;
}
