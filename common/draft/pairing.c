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

static bool is_match(const Usage *one, const Usage *other, Evidence evidence)
{
    const Parameter *a = &one->declared, *b = &other->declared;
    if (a->kind != b->kind)
        return false;
    if (evidence == BY_NAME)
        return *a->name && same_string(a->name, b->name);
    if (evidence == BY_STEM)
        return *a->name && same_string(stem_of(a->name).text, stem_of(b->name).text);
    return a->type.scalar == b->type.scalar && a->type.lanes == b->type.lanes &&
           (a->type.scalar != SCALAR_UNKNOWN || same_string(a->spelling, b->spelling)) &&
           one->is_written == other->is_written;
}

/* `wish`, or a variation of it that no slot has. */
static const char *free_name(const Draft *draft, const char *wish)
{
    for (int number = 1;; number++) {
        const char *name =
            arena_printf(draft->arena, number > 1 ? "%.64s_%d" : "%.64s", wish, number);
        bool is_taken = token_among(name, "INFINITY NAN");
        for (const Slot *slot = draft->slots; slot < draft->end; slot++)
            is_taken |= same_string(slot->name, name);
        if (!is_taken)
            return name;
    }
}

static void add_slot(Draft *draft, Api api, Usage *usage)
{
    const char *name = free_name(draft, *usage->declared.name ? usage->declared.name : "unnamed");
    usage->slot = draft->end++;
    *usage->slot = (Slot){name, .first = usage, .is_buffer = usage->declared.kind != TAKES_VALUE};
    usage->slot->sides[api] = usage;
}

/* Only where each is the one that the other could be. */
static void pair_by(Draft *draft, Usage *port, Evidence evidence)
{
    const DraftKernel *opencl = &draft->kernels[API_OPENCL];
    Slot *found = NULL;
    size_t slots = 0, ports = 0;
    for (Slot *slot = draft->slots; slot < draft->end && !port->slot; slot++)
        if (!slot->sides[API_OPENCL] && is_match(slot->first, port, evidence) && slots++ == 0)
            found = slot;
    for (size_t i = 0; found && i < opencl->usage_count; i++)
        ports += !opencl->usages[i].slot && is_match(found->first, &opencl->usages[i], evidence);
    if (!found || slots > 1 || ports > 1)
        return;
    port->slot = found;
    found->sides[API_OPENCL] = port;
    found->is_guess = evidence > BY_STEM;
}

/* Whether CUDA has a parameter left over that this one could be, under another type. */
static bool may_have_twin(const Draft *draft, const Usage *port)
{
    for (const Slot *slot = draft->slots; slot < draft->end; slot++)
        if (!slot->sides[API_OPENCL] &&
            (slot->first->is_symbol || slot->first->declared.kind == port->declared.kind))
            return true;
    return false;
}

/* A type is open if it is a template's, or a name in capitals that the file leaves for -D to
 * define. It takes its twin's. With none, a template's may be the host's, or its default, or float.
 */
static void close_type(Draft *draft, const Slot *slot, Api api, bool may_choose)
{
    DraftKernel *kernel = &draft->kernels[api];
    const Usage *usage = slot->sides[api], *twin = slot->sides[other_api(api)];
    if (!usage || usage->declared.type.scalar != SCALAR_UNKNOWN || usage->is_struct)
        return;
    const char *name = usage->declared.spelling;
    TemplateParameter *own = NULL;
    for (size_t i = 0; i < kernel->template_count && !own; i++)
        own = same_string(kernel->templates[i].name, name) ? &kernel->templates[i] : NULL;
    if (!own && (!is_identifier(name) || strpbrk(name, "abcdefghijklmnopqrstuvwxyz")))
        return;
    Type type = (twin ? twin : usage)->declared.type;
    if (type.scalar == SCALAR_UNKNOWN && may_choose && own && !(twin && twin->is_struct)) {
        Span given = own->given.count ? own->given : own->fallback;
        type_parse(given.count ? span_text(given, draft->arena) : "float", &type, &(Error){""});
    }
    if (type.scalar == SCALAR_UNKNOWN)
        return;
    if (own)
        own->type = type;
    else
        strings_printf(&kernel->flags, draft->arena, "-D%s=%s", name, type_name(type).text);
    for (size_t i = 0; i < kernel->usage_count; i++)
        if (same_string(kernel->usages[i].declared.spelling, name))
            kernel->usages[i].declared.type = type;
}

/* A value can be cast, if it stays an integer or a real. A buffer's elements must be one size. */
static void settle_type(Slot *slot)
{
    const Usage *cuda = slot->sides[API_CUDA], *opencl = slot->sides[API_OPENCL];
    Type a = slot->first->declared.type, b = opencl ? opencl->declared.type : a;
    slot->type = a.scalar != SCALAR_UNKNOWN ? a : b;
    if (!cuda || !opencl)
        return;
    if (a.scalar == SCALAR_UNKNOWN || b.scalar == SCALAR_UNKNOWN)
        slot->has_unlike_types = a.scalar != b.scalar && (cuda->is_struct || opencl->is_struct);
    else
        slot->has_unlike_types =
            a.lanes != b.lanes || scalar_is_real(a.scalar) != scalar_is_real(b.scalar) ||
            ((slot->is_buffer || a.lanes > 1) && scalar_size(a.scalar) != scalar_size(b.scalar));
}

/* The items can be counted if no side has a bound but the one integer parameter. */
static void count_items(Draft *draft)
{
    const Slot *bound = NULL;
    bool sees_groups = false;
    for (Api api = 0; api < API_COUNT; api++) {
        const Indexing *indexing = &draft->kernels[api].indexing;
        const Slot *own = NULL;
        for (const Slot *slot = draft->slots; indexing->bound && slot < draft->end && !own; slot++)
            if (slot->sides[api] && slot_is_integer(slot) &&
                same_string(slot->sides[api]->declared.name, indexing->bound))
                own = slot;
        if (indexing->is_unclear || (indexing->bound && (!own || (bound && own != bound))))
            return;
        bound = own ? own : bound;
        sees_groups |= indexing->sees_groups;
    }
    draft->bound = bound;
    draft->items = bound ? bound->name : free_name(draft, "n");
    draft->takes_any_launch = !sees_groups;
}

void draft_pair(Draft *draft)
{
    DraftKernel *cuda = &draft->kernels[API_CUDA], *opencl = &draft->kernels[API_OPENCL];
    draft->slots = draft->end =
        arena_allocate(draft->arena, cuda->usage_count + opencl->usage_count, sizeof(Slot));
    for (size_t i = 0; i < cuda->usage_count; i++)
        add_slot(draft, API_CUDA, &cuda->usages[i]);
    for (Evidence evidence = 0; evidence < EVIDENCE_COUNT; evidence++)
        for (size_t i = 0; i < opencl->usage_count; i++)
            pair_by(draft, &opencl->usages[i], evidence);
    for (size_t i = 0; i < opencl->usage_count; i++) {
        Usage *port = &opencl->usages[i];
        if (port->declared.kind != TAKES_LOCAL && !port->slot && !may_have_twin(draft, port))
            add_slot(draft, API_OPENCL, port);
    }
    for (int may_choose = 0; may_choose <= 1; may_choose++)
        for (const Slot *slot = draft->slots; slot < draft->end; slot++)
            for (Api api = 0; api < API_COUNT; api++)
                close_type(draft, slot, api, may_choose);
    for (Slot *slot = draft->slots; slot < draft->end; slot++)
        settle_type(slot);
    count_items(draft);
}
