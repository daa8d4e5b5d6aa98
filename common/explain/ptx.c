#include "explain/ptx.h"

#include <stdlib.h>
#include <string.h>

enum { LOCAL_ALIGNMENT = 128 }; /* of OpenCL's largest type */

/* OpenCL's runtime leaves the offsets and the number of groups in %envreg, and CUDA's does not. */
static const char *environment_register(long number)
{
    static const char *const GROUP_COUNTS[] = {"%nctaid.x", "%nctaid.y", "%nctaid.z"};
    if (number < 6)
        return "0";
    return number < 9 ? GROUP_COUNTS[number - 6] : NULL;
}

static Status replace_environment(const char *ptx, Text *out, Error *error)
{
    for (const char *at; (at = strstr(ptx, "%envreg"));) {
        char *end;
        const char *value = environment_register(strtol(at + strlen("%envreg"), &end, 10));
        if (!value)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "OpenCL's PTX reads %.*s, which CUDA does not set", (int)(end - at), at);
        text_append(out, ptx, (size_t)(at - ptx));
        text_add(out, value);
        ptx = end;
    }
    text_add(out, ptx);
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

Status ptx_call_for_cuda(const char **code, const KernelCall *opencl, Shape group, Arena *arena,
                         KernelCall *cuda, Error *error)
{
    static const uint64_t UNUSED_ADDRESS = 0;
    Launch launch = opencl->launch;
    if (launch.group_auto) {
        launch.group = group;
        launch.group_auto = false;
    }
    *cuda = (KernelCall){opencl->kernel, .argument_count = opencl->argument_count,
                         .arguments = arena_copy(arena, opencl->arguments,
                                                 opencl->argument_count * sizeof(Argument))};
    TRY(launch_convert(&launch, API_CUDA, &cuda->launch, error));
    Text text = {0};
    Status status = replace_environment(*code, &text, error);
    const char *ptx = text_finish(&text, arena);
    TRY(status);
    for (size_t i = 0; i < cuda->argument_count; i++) {
        Argument *argument = &cuda->arguments[i];
        if (argument->kind != ARGUMENT_LOCAL)
            continue;
        ptx = place_local(ptx, arena_printf(arena, "[%s_param_%zu]", opencl->kernel, i),
                          cuda->launch.shared_bytes, arena);
        cuda->launch.shared_bytes +=
            (argument->size + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
        *argument = argument_value(&UNUSED_ADDRESS, sizeof UNUSED_ADDRESS);
    }
    *code = cuda->launch.shared_bytes ? declare_local(ptx, arena) : ptx;
    return STATUS_OK;
}
