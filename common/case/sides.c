#include "case/sides.h"

#include "case/calls.h"
#include "case/lines.h"
#include "geometry/launch_parse.h"

#include <strings.h>

typedef enum { KEY_FILE, KEY_CALL, KEY_FLAGS, KEY_EXTENT, KEY_OWN, KEY_COUNT } Key;

/* KEY_OWN has no counterpart in the other API. */
static const char *const KEYS[API_COUNT][KEY_COUNT] = {
    {"file", "call", "flags", "launch", "symbols"},
    {"file", "call", "flags", "global", "local"},
};

static const Entry *find_key(const CaseFile *file, Api api, Key key)
{
    return section_find(&file->sections[api], KEYS[api][key]);
}

typedef struct {
    Scope scope;
    int *count; /* of the sizes that have been read */
} SizeContext;

static Status read_size(const void *context, const char *text, uint64_t *size, Error *error)
{
    const SizeContext *sizes = context;
    ++*sizes->count;
    return expression_size(sizes->scope, text, size, error);
}

static Status identify_key(const char *name, Api api, size_t *key, Error *error)
{
    Api other = other_api(api);
    for (size_t i = KEY_EXTENT; i < KEY_COUNT; i++)
        if (strcasecmp(name, KEYS[other][i]) == 0)
            return FAIL(error, STATUS_USAGE, "'%s' belongs in [%s]; [%s] has '%s' and '%s'", name,
                        API_NAMES[other], API_NAMES[api], KEYS[api][KEY_EXTENT],
                        KEYS[api][KEY_OWN]);
    return choose_name("key", name, KEYS[api], KEY_COUNT, key, error);
}

static Status read_key(Values *values, const Side *side, Step *step, Api api, Key key,
                       const char *written, Error *error)
{
    Arena *arena = values->file->arena;
    KernelCall *call = &step->call;
    int axes = 0;
    SizeReader sizes = {read_size, &(SizeContext){values_scope(values), &axes}};
    const char *text = unquote(written, arena);
    if (key == KEY_FILE)
        return case_path(values->file, written, &step->source->path, error);
    if (key == KEY_CALL)
        return call_parse(values, side, api, text, call, error);
    if (key == KEY_FLAGS)
        return split_words(written, arena, &step->source->flags, error);
    if (api == API_CUDA)
        return key == KEY_EXTENT ? launch_parse(sizes, text, &call->launch, error)
                                 : symbols_parse(values, side, text, call, error);
    Launch *launch = &call->launch;
    if (key == KEY_OWN)
        launch->group_auto = strcasecmp(text, "auto") == 0 || strcasecmp(text, "NULL") == 0;
    if (key == KEY_EXTENT || !launch->group_auto)
        TRY(shape_parse(sizes, text, key == KEY_EXTENT ? &launch->extent : &launch->group, error));
    launch->dimensions = axes > launch->dimensions ? axes : launch->dimensions;
    return STATUS_OK;
}

static Status read_step(Values *values, const Side *side, Step *step, Api api, Error *error)
{
    const CaseFile *file = values->file;
    const Section *section = &file->sections[api];
    step->source = arena_copy(file->arena, &(Source){.folder = file->folder}, sizeof(Source));
    step->call.launch = (Launch){.api = api, .group = {{1, 1, 1}}, .group_auto = api == API_OPENCL};
    for (size_t i = 0; i < section->count; i++) {
        const Entry *entry = &section->entries[i];
        size_t key = 0;
        TRY(line_blame(identify_key(entry->key, api, &key, error), file, entry->line, error));
        TRY(entry_blame(read_key(values, side, step, api, (Key)key, entry->value, error), file,
                        entry, error));
    }
    for (Key key = KEY_FILE; key <= KEY_CALL; key++)
        if (!find_key(file, api, key))
            return line_blame(FAIL(error, STATUS_USAGE, "[%s] lacks the key '%s'", API_NAMES[api],
                                   KEYS[api][key]),
                              file, section->line, error);
    strings_add(&step->source->kernels, file->arena, step->call.kernel);
    return STATUS_OK;
}

/* CUDA has one block of dynamic shared memory where OpenCL has an argument for each array. */
static uint64_t local_bytes(const KernelCall *call)
{
    uint64_t total = 0;
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].kind == ARGUMENT_LOCAL &&
            __builtin_add_overflow(total, call->arguments[i].size, &total))
            return UINT64_MAX;
    return total;
}

static Status borrow_launch(const CaseFile *file, Step steps[API_COUNT], Api api, Error *error)
{
    Api other = other_api(api);
    const Entry *lender = find_key(file, other, KEY_EXTENT);
    if (!lender)
        return line_blame(FAIL(error, STATUS_USAGE,
                               "[%s] lacks the key '%s', and there is no other launch to convert",
                               API_NAMES[api], KEYS[api][KEY_EXTENT]),
                          file, file->sections[api].line, error);
    Launch *launch = &steps[api].call.launch, converted;
    TRY(line_blame(launch_convert(&steps[other].call.launch, api, &converted, error), file,
                   lender->line, error));
    if (api == API_OPENCL && find_key(file, api, KEY_OWN))
        launch->extent = converted.extent;
    else
        *launch = converted;
    if (api == API_CUDA)
        launch->shared_bytes = local_bytes(&steps[other].call);
    return STATUS_OK;
}

Status sides_read(Values *values, Side *side, Error *error)
{
    const CaseFile *file = values->file;
    if (!file->sections[SECTION_CUDA].line && !file->sections[SECTION_OPENCL].line)
        return line_blame(FAIL(error, STATUS_USAGE, "a case needs a [cuda] or an [opencl] section"),
                          file, 0, error);
    Step *steps = arena_allocate(file->arena, API_COUNT, sizeof *steps);
    for (Api api = 0; api < API_COUNT; api++)
        if (file->sections[api].line)
            TRY(read_step(values, side, &steps[api], api, error));
    for (Api api = 0; api < API_COUNT; api++)
        if (steps[api].source && !find_key(file, api, KEY_EXTENT))
            TRY(borrow_launch(file, steps, api, error));
    const Step *twin = &steps[other_api(side->target.api)];
    side->steps = &steps[side->target.api];
    side->step_count = side->steps->source != NULL;
    side->steps->twin = twin->source ? &twin->call.launch : NULL;
    if (side->step_count && twin->source) {
        side->steps->source->twin = twin->source;
        side->steps->call.twin = &twin->call;
    }
    return STATUS_OK;
}
