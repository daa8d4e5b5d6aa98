#include "explain/ptx.h"

#include "explain/side_code.h"
#include "verify/prepared_side.h"

#include <stdlib.h>
#include <string.h>

enum { LOCAL_ALIGNMENT = 128 }; /* of OpenCL's largest type */
enum { MOST_PROGRAMS = 64 };    /* CUDA compiles each of them */

/* CUDA refuses a whole module for one kernel that it cannot run, even if that is never launched. */
static const char *without_other_kernels(const char *ptx, const char *kernel, Arena *arena)
{
    Text out = {0};
    for (const char *entry; (entry = strstr(ptx, ".entry "));) {
        const char *name = entry + strlen(".entry "),
                   *line = memrchr(ptx, '\n', (size_t)(entry - ptx));
        const char *body = name + strcspn(name, "{;"),
                   *last = *body == '{' ? strstr(body, "\n}") : NULL;
        const char *end = last ? last + strlen("\n}") : body + (*body != '\0');
        bool wanted = strcspn(name, "( \t\n") == strlen(kernel) && starts_with(name, kernel);
        text_append(&out, ptx, (size_t)((wanted ? end : line ? line : ptx) - ptx));
        ptx = end;
    }
    text_add(&out, ptx);
    return text_finish(&out, arena);
}

/* OpenCL's runtime leaves the offsets and the number of groups in %envreg, and CUDA's does not. */
static Status replace_environment(const char **ptx, Arena *arena, Error *error)
{
    static const char *const VALUES[] = {"0", "0",         "0",         "0",        "0",
                                         "0", "%nctaid.x", "%nctaid.y", "%nctaid.z"};
    for (const char *at; (at = strstr(*ptx, "%envreg"));) {
        char *end;
        size_t number = strtoul(at + strlen("%envreg"), &end, 10);
        if (number >= COUNT_OF(VALUES))
            return FAIL(error, STATUS_UNAVAILABLE,
                        "OpenCL's PTX reads %.*s, which CUDA does not set", (int)(end - at), at);
        *ptx = arena_printf(arena, "%.*s%s%s", (int)(at - *ptx), *ptx, VALUES[number], end);
    }
    return STATUS_OK;
}

/* A __local argument is an address that OpenCL's runtime chooses. Each load of one becomes the
 * address of its place in CUDA's dynamic shared memory. */
static const char *place_local(const char *ptx, const char *parameter, uint64_t offset,
                               Arena *arena)
{
    Text out = {0};
    for (const char *use; (use = strstr(ptx, parameter)); ptx = use + strlen(parameter)) {
        const char *line = memrchr(ptx, '\n', (size_t)(use - ptx));
        const char *target = line ? memchr(line, '%', (size_t)(use - line)) : NULL;
        if (!target) {
            text_append(&out, ptx, (size_t)(use - ptx) + strlen(parameter));
            continue;
        }
        int length = (int)strcspn(target, ",");
        text_append(&out, ptx, (size_t)(line - ptx));
        text_printf(&out, "\n\tmov.u64 %.*s, twinbench_local;\n\tadd.u64 %.*s, %.*s, %llu", length,
                    target, length, target, length, target, (unsigned long long)offset);
    }
    text_add(&out, ptx);
    return text_finish(&out, arena);
}

/* CUDA refuses a kernel with a parameter that points into shared memory, even an unused one. */
static const char *declare_local(const char *original, Arena *arena)
{
    char *ptx = arena_string(arena, original);
    for (char *at = ptx; (at = strstr(at, ".ptr .shared"));)
        for (const char *letter = ".ptr .global"; *letter; letter++)
            *at++ = *letter;
    const char *header = strstr(ptx, ".address_size");
    int length = header ? (int)((size_t)(header - ptx) + strcspn(header, "\n")) : 0;
    return arena_printf(arena, "%.*s\n.extern .shared .align %d .b8 twinbench_local[];%s", length,
                        ptx, LOCAL_ALIGNMENT, ptx + length);
}

static uint64_t aligned(uint64_t bytes)
{
    return (bytes + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
}

Status ptx_for_cuda(const char **code, const KernelCall *opencl, Arena *arena, Error *error)
{
    const char *ptx = without_other_kernels(*code, opencl->kernel, arena);
    uint64_t offset = 0;
    bool is_plain =
        !opencl->global_offset[0] && !opencl->global_offset[1] && !opencl->global_offset[2];
    for (size_t i = 0; i < opencl->argument_count; i++)
        is_plain &= opencl->arguments[i].kind != ARGUMENT_VIEW;
    if (!is_plain)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "CUDA cannot pass an image or a global offset to OpenCL's PTX");
    TRY(replace_environment(&ptx, arena, error));
    if (strstr(ptx, ".ptr .const"))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "CUDA cannot pass a __constant pointer to OpenCL's PTX");
    for (size_t i = 0; i < opencl->argument_count; i++) {
        if (opencl->arguments[i].kind != ARGUMENT_LOCAL)
            continue;
        ptx = place_local(ptx, arena_printf(arena, "[%s_param_%zu]", opencl->kernel, i), offset,
                          arena);
        offset += aligned(opencl->arguments[i].size);
    }
    *code = offset ? declare_local(ptx, arena) : ptx;
    return STATUS_OK;
}

Status ptx_call_for_cuda(KernelCall *call, Shape group, Arena *arena, Error *error)
{
    static const uint64_t UNUSED_ADDRESS = 0;
    Launch launch = call->launch;
    if (launch.group_auto) {
        launch.group = group;
        launch.group_auto = false;
    }
    TRY(launch_convert(&launch, API_CUDA, &call->launch, error));
    call->arguments = arena_copy(arena, call->arguments, call->argument_count * sizeof(Argument));
    for (Argument *argument = call->arguments; argument < call->arguments + call->argument_count;
         argument++) {
        if (argument->kind != ARGUMENT_LOCAL)
            continue;
        call->launch.shared_bytes += aligned(argument->size);
        *argument = argument_value(&UNUSED_ADDRESS, sizeof UNUSED_ADDRESS);
    }
    return STATUS_OK;
}

/* The places of its __local arguments are written into a kernel's PTX. */
static bool share_ptx(const Step *a, const Step *b)
{
    bool same = a->source == b->source && same_string(a->call.kernel, b->call.kernel);
    for (size_t i = 0; same && i < a->call.argument_count; i++)
        same = a->call.arguments[i].kind != ARGUMENT_LOCAL ||
               a->call.arguments[i].size == b->call.arguments[i].size;
    return same;
}

static Status borrow_source(const PreparedSide *prepared, const Step *step, Arena *arena,
                            Source *borrowed, Error *error)
{
    const char *ptx = NULL;
    for (size_t i = 0; i < prepared->firsts.count && !ptx; i++)
        if (prepared->firsts.items[i].step->source == step->source)
            ptx = prepared_facts(prepared, i)->ptx;
    if (!ptx)
        return FAIL(error, STATUS_UNAVAILABLE, "only NVIDIA's OpenCL compiles to PTX");
    TRY(ptx_for_cuda(&ptx, &step->call, arena, error));
    *borrowed = (Source){.code = ptx};
    return STATUS_OK;
}

/* Makes each launch of `copy`, which is a copy of the prepared side, one for CUDA. */
static Status borrow(const PreparedSide *prepared, const Side *cuda, const Side *copy, Arena *arena,
                     Error *error)
{
    StepList from = side_kernels(prepared->side, false, arena),
             to = side_kernels(copy, false, arena), twins = side_kernels(cuda, false, arena);
    Source *sources = arena_allocate(arena, MOST_PROGRAMS, sizeof *sources);
    const Step *firsts[MOST_PROGRAMS] = {0};
    for (size_t i = 0; i < from.count; i++) {
        size_t at = 0;
        while (at < MOST_PROGRAMS && firsts[at] && !share_ptx(firsts[at], from.items[i]))
            at++;
        if (at == MOST_PROGRAMS)
            return FAIL(error, STATUS_UNAVAILABLE, "its PTX would make more than %d programs",
                        MOST_PROGRAMS);
        if (!firsts[at])
            TRY(borrow_source(prepared, from.items[i], arena, &sources[at], error));
        firsts[at] = from.items[i];
        to.items[i]->source = &sources[at];
        TRY(ptx_call_for_cuda(&to.items[i]->call,
                              twins.items[i < twins.count ? i : 0]->call.launch.group, arena,
                              error));
    }
    return STATUS_OK;
}

Status ptx_run_under_cuda(DeviceSet *devices, Side *sides, Result *part, Error *error)
{
    size_t opencl = sides[0].target.api == API_OPENCL ? 0 : 1;
    Side copy = side_copy(&sides[opencl], &part->arena);
    OpenDevice *device;
    PreparedSide prepared;
    TRY(device_set_open(devices, copy.target, part, &device, error));
    Status status = prepared_build(&prepared, device, &sides[opencl], MATH_DEFAULT, error);
    if (status == STATUS_OK)
        status = prepared_open(&prepared, false, error);
    if (status == STATUS_OK)
        status = borrow(&prepared, &sides[1 - opencl], &copy, &part->arena, error);
    prepared_close(&prepared);
    copy.target = sides[1 - opencl].target;
    sides[opencl] = copy;
    return status;
}
