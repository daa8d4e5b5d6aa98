#include "tune/space.h"

#include "base/random.h"
#include "result/matching.h"

/* With the last axis changing fastest. */
static Setting *settings_of(const Space *space, size_t combination, Arena *arena)
{
    Setting *settings = arena_allocate(arena, space->axis_count, sizeof *settings);
    for (size_t i = space->axis_count; i-- > 0;) {
        const SetOption *set = &space->axes[i].set;
        settings[i] = (Setting){set->name, set->values.items[combination % set->values.count]};
        combination /= set->values.count;
    }
    return settings;
}

/* A copy of the file that allocates in `arena` whatever is read from it. */
static const CaseFile *file_in(const CaseFile *file, Arena *arena)
{
    CaseFile *copy = arena_copy(arena, file, sizeof *file);
    copy->arena = arena;
    copy->named = arena_allocate(arena, 1, sizeof *copy->named);
    return copy;
}

static Side blank_side(const Side *start)
{
    return (Side){.name = start->name, .target = start->target, .variant = start->variant};
}

/* A value that could not be read is given as it was typed. */
static Params searched_values(const Space *space, const Setting *settings, const Params *params,
                              Arena *arena)
{
    Params found = {0};
    for (size_t i = 0; i < space->axis_count; i++) {
        const char *name = space->axes[i].set.name;
        const Param *param = params_find(params, name);
        if (!space->axes[i].searched)
            continue;
        if (param && !param->text)
            params_set_number(&found, arena, name, param->number);
        else
            params_set_text(&found, arena, name, param ? param->text : settings[i].value);
    }
    return found;
}

Params space_settings(const Space *space, size_t candidate, Arena *arena)
{
    Arena scratch = {0};
    const Setting *settings = settings_of(space, space->combinations[candidate], &scratch);
    Side side = blank_side(space->start);
    (void)case_file_values(file_in(space->file, &scratch), settings, space->axis_count, &side,
                           &(Values){0}, &(Error){""});
    Params found = searched_values(space, settings, &side.params, arena);
    arena_release(&scratch);
    return found;
}

Params space_start_settings(const Space *space, Arena *arena)
{
    return searched_values(space, settings_of(space, 0, arena), &space->start->params, arena);
}

Status space_side(const Space *space, size_t candidate, Arena *arena, Side *side, Error *error)
{
    *side = blank_side(space->start);
    return case_file_side(file_in(space->file, arena),
                          settings_of(space, space->combinations[candidate], arena),
                          space->axis_count, side, error);
}

static Status blame_constraint(Status status, const Space *space, const Setting *settings,
                               Error *error)
{
    Text values = {0};
    for (size_t i = 0; i < space->axis_count && status != STATUS_OK; i++)
        text_printf(&values, "%s%s=%s", i ? ", " : ", with ", settings[i].name, settings[i].value);
    status = error_within(status, error, "--where%s: ", text_string(&values));
    text_release(&values);
    return status;
}

/* Adds the combination, unless it is a repeat or is excluded. A setting that cannot be read is an
 * error. One that only makes another value unreadable is added, and turns out to be illegal.
 * `seen` holds values and not settings, since 16 and 2^4 are the same candidate. */
static Status consider(Space *space, size_t combination, const Strings *constraints, KeyMap *seen,
                       Arena *scratch, Error *error)
{
    const Setting *settings = settings_of(space, combination, scratch);
    Side side = blank_side(space->start);
    Values values = {0};
    Status status = case_file_values(file_in(space->file, scratch), settings, space->axis_count,
                                     &side, &values, error);
    if (status != STATUS_OK && values.setting_failed)
        return status;
    if (status == STATUS_OK &&
        *keymap_intern(seen, params_key(&side.params, NULL, scratch), combination) != combination)
        return STATUS_OK;
    bool holds = true;
    for (size_t i = 0; i < constraints->count && holds && status == STATUS_OK; i++)
        TRY(blame_constraint(
            constraint_holds(values_scope(&values), constraints->items[i], scratch, &holds, error),
            space, settings, error));
    space->excluded += !holds;
    if (!holds)
        return STATUS_OK;
    space->combinations[space->count++] = combination;
    if (status == STATUS_OK && params_equal(&side.params, &space->start->params)) {
        space->combinations[space->count - 1] = space->combinations[0];
        space->combinations[0] = combination;
        space->has_start = true;
    }
    return STATUS_OK;
}

static void shuffle(size_t *items, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        size_t other = random_bits(0, i) % i, moved = items[other];
        items[other] = items[i - 1];
        items[i - 1] = moved;
    }
}

Status space_list(Space *space, const Strings *constraints, Arena *arena, Error *error)
{
    size_t total = 1;
    for (size_t i = 0; i < space->axis_count; i++) {
        total *= space->axes[i].set.values.count;
        if (total > MOST_COMBINATIONS)
            return FAIL(error, STATUS_USAGE,
                        "--set gives a side more than %d combinations, which is the limit; list "
                        "fewer values",
                        MOST_COMBINATIONS);
    }
    space->combinations = arena_allocate(arena, total, sizeof *space->combinations);
    KeyMap seen = {.arena = arena};
    Status status = STATUS_OK;
    for (size_t i = 0; i < total && status == STATUS_OK; i++) {
        Arena scratch = {0};
        status = consider(space, i, constraints, &seen, &scratch, error);
        arena_release(&scratch);
    }
    TRY(status);
    if (!space->count)
        return FAIL(error, STATUS_USAGE, "--where excludes all %zu combinations of %s",
                    space->excluded, space->start->name);
    shuffle(space->combinations + space->has_start, space->count - space->has_start);
    return STATUS_OK;
}
