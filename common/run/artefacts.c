#include "run/artefacts.h"

#include "base/files.h"
#include "base/host.h"
#include "model/fields.h"
#include "model/npy.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *npy_path(const char *folder, const char *stem, const char *side,
                            const char *field, Arena *arena)
{
    return arena_printf(arena, "%s/%s-%s-%s.npy", folder, stem, side, field);
}

static const char *output_path(const Artefacts *artefacts, const char *stem, const Side *side,
                               const char *field, bool wrong, Arena *arena)
{
    const char *name = arena_printf(arena, "%s%s", side->name, wrong ? "-wrong" : "");
    return npy_path(artefacts->outputs, stem, name, field, arena);
}

static const char *ptx_path(const Artefacts *artefacts, const char *stem, const Side *side,
                            const char *step, Arena *arena)
{
    return arena_printf(arena, "%s/%s-%s%s%s.ptx", artefacts->ptx, stem, side->name,
                        step ? "-" : "", step ? step : "");
}

static void add_path(ArtefactPaths *paths, const char *option, const char *path, Arena *arena)
{
    strings_add(&paths->paths, arena, path);
    strings_add(&paths->options, arena, option);
}

ArtefactPaths artefacts_paths(const Artefacts *artefacts, const char *stem, const Side *side,
                              Arena *arena)
{
    ArtefactPaths paths = {0};
    StepList steps = artefacts->ptx ? side_launches(side, true, arena) : (StepList){0};
    for (size_t i = 0; i < steps.count; i++)
        add_path(&paths, "dump", ptx_path(artefacts, stem, side, steps.items[i]->name, arena),
                 arena);
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        for (size_t i = 0; i < field_count(buffer); i++) {
            const char *field = field_of(buffer, i).name;
            if (artefacts->inputs && buffer->fill.kind != FILL_NONE)
                add_path(&paths, "save-inputs",
                         npy_path(artefacts->inputs, stem, "input", field, arena), arena);
            for (int wrong = 0; wrong <= 1 && artefacts->outputs && buffer_is_output(buffer);
                 wrong++)
                add_path(&paths, "save-outputs",
                         output_path(artefacts, stem, side, field, wrong, arena), arena);
        }
    return paths;
}

Status artefacts_save_input(const Side *side, const BufferSpec *field, const char *path,
                            Error *error)
{
    void *values;
    TRY(host_allocate(buffer_bytes(field), &values, error));
    Status status = side_input(side, field, 0, buffer_scalars(field), values, error);
    if (status == STATUS_OK)
        status = npy_write(path, field->type, field->count, values, error);
    free(values);
    return status;
}

Status artefacts_save_inputs(const Artefacts *artefacts, const Case *model, Arena *arena,
                             Error *error)
{
    const Side *side = model->sides;
    while (!side->step_count && side + 1 < model->sides + model->side_count)
        side++;
    TRY(folder_create(artefacts->inputs, error));
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        for (size_t i = 0; buffer->fill.kind != FILL_NONE && i < field_count(buffer); i++) {
            BufferSpec field = field_of(buffer, i);
            TRY(artefacts_save_input(
                side, &field, npy_path(artefacts->inputs, model->stem, "input", field.name, arena),
                error));
        }
    return STATUS_OK;
}

Status artefacts_save_outputs(const Artefacts *artefacts, const char *stem,
                              const PreparedSide *prepared, bool wrong, Error *error)
{
    Arena arena = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; artefacts->outputs && i < prepared->side->buffer_count; i++) {
        const BufferSpec *buffer = &prepared->side->buffers[i];
        for (size_t j = 0; prepared->outputs[i] && j < field_count(buffer) && status == STATUS_OK;
             j++) {
            BufferSpec field = field_of(buffer, j);
            status = npy_write(
                output_path(artefacts, stem, prepared->side, field.name, wrong, &arena), field.type,
                field.count, field_values(buffer, j, prepared->outputs[i]), error);
        }
    }
    arena_release(&arena);
    return status;
}

static bool begins_program(const PreparedJobs *firsts, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (firsts->items[i].step->source == firsts->items[index].step->source)
            return false;
    return true;
}

Status artefacts_save_ptx(const Artefacts *artefacts, const char *stem,
                          const PreparedSide *prepared, Error *error)
{
    Arena arena = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; artefacts->ptx && i < prepared->firsts.count && status == STATUS_OK; i++) {
        const char *ptx = prepared_facts(prepared, i)->ptx,
                   *step = prepared->firsts.items[i].step->name;
        if (!ptx)
            status = FAIL(error, STATUS_UNAVAILABLE,
                          "No PTX was saved: only a case file's kernel on NVIDIA has any.");
        else if (begins_program(&prepared->firsts, i))
            status = file_write(ptx_path(artefacts, stem, prepared->side, step, &arena), ptx,
                                strlen(ptx), error);
    }
    arena_release(&arena);
    return status;
}

/* The file's own type, where the side that saved it may have held the field in another. */
static Scalar saved_type(const Side *side, Scalar held, const char *path)
{
    Error unread;
    if (!side->types_vary || fill_file_count(path, held, &(size_t){0}, &unread) == STATUS_OK)
        return held;
    for (Scalar scalar = SCALAR_CHAR; scalar <= SCALAR_DOUBLE; scalar++)
        if (scalar_is_real(scalar) == scalar_is_real(held) &&
            fill_file_count(path, scalar, &(size_t){0}, &unread) == STATUS_OK)
            return scalar;
    return held;
}

static Status find_saved(const Artefacts *artefacts, const char *stem, const Side *side,
                         BufferSpec field, Arena *arena, Fill *saved, Error *error)
{
    Api api = side->target.api;
    const char *folder = artefacts->expected;
    const char *other = npy_path(folder, stem, API_NAMES[other_api(api)], field.name, arena);
    const char *own = npy_path(folder, stem, API_NAMES[api], field.name, arena);
    if (artefacts->expects_own || (side->variant && access(own, F_OK) != 0))
        own = npy_path(folder, stem, side->name, field.name, arena);
    const char *path = !artefacts->expects_own && access(other, F_OK) == 0 ? other : own;
    if (access(path, F_OK) != 0)
        return FAIL(error, STATUS_USAGE, "--expect: there is neither %s nor %s", other, own);
    field.type.scalar = saved_type(side, field.type.scalar, path);
    *saved = (Fill){.kind = FILL_FILE, .path = path, .made_as = field.type.scalar};
    return fill_file_check(path, field.type, field.count, error);
}

Status artefacts_expect(const Artefacts *artefacts, const char *stem, Side *side, Arena *arena,
                        Error *error)
{
    for (size_t i = 0; artefacts->expected && i < side->buffer_count; i++) {
        BufferSpec *buffer = &side->buffers[i];
        if (!buffer_is_output(buffer))
            continue;
        Fill *fills = arena_allocate(arena, field_count(buffer), sizeof *fills);
        for (size_t j = 0; j < field_count(buffer); j++)
            TRY(find_saved(artefacts, stem, side, field_of(buffer, j), arena, &fills[j], error));
        buffer->saved = buffer->field_count ? (Fill){FILL_FIELDS, .fields = fills} : *fills;
    }
    return STATUS_OK;
}
