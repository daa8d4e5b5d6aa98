#include "case/case_file.h"

#include "base/files.h"

#include <strings.h>

Status case_file_read(const char *path, Arena *arena, CaseFile *file, Error *error)
{
    Text contents = {0};
    Status status = file_read(path, LARGEST_CASE_FILE, &contents, error);
    if (status == STATUS_OK)
        status = sections_read(path, &contents, arena, file, error);
    text_release(&contents);
    return status;
}

static Choices choices_for(SideName name, const Setting *settings, size_t count)
{
    return (Choices){&DIALECTS[name.api], settings, count, side_key(name, NULL, KEY_VALUES),
                     side_key(name, NULL, KEY_TYPES)};
}

static Status read_names(SideReader *reader, const Setting *settings, size_t count, Error *error)
{
    Choices choices = choices_for(reader->name, settings, count);
    TRY(values_read(reader->name.file, &choices, &reader->values, &reader->side->params, error));
    TRY(buffers_read(&reader->values, reader->side, error));
    return views_read(&reader->values, reader->side, error);
}

/* The other API's variant of that name, or else its plain side. A side with other steps is no twin:
 * its kernels may do other shares of the work, in other loops. */
static bool find_twin(SideName own, SideName *twin)
{
    *twin = (SideName){own.file, other_api(own.api), NULL};
    Strings variants = side_variants(own.file, twin->api);
    for (size_t i = 0; own.variant && i < variants.count; i++)
        if (variants.items[i] && strcasecmp(variants.items[i], own.variant) == 0)
            twin->variant = variants.items[i];
    const Entry *mine = side_key(own, NULL, KEY_STEPS), *theirs = side_key(*twin, NULL, KEY_STEPS);
    return (twin->variant || (variants.count && !variants.items[0])) &&
           same_string(mine ? mine->value : NULL, theirs ? theirs->value : NULL);
}

static Status read_steps(SideReader *own, const Setting *settings, size_t count, Error *error)
{
    SideReader other = {.side = &(Side){0}},
               *twin = find_twin(own->name, &other.name) ? &other : NULL;
    if (twin)
        TRY(read_names(twin, settings, count, error));
    const Entry *steps = side_key(own->name, NULL, KEY_STEPS);
    if (steps)
        return sequence_read(own, twin, steps, error);
    Step *step = ARENA_PUSH(own->name.file->arena, own->side->steps, own->side->step_count);
    return kernel_step_read(own, twin, NULL, (FirstTurn[2]){0}, step, error);
}

Status case_file_side(const CaseFile *file, const Setting *settings, size_t setting_count,
                      Side *side, Error *error)
{
    side_set_user_defaults(side);
    side->types_vary = file->sections[SECTION_TYPES].count > 0;
    SideReader own = {{file, side->target.api, side->variant}, .side = side};
    TRY(read_names(&own, settings, setting_count, error));
    TRY(side_keys_check(file, error));
    if (side_variants(file, side->target.api).count)
        TRY(read_steps(&own, settings, setting_count, error));
    TRY(reference_read(file, choices_for(own.name, settings, setting_count), side, error));
    return verify_read(&own.values, side, error);
}

Status case_file_values(const CaseFile *file, const Setting *settings, size_t setting_count,
                        Side *side, Values *values, Error *error)
{
    Choices choices =
        choices_for((SideName){file, side->target.api, side->variant}, settings, setting_count);
    return values_read(file, &choices, values, &side->params, error);
}
