#include "reproduce/reproduce.h"

#include "diff/races.h"
#include "diff/runs.h"

/* What the parts so far come to. */
typedef struct {
    size_t count;
    Status status;     /* the worst that a part ended with */
    bool uses_targets; /* some part is of the API that --on names */
} Totals;

/* The sides are those of the first part. The launches are of all. */
static void add_sides(const Part *part, Result *result)
{
    const Recording *recording = part->recording;
    ProgramResult *program = result->program;
    Arena *arena = &result->arena;
    for (size_t i = 0; i < 2; i++)
        program->sides[i].launches += (double)recording->launch_count;
    if (recording->part)
        return;
    const char *device = *recording->device ? arena_string(arena, recording->device) : NULL;
    program->replayed->recorded_on = device;
    program->replayed->parts = recording->part_count;
    for (size_t i = 0; i < 2; i++) {
        ProgramSide *side = &program->sides[i];
        const PartSide *own =
            i + part->side_count > 1 ? &part->sides[i + part->side_count - 2] : NULL;
        side->command = recorded_command(recording, arena);
        side->api = API_NAMES[recording->api];
        side->device = own ? result_keep(result, own->info.name) : device;
        side->name = !own           ? "recorded"
                     : side->device ? result_keep(result, target_label(own->target))
                                    : "replayed";
    }
}

static Status check_targets(const Recording *recording, const TargetNames *targets, Totals *totals,
                            Error *error)
{
    totals->uses_targets |= !targets->count || targets->items->api == recording->api;
    if (totals->uses_targets || recording->part + 1 < recording->part_count)
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE, "--on: this is a recording of %s, so it cannot run on %s",
                API_TITLES[recording->api], target_label(*targets->items).text);
}

/* A race is looked for only to explain why a replay does not give what the program received. */
static void add_race(const Part *part, Result *result)
{
    const Recording *recording = part->recording;
    const ReproduceOptions *options = part->options;
    bool is_reproduced = !notes_find(&recording->notes, NOTE_NOT_REPRODUCED);
    for (const PartSide *side = part->sides; side < part->sides + part->side_count; side++)
        is_reproduced &= side->check.verdict != REPRODUCED_NOT;
    if (is_reproduced || part->status != STATUS_OK || result->program->outcome == RESULTS_DIFFER)
        return;
    Race race = race_find(
        recording, &(RaceOptions){true, &options->targets, .timeout_ns = options->timeout_ns});
    Label process = label_printf("process %zu", recording->part + 1);
    if (race_is_proved(&race))
        race_describe(&race, recording, &part->kernels,
                      recording->part_count > 1 ? process.text : "the program", result->program,
                      &result->arena);
}

static Status add_part(const Recording *recording, const ReproduceOptions *options, Totals *totals,
                       Result *result, Error *error)
{
    totals->count = recording->part_count;
    if (!recording->launch_count)
        return FAIL(error, STATUS_USAGE, "%s: the recorded program launched no kernel",
                    recording->folder);
    TRY(check_targets(recording, &options->targets, totals, error));
    Arena arena = {0};
    const Part *part = part_replay(recording, options, result, &arena);
    Status status = part->status;
    if (status == STATUS_USAGE || status == STATUS_INTERRUPTED) {
        *error = part->error;
    } else {
        add_sides(part, result);
        outcome_add_part(part, result);
        add_race(part, result);
        devices_add_part(part, result);
        totals->status =
            status_worst(totals->status, status == STATUS_CHECK ? STATUS_UNAVAILABLE : status);
        status = STATUS_OK;
    }
    arena_release(&arena);
    return status;
}

Status reproduce(const char *folder, const ReproduceOptions *options, Result *result, Error *error)
{
    ProgramResult *program = result->program = arena_allocate(&result->arena, 1, sizeof *program);
    program->replayed = arena_allocate(&result->arena, 1, sizeof *program->replayed);
    Totals totals = {.count = 1};
    for (size_t part = 0; part < totals.count; part++) {
        Recording recording;
        Status status = recording_open_part(folder, part, &recording, error);
        if (status == STATUS_OK)
            status = add_part(&recording, options, &totals, result, error);
        recording_release(&recording);
        if (status != STATUS_OK) {
            result->program = NULL;
            return status;
        }
    }
    outcome_conclude(result);
    *error->message = '\0';
    return program->outcome == RESULTS_DIFFER    ? STATUS_CHECK
           : program->outcome == RESULTS_UNKNOWN ? status_worst(totals.status, STATUS_UNDECIDED)
                                                 : STATUS_OK;
}
