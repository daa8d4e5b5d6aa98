#include "verify/twin_sources.h"

#include "source/parse.h"

#include <inttypes.h>
#include <string.h>

static const char BARRIERS[] = "__syncthreads __syncthreads_count __syncthreads_and "
                               "__syncthreads_or barrier work_group_barrier";
/* Parts of names that may stand for one. */
static const char *const NEAR_BARRIERS[] = {
    "sync", "Sync", "arrier", "work_group_", "asm", "cooperative_groups", "TempStorage"};

typedef struct {
    const KernelCall *call; /* NULL for a side that the case lacks */
    Parsed parsed;
    const Declaration *kernel; /* NULL unless the source shows just one that fits the call */
    const bool *reached;       /* which declarations the kernel uses */
} Twin;

/* A source that cannot be read shows nothing, and its compiler reports it. */
static Twin read_twin(const Source *source, const KernelCall *call, Arena *arena)
{
    Twin twin = {.call = call};
    const char *name = call->kernel;
    source_parse(source, call->launch.api, arena, &twin.parsed, &(Error){""});
    twin.kernel = parsed_kernel(&twin.parsed, name);
    if (twin.kernel && twin.kernel->signature.count != call->argument_count)
        twin.kernel = NULL;
    twin.reached = parsed_reach(&twin.parsed, &(Strings){&name, 1}, arena);
    return twin;
}

static void read_twins(const Source *source, const KernelCall *call, Arena *arena,
                       Twin twins[API_COUNT])
{
    twins[call->launch.api] = read_twin(source, call, arena);
    twins[other_api(call->launch.api)] =
        call->twin ? read_twin(call->twin_source, call->twin, arena) : (Twin){0};
}

static const char *parameter_name(const Twin *twin, size_t index)
{
    const char *name = twin->kernel->signature.items[index].name;
    return name ? name : "";
}

/* Whether the kernel uses shared or local memory whose size is not the launch's to give. */
static bool has_fixed_local(const Twin *twin, const char *keywords)
{
    for (size_t i = 0; i < twin->parsed.declaration_count; i++) {
        Span rest = twin->parsed.declarations[i].body;
        for (; twin->reached[i] && span_has(rest, keywords); rest = span_from(rest, ";")) {
            rest = span_from(rest, keywords);
            Span declaration = span_until(rest, ";");
            size_t open = span_find(declaration, "[");
            if (span_find(declaration, "*") >= open && !span_is(declaration, open + 1, "]"))
                return true;
        }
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
    Api smaller = shared < local ? API_CUDA : API_OPENCL;
    if (has_fixed_local(&twins[smaller], DIALECTS[smaller].shared_keywords))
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
        const char *name = parameter_name(twin, at);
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
        if (is_crossed(twin, i) && text.length)
            text_printf(&text, ", and %s to %s", argument->name, parameter_name(twin, i));
        else if (is_crossed(twin, i))
            text_printf(&text, "%s %s is bound to parameter %s",
                        argument->kind == ARGUMENT_BUFFER ? "buffer" : "value", argument->name,
                        parameter_name(twin, i));
    }
    return text.length ? text_finish(&text, arena) : NULL;
}

/* Whether each name that both calls cross goes to the same parameter. */
static bool binds_alike(const Twin *own, const Twin *other)
{
    for (size_t i = 0; i < own->call->argument_count; i++)
        for (size_t j = 0; j < other->call->argument_count; j++)
            if (is_crossed(own, i) &&
                same_string(parameter_name(own, i), parameter_name(other, j)) &&
                !same_string(own->call->arguments[i].name, other->call->arguments[j].name))
                return false;
    return true;
}

const char *twins_unlike_bindings(const Source *source, const KernelCall *call, Arena *arena)
{
    if (!call->twin)
        return NULL;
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
static Barrier find_barrier(const Twin *twin)
{
    Barrier found = twin->kernel ? BARRIER_NONE : BARRIER_PERHAPS;
    for (size_t each = 0; twin->kernel && each < twin->parsed.declaration_count; each++) {
        Span text = twin->reached[each] ? twin->parsed.declarations[each].text : (Span){0};
        for (size_t i = 0; i < text.count; i++) {
            if (token_among(text.items[i], BARRIERS) && span_is(text, i + 1, "("))
                return BARRIER_FOUND;
            for (size_t j = 0; j < COUNT_OF(NEAR_BARRIERS); j++)
                found = strstr(text.items[i], NEAR_BARRIERS[j]) ? BARRIER_PERHAPS : found;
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
        if (find_barrier(&twins[api]) == BARRIER_FOUND &&
            find_barrier(&twins[other_api(api)]) == BARRIER_NONE)
            strings_printf(&sentences, arena,
                           "The %s kernel has a barrier, and the %s kernel's source shows none",
                           API_TITLES[api], API_TITLES[other_api(api)]);
    }
    return sentences.count ? strings_join(&sentences, ". ", arena) : NULL;
}
