#include "verify/twin_sources.h"

#include "base/files.h"
#include "source/signature.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_HELPERS = 1024 }; /* which bounds the search for a barrier */

static const char BARRIERS[] = "__syncthreads __syncthreads_count __syncthreads_and "
                               "__syncthreads_or barrier work_group_barrier";
/* Parts of names that may stand for one. */
static const char *const NEAR_BARRIERS[] = {
    "sync", "Sync", "arrier", "work_group_", "asm", "cooperative_groups", "TempStorage"};

typedef struct {
    const KernelCall *call; /* NULL for a side that the case lacks */
    Outline outline;
    const KernelText *kernel; /* NULL unless the text shows just one that fits the call */
    TextSignature signature;
} Twin;

/* The flags' macros, since they may choose between kernels. */
static void add_defines(const Strings *flags, Text *text)
{
    for (size_t i = 0; i < flags->count; i++) {
        if (strncmp(flags->items[i], "-D", 2) != 0)
            continue;
        const char *name = flags->items[i] + 2;
        name = !*name && i + 1 < flags->count ? flags->items[++i] : name;
        int length = (int)strcspn(name, "=");
        text_printf(text, "#define %.*s %s\n", length, name,
                    name[length] ? name + length + 1 : "1");
    }
}

static void read_twin(const Source *source, const KernelCall *call, Arena *arena, Twin *twin)
{
    Text text = {0};
    Error unread; /* the compiler reports it */
    *twin = (Twin){.call = call};
    add_defines(&source->flags, &text);
    Status status = file_read(source->path, LARGEST_SOURCE, &text, &unread);
    if (status == STATUS_OK)
        status = outline_read(text_string(&text), source->path, call->launch.api, arena,
                              &twin->outline, &unread);
    text_release(&text);
    const char *name = arena_copy(arena, call->kernel, strcspn(call->kernel, "< \t"));
    size_t found = 0;
    for (size_t i = 0; status == STATUS_OK && i < twin->outline.kernel_count; i++)
        if (same_string(twin->outline.kernels[i].name, name) && !found++)
            twin->kernel = &twin->outline.kernels[i];
    if (found != 1 ||
        signature_read(&twin->outline, twin->kernel, arena, &twin->signature, &unread) !=
            STATUS_OK ||
        twin->signature.parameter_count != call->argument_count)
        twin->kernel = NULL;
}

static void read_twins(const Source *source, const KernelCall *call, Arena *arena,
                       Twin twins[API_COUNT])
{
    Api api = call->launch.api;
    twins[other_api(api)] = (Twin){0};
    read_twin(source, call, arena, &twins[api]);
    if (call->twin)
        read_twin(call->twin_source, call->twin, arena, &twins[other_api(api)]);
}

/* Whether the kernel declares shared or local memory whose size is not the launch's to give. */
static bool has_fixed_local(const Twin *twin)
{
    Span body = twin->kernel ? twin->kernel->body : (Span){0};
    for (size_t i = 0; i < body.count; i++) {
        if (!token_among(body.items[i],
                         twin->outline.api == API_CUDA ? "__shared__" : "__local local"))
            continue;
        Span rest = span_part(body, i, body.count);
        Span declaration = span_part(rest, 0, span_find(rest, ";"));
        size_t open = span_find(declaration, "[");
        if (span_find(declaration, "*") >= open && !span_is(declaration, open + 1, "]"))
            return true;
        i += declaration.count;
    }
    return false;
}

const char *twins_unequal_local(const Source *source, const KernelCall *call, Arena *arena)
{
    if (!call->twin)
        return NULL;
    const KernelCall *cuda = call->launch.api == API_CUDA ? call : call->twin;
    const KernelCall *opencl = cuda == call ? call->twin : call;
    uint64_t shared = cuda->launch.shared_bytes, local = 0;
    for (size_t i = 0; i < opencl->argument_count; i++)
        local += opencl->arguments[i].kind == ARGUMENT_LOCAL ? opencl->arguments[i].size : 0;
    if (!shared || !local || shared == local ||
        (!opencl->launch.group_auto &&
         shape_total(cuda->launch.group) != shape_total(opencl->launch.group)))
        return NULL;
    Twin twins[API_COUNT];
    read_twins(source, call, arena, twins);
    if (has_fixed_local(&twins[shared < local ? API_CUDA : API_OPENCL]))
        return NULL; /* which may make up the difference */
    return arena_printf(arena,
                        "CUDA's launch has %" PRIu64 " bytes of shared memory, and OpenCL's call "
                        "has %" PRIu64 " of local memory. Both count bytes, not elements",
                        shared, local);
}

/* Whether following names from an argument to its parameter, and on to the argument of that name,
 * comes back by way of another. */
static bool is_crossed(const Twin *twin, size_t first)
{
    size_t count = twin->call->argument_count, at = first;
    for (size_t steps = 0; steps < count; steps++) {
        const char *name = twin->signature.parameters[at].name;
        for (at = 0; at < count && !same_string(twin->call->arguments[at].name, name);)
            at++;
        if (at == count || at == first)
            return at == first && steps > 0;
    }
    return false;
}

/* As in "a is bound to parameter b, and b to a"; or NULL. */
static const char *crossings(const Twin *twin, Arena *arena)
{
    Text text = {0};
    for (size_t i = 0; twin->kernel && i < twin->call->argument_count; i++) {
        const Argument *argument = &twin->call->arguments[i];
        const char *parameter = twin->signature.parameters[i].name;
        if (!is_crossed(twin, i))
            continue;
        if (text.length)
            text_printf(&text, ", and %s to %s", argument->name, parameter);
        else
            text_printf(&text, "%s %s is bound to parameter %s",
                        argument->kind == ARGUMENT_BUFFER ? "buffer" : "value", argument->name,
                        parameter);
    }
    return text.length ? text_finish(&text, arena) : NULL;
}

/* Whether each name that both calls cross goes to the same parameter. */
static bool binds_alike(const Twin *own, const Twin *other)
{
    for (size_t i = 0; i < own->call->argument_count; i++)
        for (size_t j = 0; j < other->call->argument_count; j++)
            if (is_crossed(own, i) &&
                same_string(own->signature.parameters[i].name,
                            other->signature.parameters[j].name) &&
                !same_string(own->call->arguments[i].name, other->call->arguments[j].name))
                return false;
    return true;
}

const char *twins_unlike_bindings(const Source *source, const KernelCall *call, Arena *arena)
{
    Twin twins[API_COUNT];
    read_twins(source, call, arena, twins);
    for (Api api = 0; api < API_COUNT && twins[API_CUDA].kernel && twins[API_OPENCL].kernel; api++)
        if (!binds_alike(&twins[api], &twins[other_api(api)]))
            return arena_printf(arena, "in %s, unlike %s, %s", API_TITLES[api],
                                API_TITLES[other_api(api)], crossings(&twins[api], arena));
    return NULL;
}

typedef enum { BARRIER_NONE, BARRIER_PERHAPS, BARRIER_FOUND } Barrier;

/* Looks in the kernel, and in all that it names. */
static Barrier find_barrier(const Twin *twin, Arena *arena)
{
    const Definitions *helpers = &twin->outline.helpers;
    if (!twin->kernel || helpers->count > MOST_HELPERS)
        return BARRIER_PERHAPS;
    bool *named = arena_allocate(arena, helpers->count, sizeof *named);
    Span *bodies = arena_allocate(arena, helpers->count + 1, sizeof *bodies);
    size_t count = 1;
    Barrier found = BARRIER_NONE;
    bodies[0] = twin->kernel->body;
    for (const Span *body = bodies; body < bodies + count; body++)
        for (size_t i = 0; i < body->count; i++) {
            const char *token = body->items[i];
            if (token_among(token, BARRIERS) && span_is(*body, i + 1, "("))
                return BARRIER_FOUND;
            for (size_t j = 0; j < COUNT_OF(NEAR_BARRIERS); j++)
                found = strstr(token, NEAR_BARRIERS[j]) ? BARRIER_PERHAPS : found;
            for (size_t j = 0; j < helpers->count; j++)
                if (!named[j] && same_string(helpers->items[j].name, token)) {
                    named[j] = true;
                    bodies[count++] = helpers->items[j].body;
                }
        }
    return found;
}

const char *twins_evidence(const Source *source, const KernelCall *call, Arena *arena)
{
    Twin twins[API_COUNT];
    Strings sentences = {0};
    read_twins(source, call, arena, twins);
    for (Api api = 0; api < API_COUNT; api++) {
        const char *crossed = crossings(&twins[api], arena);
        if (crossed)
            strings_printf(&sentences, arena, "In %s, %s", API_TITLES[api], crossed);
        if (find_barrier(&twins[api], arena) == BARRIER_FOUND &&
            find_barrier(&twins[other_api(api)], arena) == BARRIER_NONE)
            strings_printf(&sentences, arena,
                           "The %s kernel has a barrier, and the %s kernel's source shows none",
                           API_TITLES[api], API_TITLES[other_api(api)]);
    }
    return sentences.count ? strings_join(&sentences, ". ", arena) : NULL;
}
