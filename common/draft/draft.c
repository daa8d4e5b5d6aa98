#include "draft/draft.h"

#include "draft/pairing.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* Each gives about a million items at most, and is a multiple of the usual group. */
static const struct {
    uint64_t size;
    Shape group;
} USUAL[AXES] = {{1 << 20, {{256, 1, 1}}}, {256, {{16, 16, 1}}}, {64, {{8, 8, 4}}}};

/* Small enough to be a safe index, stride or count of rounds. */
enum { SMALL_NUMBER = 16, GUESSED_STRUCT_BYTES = 64, COMMENT_COLUMN = 44 };

typedef struct {
    Pairing pairing;
    Arena *arena;
    Text *out;
    const char *size;      /* the value that every length follows */
    const Slot *size_slot; /* NULL if no parameter is that value */
    int rank;              /* of the launch */
    int data_rank;         /* a flat launch may still cover rows and columns */
    Shape group;
} Draft;

static void write_line(const Draft *draft, const char *key, const char *value, const char *comment)
{
    int padding = COMMENT_COLUMN - (int)(strlen(key) + strlen(value) + strlen(" = "));
    text_printf(draft->out, "%s = %s", key, value);
    if (*comment)
        text_printf(draft->out, "%*s ; %s", padding > 0 ? padding : 0, "", comment);
    text_add(draft->out, "\n");
}

static bool sounds_like_size(const Slot *slot)
{
    static const char *const PARTS[] = {"size",  "count", "len", "elem", "item",  "width", "height",
                                        "depth", "rows",  "col", "dim",  "total", "inner"};
    if (slot->is_buffer || slot->type.scalar < SCALAR_INT || scalar_is_real(slot->type.scalar))
        return false;
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strcasestr(slot->name, PARTS[i]))
            return true;
    return token_among(slot->name, "n N m M k K w W h H nx ny nz ni nj nk num");
}

static void choose_group(Draft *draft)
{
    const Signature *cuda = draft->pairing.signatures[API_CUDA];
    const Signature *opencl = draft->pairing.signatures[API_OPENCL];
    draft->group = USUAL[draft->rank - 1].group;
    uint64_t largest = cuda ? cuda->largest_group : 0;
    for (int i = 0; largest && shape_total(draft->group) > largest; i = (i + 1) % AXES)
        draft->group.axis[i] = (draft->group.axis[i] + 1) / 2;
    uint64_t required = opencl ? shape_total(opencl->required_group) : 0;
    if (required > 0 && required <= launch_default_limits(API_CUDA).group_size)
        draft->group = opencl->required_group;
    for (int i = draft->rank; i < AXES; i++)
        if (draft->group.axis[i] > 1)
            draft->rank = i + 1;
}

static void choose_sizes(Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    draft->rank = 1;
    for (Api api = 0; api < API_COUNT; api++)
        if (pairing->signatures[api] && pairing->signatures[api]->rank > draft->rank)
            draft->rank = pairing->signatures[api]->rank;
    choose_group(draft);
    size_t sizes = 0;
    for (size_t i = 0; i < pairing->slot_count; i++)
        if (sounds_like_size(&pairing->slots[i]) && pairing->slots[i].type.lanes == 1 &&
            sizes++ == 0)
            draft->size_slot = &pairing->slots[i];
    draft->data_rank = draft->rank == 1 && sizes > 1 ? 2 : draft->rank;
    draft->size =
        draft->size_slot ? draft->size_slot->name : pairing_free_name(pairing, "n", draft->arena);
}

static const char *all_items(const Draft *draft)
{
    const char *items = draft->size;
    for (int i = 1; i < draft->data_rank; i++)
        items = arena_printf(draft->arena, "%s * %s", items, draft->size);
    return items;
}

/* One term for each axis of the launch: `function`(items, group), or with NULL the group. */
static const char *per_axis(const Draft *draft, const char *function, const char *separator)
{
    Text text = {0};
    for (int i = 0; i < draft->rank; i++) {
        text_add(&text, i ? separator : "");
        if (function)
            text_printf(&text, "%s(%s, ", function,
                        draft->rank == 1 ? all_items(draft) : draft->size);
        text_printf(&text, "%" PRIu64 "%s", draft->group.axis[i], function ? ")" : "");
    }
    return text_finish(&text, draft->arena);
}

static const Parameter *first_side(const Slot *slot)
{
    return slot->sides[API_CUDA] ? slot->sides[API_CUDA] : slot->sides[API_OPENCL];
}

static bool is_one_sided(const Draft *draft, const Slot *slot)
{
    return draft->pairing.signatures[API_CUDA] && draft->pairing.signatures[API_OPENCL] &&
           (!slot->sides[API_CUDA] || !slot->sides[API_OPENCL]);
}

/* What the reader should check about the pairing, added to a comment. */
static const char *with_doubts(const Draft *draft, const Slot *slot, const char *comment)
{
    const Parameter *port = slot->sides[API_OPENCL];
    Text text = {0};
    text_add(&text, comment);
    if (is_one_sided(draft, slot))
        text_printf(&text, "; only %s takes it", API_TITLES[port ? API_OPENCL : API_CUDA]);
    else if (slot->is_guess)
        text_printf(&text, "; guessed to be OpenCL's '%s'", port->name);
    ElementType type = port ? pairing_type(&draft->pairing, API_OPENCL, port) : slot->type;
    if (type.scalar != slot->type.scalar || type.lanes != slot->type.lanes)
        text_printf(&text, "; OpenCL has %.64s", port->type_name);
    return text_finish(&text, draft->arena);
}

static void write_value(const Draft *draft, const Slot *slot)
{
    Label number = label_printf("%d", SMALL_NUMBER), type = element_name(slot->type);
    const char *comment = "guess";
    if (slot->type.scalar == SCALAR_UNKNOWN) {
        type = label_printf("int");
        number = label_printf("0");
        comment = arena_printf(draft->arena, "placeholder for a %.64s: write bytes file(%s.bin)",
                               first_side(slot)->type_name, slot->name);
    } else if (slot == draft->size_slot) {
        number = label_printf("%" PRIu64, USUAL[draft->data_rank - 1].size);
        comment = "guess: the size of the problem";
    } else if (sounds_like_size(slot)) {
        number = label_printf("%s", draft->size);
    } else if (scalar_is_real(slot->type.scalar)) {
        number = label_printf("1.5");
    } else if (scalar_size(slot->type.scalar) == 1) {
        number = label_printf("1"); /* it may be a bool */
    }
    write_line(draft, slot->name, arena_printf(draft->arena, "%s %s", type.text, number.text),
               with_doubts(draft, slot, comment));
}

static const char *guess_role(const Draft *draft, const Slot *slot)
{
    bool is_read = false, is_written = false;
    for (Api api = 0; api < API_COUNT; api++) {
        is_read |= slot->sides[api] && slot->sides[api]->is_read;
        is_written |= slot->sides[api] && slot->sides[api]->is_written;
    }
    if (!is_written)
        return "in";
    return is_one_sided(draft, slot) ? "scratch" : is_read ? "inout" : "out";
}

static void write_buffer(const Draft *draft, const Slot *slot)
{
    const Parameter *parameter = first_side(slot);
    const char *role = guess_role(draft, slot), *length = all_items(draft);
    const char *comment = "guess: one for each item";
    if (slot->is_symbol) {
        bool is_known = parameter->length > 0 && parameter->length <= UINT16_MAX + 1;
        length = arena_printf(draft->arena, "%" PRIu64, is_known ? parameter->length : 1);
        comment = is_known ? "guess: the contents" : "guess: the symbol's length";
    } else if (parameter->one_per_group) {
        length = per_axis(draft, "ceil_div", " * ");
        comment = "guess: one for each group";
    }
    /* Reals stay clear of zero and of cancelling, and integers are safe as indices. */
    Label fill = label_printf(" random(0, %d)", SMALL_NUMBER);
    if (scalar_is_real(slot->type.scalar))
        fill = label_printf(" random(1, 2)");
    if (slot->type.scalar == SCALAR_UNKNOWN) {
        fill = label_printf(" zero");
        length = arena_printf(draft->arena, "%s * %d", length,
                              slot->is_symbol ? 1 : GUESSED_STRUCT_BYTES);
        comment =
            arena_printf(draft->arena, "guess: put the size of a %.64s last", parameter->type_name);
        role = same_string(role, "out") ? "inout" : role; /* padding is never written */
    }
    write_line(draft, slot->name,
               arena_printf(draft->arena, "%s %s[%s]%s", role, element_name(slot->type).text,
                            length, same_string(role, "out") ? "" : fill.text),
               with_doubts(draft, slot, comment));
}

/* One element for each item of a group. */
static uint64_t local_bytes(const Draft *draft, Api api, const Parameter *array)
{
    ElementType type = pairing_type(&draft->pairing, api, array);
    return shape_total(draft->group) *
           (type.scalar == SCALAR_UNKNOWN ? sizeof(double) : element_size(type));
}

static Label template_argument(const Draft *draft, const TemplateParameter *parameter)
{
    static const char *const IN_CUDA[] = {[SCALAR_UCHAR] = "unsigned char",
                                          [SCALAR_USHORT] = "unsigned short",
                                          [SCALAR_UINT] = "unsigned int",
                                          [SCALAR_ULONG] = "unsigned long",
                                          [SCALAR_DOUBLE] = NULL};
    const OpenType *open = pairing_open_type(&draft->pairing, API_CUDA, parameter->name);
    if (open && open->type.lanes == 1 && IN_CUDA[open->type.scalar])
        return label_printf("%s", IN_CUDA[open->type.scalar]);
    if (open)
        return element_name(open->type);
    if (parameter->fallback)
        return label_printf("%s", parameter->fallback);
    if (parameter->is_type || parameter->is_bool)
        return label_printf("%s", parameter->is_type ? "float" : "false");
    return label_printf("%" PRIu64, draft->group.axis[0]); /* most often a block's or tile's size */
}

static void write_argument(const Draft *draft, Api api, const Parameter *parameter, Text *call)
{
    const Slot *slot = pairing_slot(&draft->pairing, api, parameter);
    ElementType type = pairing_type(&draft->pairing, api, parameter);
    if (!slot)
        text_printf(call, "local(%" PRIu64 ")", local_bytes(draft, api, parameter));
    else if (!slot->is_buffer && type.scalar != SCALAR_UNKNOWN && slot->type.lanes == 1 &&
             type.scalar != slot->type.scalar && scalar_size(type.scalar) >= sizeof(int) &&
             scalar_is_real(type.scalar) >= scalar_is_real(slot->type.scalar))
        text_printf(call, "%s(%s)", element_name(type).text, slot->name);
    else
        text_add(call, slot->name);
}

static void write_call(const Draft *draft, Api api)
{
    const Signature *signature = draft->pairing.signatures[api];
    const char *comment = signature->template_count ? "guess: the template's arguments" : "";
    Text call = {0};
    text_add(&call, signature->name);
    for (size_t i = 0; i < signature->template_count; i++)
        text_printf(&call, "%s%s%s", i ? ", " : "<",
                    template_argument(draft, &signature->templates[i]).text,
                    i + 1 == signature->template_count ? ">" : "");
    text_add(&call, "(");
    for (size_t i = 0; i < signature->parameter_count; i++) {
        text_add(&call, i ? ", " : "");
        write_argument(draft, api, &signature->parameters[i], &call);
        if (signature->parameters[i].kind == PARAMETER_LOCAL)
            comment = "guess: local bytes, one element for each item";
    }
    text_add(&call, ")");
    write_line(draft, "call", text_finish(&call, draft->arena), comment);
}

static void write_flags_and_symbols(const Draft *draft, Api api)
{
    const Pairing *pairing = &draft->pairing;
    const Signature *signature = pairing->signatures[api];
    Text flags = {0}, symbols = {0};
    for (size_t i = 0; i < pairing->open_type_count; i++) {
        const OpenType *open = &pairing->open_types[i];
        if (open->api == api && !signature_template(signature, open->name))
            text_printf(&flags, "%s-D%s=%s", flags.length ? " " : "", open->name,
                        element_name(open->type).text);
    }
    for (size_t i = 0; i < signature->symbol_count; i++) {
        const char *name = signature->symbols[i].name;
        const char *source = pairing_slot(pairing, api, &signature->symbols[i])->name;
        text_printf(&symbols, "%s%s", i ? ", " : "", name);
        if (!same_string(name, source))
            text_printf(&symbols, "=%s", source);
    }
    if (flags.length)
        write_line(draft, "flags", text_finish(&flags, draft->arena),
                   "guess: types that the file does not define");
    if (symbols.length)
        write_line(draft, "symbols", text_finish(&symbols, draft->arena), "");
}

/* CUDA's one dynamic array holds all that OpenCL takes as separate arguments. */
static uint64_t shared_bytes(const Draft *draft)
{
    const Parameter *array = draft->pairing.signatures[API_CUDA]->dynamic_shared;
    const Signature *opencl = draft->pairing.signatures[API_OPENCL];
    uint64_t total = 0;
    for (size_t i = 0; array && opencl && i < opencl->parameter_count; i++)
        if (opencl->parameters[i].kind == PARAMETER_LOCAL)
            total += local_bytes(draft, API_OPENCL, &opencl->parameters[i]);
    return total || !array ? total : local_bytes(draft, API_CUDA, array);
}

static void write_launch(const Draft *draft, Api api)
{
    const char *group = per_axis(draft, NULL, ", ");
    if (api == API_CUDA) {
        const char *open = draft->rank > 1 ? "dim3(" : "", *close = draft->rank > 1 ? ")" : "";
        uint64_t shared = shared_bytes(draft);
        write_line(draft, "launch",
                   arena_printf(draft->arena, "<<<%s%s%s, %s%s%s%s>>>", open,
                                per_axis(draft, "ceil_div", ", "), close, open, group, close,
                                shared ? label_printf(", %" PRIu64, shared).text : ""),
                   "guess: copy it from the host code");
        return;
    }
    const char *lead = draft->pairing.signatures[API_CUDA] ? "; " : "";
    text_printf(
        draft->out, "; %s\n%sglobal = %s\n%slocal = %s\n",
        *lead ? "OpenCL takes CUDA's launch, converted. To check the port's own, give it here:"
              : "The launch is a guess: copy it from the host code.",
        lead, per_axis(draft, "round_up", ", "), lead, group);
}

static void write_side(const Draft *draft, Api api, const char *path)
{
    const char *quote = !strpbrk(path, " ;#'\",(\\") ? "" : strchr(path, '"') ? "'" : "\"";
    text_printf(draft->out, "\n[%s]\nfile = %s%s%s\n", API_NAMES[api], quote, path, quote);
    write_flags_and_symbols(draft, api);
    write_call(draft, api);
    write_launch(draft, api);
}

void draft_write(const Signature *const signatures[API_COUNT], const char *const paths[API_COUNT],
                 Text *out)
{
    Arena arena = {0};
    Draft draft = {.pairing = pairing_make(signatures, &arena), .arena = &arena, .out = out};
    choose_sizes(&draft);
    text_add(out,
             "; Drafted from the kernels' signatures, which do not show sizes, data or launches.\n"
             "; Correct each guess, then try `twinbench check` and `twinbench run` on this file.\n"
             "[values]\n");
    if (!draft.size_slot)
        write_line(&draft, draft.size,
                   label_printf("int %" PRIu64, USUAL[draft.data_rank - 1].size).text,
                   "guess: the size of the problem");
    for (size_t i = 0; i < draft.pairing.slot_count; i++)
        if (!draft.pairing.slots[i].is_buffer)
            write_value(&draft, &draft.pairing.slots[i]);
    text_add(out,
             "\n[buffers]\n; Roles are guessed from the kernels' bodies. An out buffer must be "
             "written in full;\n; give it a fill if it is not.\n");
    for (size_t i = 0; i < draft.pairing.slot_count; i++)
        if (draft.pairing.slots[i].is_buffer)
            write_buffer(&draft, &draft.pairing.slots[i]);
    for (Api api = 0; api < API_COUNT; api++)
        if (signatures[api])
            write_side(&draft, api, paths[api]);
    text_add(out, "\n[verify]\n; The sides' outputs are compared with each other. To say more:\n"
                  "; rtol = 1e-4\n; atol = 1e-6\n; BUFFER = constant(0)\n");
    arena_release(&arena);
}
