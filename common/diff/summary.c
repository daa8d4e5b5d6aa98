#include "diff/summary.h"

#include "diff/runs.h"

static void add_notes(const Diff *diff, Notes *notes, Arena *arena)
{
    Notes own[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const Recording *recording = diff->recordings[side];
        bool has_times = recording->launch_count == 0;
        notes_append(&own[side], arena, &recording->notes);
        for (size_t i = 0; i < recording->launch_count && !has_times; i++)
            has_times = event_device_ns(recording->launches[i]) > 0;
        if (!has_times)
            notes_add(&own[side], arena, NOTE_REMARK, "no-device-times",
                      "The device reported no times, so its kernels count as the calls that waited "
                      "for them.");
    }
    for (size_t side = 0; side < 2; side++)
        for (const Note *note = own[side].items; note < own[side].items + own[side].count; note++)
            notes_add(notes, arena, note->severity, note->code, "%s: %s",
                      notes_have_text(&own[!side], note->text) ? "both" : diff->names[side],
                      note->text);
    if (diff->recordings[0]->launches_hashed || diff->recordings[1]->launches_hashed)
        notes_add(
            notes, arena, NOTE_REMARK, "recorder-waited",
            "The time spent on taking data is cut out, but it made the host wait for each launch. "
            "To see launches overlap the host, record with --data 0.");
}

ProgramResult *diff_summarise(const Diff *diff, Arena *arena)
{
    ProgramResult *program = arena_allocate(arena, 1, sizeof *program);
    for (size_t side = 0; side < 2; side++) {
        const Recording *recording = diff->recordings[side];
        program->sides[side] = (ProgramSide){
            diff->names[side], recorded_command(recording, arena), API_NAMES[recording->api],
            arena_string(arena, recording->device), .launches = (double)recording->launch_count};
    }
    activity_account(diff->recordings, program->sides, arena);
    ranking_list(diff, program, arena);
    host_code_compare(diff, &program->host, arena);
    add_notes(diff, &program->notes, arena);
    return program;
}

void diff_conclude(const Recording *const recordings[2], ProgramResult *program)
{
    for (size_t side = 0; side < 2; side++) {
        size_t number = (size_t)program->divergence.launches[side];
        if (program->outcome == RESULTS_DIFFER && number)
            program->sides[side].divergence_ns =
                (double)recordings[side]->launches[number - 1]->host_start_ns;
    }
    program_rank(program);
}
