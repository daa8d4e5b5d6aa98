#include "draft/parts.h"

#include "base/phrase.h"

#include <ctype.h>
#include <string.h>

/* From the surest evidence to the weakest. Each is tried on every parameter before the next. */
typedef enum { BY_NAME, BY_STEM, BY_TYPE_AND_USE, EVIDENCE_COUNT } Evidence;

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

static bool is_match(const Usage *a, const Usage *b, Evidence evidence)
{
    if (a->declared.kind != b->declared.kind)
        return false;
    if (evidence == BY_NAME)
        return *a->declared.name && same_string(a->declared.name, b->declared.name);
    if (evidence == BY_STEM)
        return *a->declared.name &&
               same_string(stem_of(a->declared.name).text, stem_of(b->declared.name).text);
    bool same_type = a->declared.type.scalar == b->declared.type.scalar &&
                     a->declared.type.lanes == b->declared.type.lanes &&
                     (a->declared.type.scalar != SCALAR_UNKNOWN ||
                      same_string(a->declared.spelling, b->declared.spelling));
    return same_type && a->is_written == b->is_written;
}

const Slot *pairing_slot(const Pairing *pairing, Api api, const Usage *parameter)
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

static void add_slot(Pairing *pairing, Api api, const Usage *parameter, bool is_symbol,
                     Arena *arena)
{
    const char *wish = *parameter->declared.name ? parameter->declared.name : "unnamed";
    Slot slot = {.name = pairing_free_name(pairing, wish, arena),
                 .is_buffer = parameter->declared.kind != TAKES_VALUE,
                 .is_symbol = is_symbol};
    slot.sides[api] = parameter;
    *ARENA_PUSH(arena, pairing->slots, pairing->slot_count) = slot;
}

/* Only where each is the one that the other could be. */
static void pair_by(Pairing *pairing, const DraftKernel *opencl, const Usage *port,
                    Evidence evidence)
{
    Slot *found = NULL;
    size_t slots = 0, ports = 0;
    if (pairing_slot(pairing, API_OPENCL, port))
        return;
    for (size_t i = 0; i < pairing->slot_count; i++) {
        Slot *slot = &pairing->slots[i];
        if (!slot->sides[API_OPENCL] && is_match(slot->sides[API_CUDA], port, evidence) &&
            slots++ == 0)
            found = slot;
    }
    for (size_t i = 0; found && i < opencl->parameter_count; i++)
        ports += !pairing_slot(pairing, API_OPENCL, &opencl->parameters[i]) &&
                 is_match(found->sides[API_CUDA], &opencl->parameters[i], evidence);
    if (!found || slots > 1 || ports > 1)
        return;
    found->sides[API_OPENCL] = port;
    found->is_guess = evidence > BY_STEM;
}

/* Whether CUDA has a parameter left over that this one could be, under another type. */
static bool may_have_twin(const Pairing *pairing, const Usage *port)
{
    for (const Slot *slot = pairing->slots; slot < pairing->slots + pairing->slot_count; slot++)
        if (!slot->sides[API_OPENCL] &&
            (slot->is_symbol || slot->sides[API_CUDA]->declared.kind == port->declared.kind))
            return true;
    return false;
}

const OpenType *pairing_open_type(const Pairing *pairing, Api api, const char *name)
{
    for (size_t i = 0; i < pairing->open_type_count; i++)
        if (pairing->open_types[i].api == api && same_string(pairing->open_types[i].name, name))
            return &pairing->open_types[i];
    return NULL;
}

Type pairing_type(const Pairing *pairing, Api api, const Usage *parameter)
{
    const OpenType *open = pairing_open_type(pairing, api, parameter->declared.spelling);
    return open ? open->type : parameter->declared.type;
}

/* A type that the file never defines is a macro if it is in capitals, and else from a header. */
static bool is_open(const Pairing *pairing, Api api, const Usage *parameter)
{
    const char *name = parameter->declared.spelling;
    if (pairing_type(pairing, api, parameter).scalar != SCALAR_UNKNOWN || parameter->is_struct)
        return false;
    return draft_kernel_template(pairing->kernels[api], name) ||
           (is_identifier(name) && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz"));
}

/* The type that the host's launch gives a template, or else its default, or else float. */
static Type template_type(const DraftKernel *cuda, const TemplateParameter *own, Arena *arena)
{
    Span list = cuda->launch.templates, given = {0};
    for (const TemplateParameter *each = cuda->templates; each <= own; each++)
        given = span_take_item(&list);
    const char *name = given.count     ? span_text(given, arena)
                       : own->fallback ? own->fallback
                                       : "float";
    Type type;
    Error ignored;
    return type_parse(name, &type, &ignored) == STATUS_OK ? type : type_of(SCALAR_UNKNOWN, 1);
}

/* An open type takes its twin's. With none, only a template's may be chosen. */
static void close_type(Pairing *pairing, const Slot *slot, Api api, bool may_choose, Arena *arena)
{
    Api other = other_api(api);
    const Usage *parameter = slot->sides[api], *twin = slot->sides[other];
    if (!parameter || !is_open(pairing, api, parameter))
        return;
    Type type = twin ? pairing_type(pairing, other, twin) : parameter->declared.type;
    const DraftKernel *kernel = pairing->kernels[api];
    const TemplateParameter *own =
        kernel ? draft_kernel_template(kernel, parameter->declared.spelling) : NULL;
    if (type.scalar == SCALAR_UNKNOWN && may_choose && own && !(twin && twin->is_struct))
        type = template_type(kernel, own, arena);
    if (type.scalar != SCALAR_UNKNOWN)
        *ARENA_PUSH(arena, pairing->open_types, pairing->open_type_count) =
            (OpenType){api, parameter->declared.spelling, type};
}

/* A value can be cast, if it stays an integer or a real. A buffer's elements must be one size. */
static bool are_unlike(const Pairing *pairing, const Slot *slot)
{
    const Usage *cuda = slot->sides[API_CUDA], *opencl = slot->sides[API_OPENCL];
    if (!cuda || !opencl)
        return false;
    Type a = pairing_type(pairing, API_CUDA, cuda), b = pairing_type(pairing, API_OPENCL, opencl);
    if (a.scalar == SCALAR_UNKNOWN || b.scalar == SCALAR_UNKNOWN)
        return a.scalar != b.scalar && (cuda->is_struct || opencl->is_struct);
    return a.lanes != b.lanes || scalar_is_real(a.scalar) != scalar_is_real(b.scalar) ||
           ((slot->is_buffer || a.lanes > 1) && scalar_size(a.scalar) != scalar_size(b.scalar));
}

static void settle_types(Pairing *pairing, Arena *arena)
{
    for (int may_choose = 0; may_choose <= 1; may_choose++)
        for (size_t i = 0; i < pairing->slot_count; i++)
            for (Api api = 0; api < API_COUNT; api++)
                close_type(pairing, &pairing->slots[i], api, may_choose, arena);
    for (size_t i = 0; i < pairing->slot_count; i++) {
        Slot *slot = &pairing->slots[i];
        slot->has_unlike_types = are_unlike(pairing, slot);
        for (Api api = 0; api < API_COUNT && slot->type.scalar == SCALAR_UNKNOWN; api++)
            if (slot->sides[api])
                slot->type = pairing_type(pairing, api, slot->sides[api]);
    }
}

Pairing pairing_make(const DraftKernel *const kernels[API_COUNT], Arena *arena)
{
    static const DraftKernel ABSENT;
    const DraftKernel *cuda = kernels[API_CUDA] ? kernels[API_CUDA] : &ABSENT;
    const DraftKernel *opencl = kernels[API_OPENCL] ? kernels[API_OPENCL] : &ABSENT;
    Pairing pairing = {.kernels = {kernels[API_CUDA], kernels[API_OPENCL]}};
    pairing.slots = arena_allocate(arena, 0, sizeof *pairing.slots); /* NULL + 0 is undefined */
    for (size_t i = 0; i < cuda->parameter_count; i++)
        add_slot(&pairing, API_CUDA, &cuda->parameters[i], false, arena);
    for (size_t i = 0; i < cuda->symbol_count; i++)
        add_slot(&pairing, API_CUDA, &cuda->symbols[i], true, arena);
    for (Evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++)
        for (size_t i = 0; i < opencl->parameter_count; i++)
            pair_by(&pairing, opencl, &opencl->parameters[i], evidence);
    for (size_t i = 0; i < opencl->parameter_count; i++) {
        const Usage *port = &opencl->parameters[i];
        if (port->declared.kind != TAKES_LOCAL && !pairing_slot(&pairing, API_OPENCL, port) &&
            !may_have_twin(&pairing, port))
            add_slot(&pairing, API_OPENCL, port, false, arena);
    }
    settle_types(&pairing, arena);
    return pairing;
}
