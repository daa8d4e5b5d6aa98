#include "run/artefacts.h"

#include "base/files.h"
#include "workload/npy.h"

#include <string.h>
#include <unistd.h>

static const char *output_path(const char *folder, const char *stem, const char *side,
                               const BufferSpec *buffer, Arena *arena)
{
    return arena_printf(arena, "%s/%s-%s-%s.npy", folder, stem, side, buffer->name);
}

const char *artefacts_output_path(const Artefacts *artefacts, const char *stem, const Side *side,
                                  const BufferSpec *buffer, bool wrong, Arena *arena)
{
    const char *name = arena_printf(arena, "%s%s", side->name, wrong ? "-wrong" : "");
    return output_path(artefacts->outputs, stem, name, buffer, arena);
}

const char *artefacts_ptx_path(const Artefacts *artefacts, const char *stem, const Side *side,
                               Arena *arena)
{
    return arena_printf(arena, "%s/%s-%s.ptx", artefacts->ptx, stem, side->name);
}

Status artefacts_save_outputs(const Artefacts *artefacts, const char *stem,
                              const PreparedSide *prepared, bool wrong, Error *error)
{
    Arena arena = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < prepared->side->buffer_count && status == STATUS_OK; i++) {
        const BufferSpec *buffer = &prepared->side->buffers[i];
        if (artefacts->outputs && prepared->outputs[i])
            status = npy_write(
                artefacts_output_path(artefacts, stem, prepared->side, buffer, wrong, &arena),
                buffer->type, buffer->count, prepared->outputs[i], error);
    }
    arena_release(&arena);
    return status;
}

Status artefacts_save_ptx(const Artefacts *artefacts, const char *stem,
                          const PreparedSide *prepared, Error *error)
{
    const JobFacts *facts = prepared_facts(prepared, 0);
    if (!artefacts->ptx)
        return STATUS_OK;
    if (!facts->ptx)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "No PTX was saved: only a case file's kernel on NVIDIA has any.");
    Arena arena = {0};
    const char *path = artefacts_ptx_path(artefacts, stem, prepared->side, &arena);
    Status status = file_write(path, facts->ptx, strlen(facts->ptx), error);
    arena_release(&arena);
    return status;
}

Status artefacts_expect(const Artefacts *artefacts, const char *stem, Side *side, Arena *arena,
                        Error *error)
{
    Api api = side->target.api;
    for (size_t i = 0; artefacts->expected && i < side->buffer_count; i++) {
        BufferSpec *buffer = &side->buffers[i];
        if (!buffer_is_output(buffer))
            continue;
        const char *other =
            output_path(artefacts->expected, stem, API_NAMES[other_api(api)], buffer, arena);
        const char *own = output_path(artefacts->expected, stem, API_NAMES[api], buffer, arena);
        const char *path = access(other, F_OK) == 0 ? other : own;
        if (access(path, F_OK) != 0)
            return FAIL(error, STATUS_USAGE, "--expect: there is neither %s nor %s", other, own);
        buffer->saved = (Fill){.kind = FILL_FILE, .path = path};
        TRY(fill_file_check(path, buffer->type, buffer->count, error));
    }
    return STATUS_OK;
}
