#include "diff/summary.h"

#include "diff/activity.h"
#include "diff/habits.h"
#include "diff/ranking.h"
#include "diff/runs.h"
#include "recording/record.h"

/* What holds for both recordings is said once. */
static void add_caveats(const Diff *diff, Notes *notes, Arena *arena)
{
    Strings caveats[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const Recording *recording = diff->recordings[side];
        bool has_times = false;
        recording_caveats(recording, &caveats[side], arena);
        for (size_t i = 0; i < recording->launch_count && !has_times; i++)
            has_times = event_device_ns(recording->launches[i]) > 0;
        if (!has_times)
            strings_add(&caveats[side], arena,
                        "The device told no times, so its kernels count as the calls that waited "
                        "for them.");
    }
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < caveats[side].count; i++) {
            bool shared = strings_contain(&caveats[!side], caveats[side].items[i]);
            if (!shared || side == 0)
                notes_add(notes, arena, NOTE_REMARK, "unnamed", "%s: %s",
                          shared ? "both" : diff->names[side], caveats[side].items[i]);
        }
    if (diff->recordings[0]->launches_hashed || diff->recordings[1]->launches_hashed)
        notes_add(
            notes, arena, NOTE_REMARK, "unnamed",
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
    habits_compare(diff, &program->host, arena);
    add_caveats(diff, &program->notes, arena);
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
