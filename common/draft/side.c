/* A draft's [cuda] and [opencl]. */
#include "draft/parts.h"

#include "base/phrase.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_GROUP = 256 };

static const char *template_argument(const Draft *draft, size_t index)
{
    static const char *const IN_CUDA[SCALAR_COUNT] = {[SCALAR_UCHAR] = "unsigned char",
                                                      [SCALAR_USHORT] = "unsigned short",
                                                      [SCALAR_UINT] = "unsigned int",
                                                      [SCALAR_ULONG] = "unsigned long",
                                                      [SCALAR_BFLOAT16] = "__nv_bfloat16"};
    const TemplateParameter *parameter = &draft->pairing.kernels[API_CUDA]->templates[index];
    const OpenType *open = pairing_open_type(&draft->pairing, API_CUDA, parameter->name);
    if (open && open->type.lanes == 1 && IN_CUDA[open->type.scalar])
        return IN_CUDA[open->type.scalar];
    if (open)
        return arena_string(draft->arena, type_name(open->type).text);
    const char *given = host_template(&draft->pairing, index, draft->arena);
    return given ? given : parameter->fallback ? parameter->fallback : "?";
}

/* `open` gains the parameter if it is left as a ?. */
static const char *argument(const Draft *draft, Api api, const Usage *parameter, Strings *open)
{
    const Slot *slot = pairing_slot(&draft->pairing, api, parameter);
    if (!slot) {
        bool is_local = parameter->declared.kind == TAKES_LOCAL;
        strings_printf(open, draft->arena, "%s%.64s %s%s", is_local ? "the bytes of " : "",
                       parameter->declared.spelling,
                       parameter->declared.kind == TAKES_VALUE ? "" : "*",
                       parameter->declared.name);
        return is_local ? "local(?)" : "?";
    }
    Type type = pairing_type(&draft->pairing, api, parameter);
    if (slot->is_buffer || slot->has_unlike_types || type.scalar == SCALAR_UNKNOWN ||
        type.scalar == slot->type.scalar || type.lanes > 1)
        return slot->name;
    return arena_printf(draft->arena, "%s(%s)", type_name(type).text, slot->name);
}

static void write_call(Draft *draft, Api api)
{
    const DraftKernel *kernel = draft->pairing.kernels[api];
    Arena *arena = draft->arena;
    Strings templates = {0}, arguments = {0}, open = {0};
    for (size_t i = 0; i < kernel->template_count; i++) {
        strings_add(&templates, arena, template_argument(draft, i));
        if (same_string(templates.items[i], "?"))
            strings_add(&open, arena, kernel->templates[i].name);
    }
    for (size_t i = 0; i < kernel->parameter_count; i++)
        strings_add(&arguments, arena, argument(draft, api, &kernel->parameters[i], &open));
    draft_line(draft, "call",
               arena_printf(arena, "%s%s%s%s(%s)", kernel->name, templates.count ? "<" : "",
                            strings_join(&templates, ", ", arena), templates.count ? ">" : "",
                            strings_join(&arguments, ", ", arena)),
               open.count ? arena_printf(arena, "for %s", strings_join(&open, ", ", arena)) : "");
}

static void write_flags_and_symbols(Draft *draft, Api api)
{
    const Pairing *pairing = &draft->pairing;
    const DraftKernel *kernel = pairing->kernels[api];
    Arena *arena = draft->arena;
    Strings flags = {0}, symbols = {0};
    for (size_t i = 0; i < pairing->open_type_count; i++) {
        const OpenType *open = &pairing->open_types[i];
        if (open->api == api && !draft_kernel_template(kernel, open->name))
            strings_printf(&flags, arena, "-D%s=%s", open->name, type_name(open->type).text);
    }
    for (size_t i = 0; i < kernel->symbol_count; i++) {
        const char *name = kernel->symbols[i].declared.name;
        const char *source = pairing_slot(pairing, api, &kernel->symbols[i])->name;
        strings_add(&symbols, arena,
                    same_string(name, source) ? name : arena_printf(arena, "%s=%s", name, source));
    }
    if (flags.count)
        draft_line(draft, "flags", strings_join(&flags, " ", arena),
                   "the file does not define it, so it is the twin's type");
    if (symbols.count)
        draft_line(draft, "symbols", strings_join(&symbols, ", ", arena), "");
}

/* The group that OpenCL's kernel requires, or one that will do where any will; or zeros. */
static Shape known_group(const Draft *draft)
{
    const DraftKernel *cuda = draft->pairing.kernels[API_CUDA];
    const DraftKernel *opencl = draft->pairing.kernels[API_OPENCL];
    uint64_t required = opencl ? shape_total(opencl->required_group) : 0, group = USUAL_GROUP;
    if (required > 0 && required <= launch_default_limits(API_CUDA).group_size)
        return opencl->required_group;
    while (cuda && cuda->largest_group && group > cuda->largest_group)
        group /= 2;
    return draft->takes_any_launch ? (Shape){{group, 1, 1}} : (Shape){0};
}

typedef struct {
    const char *extent, *group;
} LaunchText;

/* The launch that the kernels' text shows, in the API's terms. */
static LaunchText kernels_launch(const Draft *draft, Api api)
{
    Shape shape = known_group(draft);
    LaunchText launch = {"?", "?"};
    const Dialect *dialect = &DIALECTS[api];
    if (shape.axis[1] * shape.axis[2] > 1)
        launch.group = arena_printf(draft->arena, "%s%" PRIu64 ", %" PRIu64 ", %" PRIu64 "%s",
                                    dialect->shape_open, shape.axis[0], shape.axis[1],
                                    shape.axis[2], dialect->shape_close);
    if (shape.axis[1] * shape.axis[2] != 1)
        return launch;
    launch.group = arena_printf(draft->arena, "%" PRIu64, shape.axis[0]);
    if (draft->takes_any_launch)
        launch.extent = arena_printf(draft->arena, "%s(%s, %s)", dialect->extent_function,
                                     draft->items, launch.group);
    return launch;
}

static const char *from_host(const Draft *draft, LaunchPart part)
{
    const char *text = host_part(&draft->pairing, part, draft->arena);
    return text ? text : "?";
}

static void write_cuda_launch(Draft *draft)
{
    const DraftKernel *cuda = draft->pairing.kernels[API_CUDA];
    Arena *arena = draft->arena;
    LaunchText launch = kernels_launch(draft, API_CUDA);
    const char *comment =
        *launch.extent == '?' ? "copy it from the host code" : "one thread for each item";
    if (cuda->launch.parts.count) {
        launch = (LaunchText){from_host(draft, PART_GRID), from_host(draft, PART_BLOCK)};
        comment = arena_printf(arena, "the host code has <<<%s>>>%s",
                               phrase_excerpt(span_text(cuda->launch.parts, arena)).text,
                               cuda->launch.has_others ? ", and others" : "");
    }
    bool has_shared = cuda->has_dynamic_shared || host_part(&draft->pairing, PART_SHARED, arena);
    draft_line(draft, "launch",
               arena_printf(arena, "<<<%s, %s%s%s>>>", launch.extent, launch.group,
                            has_shared ? ", " : "",
                            has_shared ? from_host(draft, PART_SHARED) : ""),
               comment);
}

static void write_opencl_launch(Draft *draft)
{
    if (draft->pairing.kernels[API_CUDA]) {
        text_add(draft->out, "; It takes CUDA's launch, converted. To check the port's own, add "
                             "`global` and `local`.\n");
        return;
    }
    LaunchText launch = kernels_launch(draft, API_OPENCL);
    draft_line(draft, "global", launch.extent,
               *launch.extent == '?' ? "copy it from the host code" : "");
    draft_line(draft, "local", launch.group, "");
}

void draft_side(Draft *draft, Api api, const char *path)
{
    const char *quote = !strpbrk(path, " ;#'\",(\\") ? "" : strchr(path, '"') ? "'" : "\"";
    text_printf(draft->out, "\n[%s]\nfile = %s%s%s\n", API_NAMES[api], quote, path, quote);
    write_flags_and_symbols(draft, api);
    write_call(draft, api);
    if (api == API_CUDA)
        write_cuda_launch(draft);
    else
        write_opencl_launch(draft);
}
