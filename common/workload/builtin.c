#include "workload/builtin.h"

#include "geometry/launch_parse.h"
#include "units/quantity.h"

#include <inttypes.h>

static const Builtin *const BUILTINS[] = {&BUILTIN_EMPTY, &BUILTIN_FFT, &BUILTIN_COUNT,
                                          &BUILTIN_SPIN, &BUILTIN_COPY};

/* Far beyond any device, and small enough that sums of sizes cannot overflow. */
static const uint64_t LARGEST_BUFFER = (uint64_t)1 << 53;

Status builtin_find(const char *name, const Builtin **builtin, Error *error)
{
    const char *names[COUNT_OF(BUILTINS)];
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        names[i] = BUILTINS[i]->name;
    size_t index;
    TRY(choose_name("workload", name, names, COUNT_OF(names), &index, error));
    *builtin = BUILTINS[index];
    return STATUS_OK;
}

Status builtin_load(const Builtin *builtin, const Setting *settings, size_t count, Arena *arena,
                    Side *side, Error *error)
{
    Builder builder = {.arena = arena, .side = side};
    for (size_t i = 0; i < MOST_PARAMETERS; i++) {
        const Setting *chosen = &builtin->defaults[i];
        for (size_t j = 0; j < count; j++)
            if (same_string(settings[j].name, builtin->defaults[i].name))
                chosen = &settings[j];
        builder.settings[i] = *chosen;
        if (chosen == &builtin->defaults[i] && chosen->name)
            strings_add(&side->defaulted, arena, chosen->name);
    }
    side->checks.after_timing = true;
    return error_within(builtin->build(&builder, error), error, "%s: ", builtin->name);
}

static void own_params_and_steps(Side *side, Arena *arena)
{
    side->params = params_copy(&side->params, arena);
    side->steps = arena_copy(arena, side->steps, side->step_count * sizeof *side->steps);
}

Case *builtin_copy(const Case *model, Arena *arena)
{
    Case *copy = arena_copy(arena, model, sizeof *model);
    copy->sides = arena_copy(arena, model->sides, model->side_count * sizeof *model->sides);
    for (size_t i = 0; i < copy->side_count; i++)
        own_params_and_steps(&copy->sides[i], arena);
    return copy;
}

static void set_shape(Params *params, const char *name, Shape shape, Arena *arena)
{
    if (shape.axis[1] == 1 && shape.axis[2] == 1)
        params_set_number(params, arena, name, (double)shape.axis[0]);
    else
        params_set_text(params, arena, name, shape_format(shape).text);
}

static Status set_launch(Step *step, Api api, const Launch *launch, Arena *arena, Error *error)
{
    Launch *twin = arena_allocate(arena, 1, sizeof *twin);
    step->twin = twin;
    TRY(launch_convert(launch, other_api(api), twin, error));
    return launch_convert(launch, api, &step->call.launch, error);
}

Status builtin_relaunch(Side *side, const Launch *launch, Arena *arena, Error *error)
{
    own_params_and_steps(side, arena);
    set_shape(&side->params, "grid", launch->extent, arena);
    set_shape(&side->params, "block", launch->group, arena);
    return set_launch(side->steps, side->target.api, launch, arena, error);
}

const char *builder_value(const Builder *builder, const char *name)
{
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        if (same_string(builder->settings[i].name, name))
            return builder->settings[i].value;
    return NULL;
}

Status take_count(Builder *builder, const char *name, uint64_t most, uint64_t *count, Error *error)
{
    TRY(error_within(parse_count(builder_value(builder, name), 1, most, count, error), error,
                     "%s: ", name));
    params_set_number(&builder->side->params, builder->arena, name, (double)*count);
    return STATUS_OK;
}

Status take_choice(Builder *builder, const char *name, const char *const *choices, size_t count,
                   size_t *index, Error *error)
{
    const char *value = builder_value(builder, name);
    if (value)
        TRY(choose_name(name, value, choices, count, index, error));
    params_set_text(&builder->side->params, builder->arena, name, choices[*index]);
    return STATUS_OK;
}

static Status take_shape(Builder *builder, const char *name, Shape *shape, Error *error)
{
    const char *value = builder_value(builder, name);
    TRY(error_within(shape_parse(PLAIN_SIZES, value, shape, error), error, "%s: ", name));
    for (size_t i = 0; i < AXES; i++)
        if (shape->axis[i] == 0)
            return FAIL(error, STATUS_USAGE, "%s: '%s' has a size of zero, so nothing would run",
                        name, value);
    set_shape(&builder->side->params, name, *shape, builder->arena);
    return STATUS_OK;
}

Status take_launch(Builder *builder, Launch *launch, Error *error)
{
    Shape grid, block;
    TRY(take_shape(builder, "grid", &grid, error));
    TRY(take_shape(builder, "block", &block, error));
    *launch = launch_cuda(grid, block);
    if (shape_total(launch_items(launch)) == UINT64_MAX)
        return FAIL(error, STATUS_USAGE, "grid x block overflows 64 bits");
    return STATUS_OK;
}

Status add_buffer(Builder *builder, BufferSpec buffer, uint64_t rows, uint64_t row, Error *error)
{
    Side *side = builder->side;
    if (row > LARGEST_BUFFER / type_size(buffer.type) / rows)
        return FAIL(error, STATUS_USAGE, "the buffer '%s' overflows: %" PRIu64 " x %" PRIu64 " %s",
                    buffer.name, rows, row, "values are more than any device holds");
    buffer.count = rows * row;
    *ARENA_PUSH(builder->arena, side->buffers, side->buffer_count) = buffer;
    return STATUS_OK;
}

Status add_kernel(Builder *builder, const char *file, const char *kernel, const Launch *launch,
                  const Argument *arguments, size_t count, Error *error)
{
    Arena *arena = builder->arena;
    Argument *kept = arena_copy(arena, arguments, count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        if (kept[i].kind == ARGUMENT_VALUE)
            kept[i].bytes = arena_copy(arena, kept[i].bytes, kept[i].size);
    Api api = builder->side->target.api;
    Source source = source_embedded(api, file);
    Step *step =
        add_step(builder, (Step){.source = arena_copy(arena, &source, sizeof source),
                                 .call = {kernel, .arguments = kept, .argument_count = count}});
    return set_launch(step, api, launch, arena, error);
}

Step *add_step(Builder *builder, Step step)
{
    Step *added = ARENA_PUSH(builder->arena, builder->side->steps, builder->side->step_count);
    *added = step;
    return added;
}
