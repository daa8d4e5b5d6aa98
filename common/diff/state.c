/* Which kernels keep state that a replay can neither read nor restore. */
#include "diff/kernels.h"

#include "source/parse.h"

static bool declares_variables(const Code *code, Arena *arena)
{
    Source source;
    Parsed parsed;
    Error unread;
    if (code_source(code, "/recorded", "program", arena, &source, &unread) != STATUS_OK ||
        source_parse(&source, API_OPENCL, arena, &parsed, &unread) != STATUS_OK)
        return true;
    for (const Declaration *own = parsed.declarations;
         own < parsed.declarations + parsed.declaration_count; own++)
        if (own->kind == DECLARES_VARIABLE
                ? !own->signature.count || !own->signature.items->in_constant_memory
                : span_find(own->body, "static") < own->body.count)
            return true;
    return false;
}

/* OpenCL C 1.2 has no variables. A cubin names the functions that it imports. */
static bool code_keeps_state(const Code *code, Arena *arena)
{
    static const char MALLOC[] = "\0malloc", FREE[] = "\0free";
    if (code->kind == CODE_CUBIN)
        return memmem(code->bytes, code->size, MALLOC, sizeof MALLOC) ||
               memmem(code->bytes, code->size, FREE, sizeof FREE);
    for (size_t i = 0; i < code->part_count; i++)
        if (code_keeps_state(code->parts[i], arena))
            return true;
    return strstr(code->flags, "-cl-std=") && !strstr(code->flags, "-cl-std=CL1") &&
           (code->kind != CODE_SOURCE || declares_variables(code, arena));
}

bool *kernels_keep_state(const Recording *recording, const KernelList *kernels, Arena *arena)
{
    enum { UNKNOWN, STATELESS, STATEFUL };
    bool *keeps = arena_allocate(arena, kernels->count, sizeof *keeps);
    Arena own = {0};
    char *by_code = arena_allocate(&own, recording->code_count, 1);
    for (size_t i = 0; i < recording->kernel_count; i++) {
        const Code *code = recording->kernels[i]->code;
        if (!code || !kernels->of_recorded[i])
            continue;
        if (by_code[code->index] == UNKNOWN)
            by_code[code->index] = code_keeps_state(code, &own) ? STATEFUL : STATELESS;
        keeps[kernels->of_recorded[i] - kernels->items] |= by_code[code->index] == STATEFUL;
    }
    arena_release(&own);
    return keeps;
}
