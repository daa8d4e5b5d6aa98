/* A case that loads must keep the promises of model/case.h. */
#include "case/case_file.h"
#include "fuzz/fuzz.h"
#include "model/case.h"

/* The files that a case names are sought beside it. run.sh starts in the project's root. */
static const char PATH[] = "tests/cases/fuzzed.ini";

/* Leaves a slash only where it is a division, so that no path leads out of that folder. */
static void confine_paths(Text *text)
{
    for (size_t i = 0; i < text->length; i++) {
        char *at = &text->bytes[i];
        if ((*at == '/' && at[1] != ' ') || (*at == '\\' && at[1] != '\n'))
            *at = '_';
    }
}

static void check_step(const Side *side, const Step *step)
{
    const KernelCall *call = &step->call;
    MUST(step->kind == STEP_KERNEL
             ? call->launch.api == side->target.api && *step->source->path == '/'
             : step->to < side->buffer_count);
    MUST(!side_is_sequence(side) || step->id < side->step_names.count);
    for (size_t i = 0; i < call->argument_count; i++)
        MUST(call->arguments[i].kind == ARGUMENT_BUFFER
                 ? call->arguments[i].buffer < side->buffer_count
             : call->arguments[i].kind == ARGUMENT_VIEW
                 ? !call->arguments[i].view->image.dimensions ||
                       call->arguments[i].view->buffer < side->buffer_count
                 : call->arguments[i].size > 0);
}

static void check_side(const Side *side, Arena *arena)
{
    for (size_t i = 0; i < side->buffer_count; i++) {
        const BufferSpec *buffer = &side->buffers[i];
        MUST(buffer->count > 0 && buffer->count <= SIZE_MAX / type_size(buffer->type));
        MUST(buffer->role == ROLE_SCRATCH ||
             (buffer->role == ROLE_OUT) == (buffer->fill.kind == FILL_NONE));
        uint64_t value;
        Error error = {""};
        accepted(side_input(side, buffer, 0, 1, &value, &error), &error);
    }
    StepList steps = side_launches(side, false, arena);
    MUST(steps.count <= MOST_RUN_STEPS);
    for (size_t i = 0; i < steps.count; i++)
        check_step(side, steps.items[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Error error = {""};
    Text text = {0};
    text_append(&text, (const char *)data, size);
    confine_paths(&text);
    CaseFile file;
    bool is_read = accepted(sections_read(PATH, &text, &arena, &file, &error), &error);
    for (Api api = 0; api < API_COUNT && is_read; api++) {
        Strings variants = side_variants(&file, api);
        Side side = {.target.api = api,
                     .variant = variants.count ? variants.items[variants.count - 1] : NULL};
        if (accepted(case_file_side(&file, NULL, 0, &side, &error), &error))
            check_side(&side, &arena);
    }
    text_release(&text);
    arena_release(&arena);
    return 0;
}
