/* Undefined use of an API, which may have done no harm on this device. */
#include "diff/races.h"

#include "replay/check.h"
#include "replay/unordered.h"

static const char WRITTEN_WHILE_MAPPED[] = "written-while-mapped";

static bool writes_read_only(const Event *launch)
{
    const Snapshot *snapshots = launch->launch.snapshots;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        if (snapshots[i].allocation->flags & ALLOCATION_READ_ONLY &&
            !same_content(snapshots[i].before, snapshots[i].after))
            return true;
    return false;
}

static bool writes_mapped(const Event *launch)
{
    for (size_t i = 0; launch->flags & EVENT_MAPPED && i < access_count(launch); i++)
        if (access_of(launch, i).writes)
            return true;
    return false;
}

static const struct {
    const char *code, *what;
    bool (*holds)(const Event *launch);
} OF_LAUNCHES[] = {
    {NOTE_READ_ONLY_WRITTEN, "writes to a buffer that was created as read-only", writes_read_only},
    {WRITTEN_WHILE_MAPPED, "can write to a buffer that is still mapped", writes_mapped},
};

static void add_launch_hazards(const Diff *diff, size_t side, Notes *hazards, Arena *arena)
{
    const Recording *recording = diff->recordings[side];
    for (size_t kind = 0; kind < COUNT_OF(OF_LAUNCHES); kind++) {
        const Event *first = NULL;
        size_t count = 0;
        for (size_t i = 0; i < recording->launch_count; i++)
            if (OF_LAUNCHES[kind].holds(recording_visit(recording, recording->launches[i])) &&
                !count++)
                first = recording->launches[i];
        if (first)
            notes_add(hazards, arena, NOTE_REMARK, OF_LAUNCHES[kind].code,
                      "%s: Launch %u (%s) %s%s. OpenCL leaves the result undefined.",
                      diff->names[side], first->launch.number,
                      kernel_of(&diff->kernels[side], first)->name, OF_LAUNCHES[kind].what,
                      count > 1 ? label_printf(", the first of %zu such launches", count).text
                                : "");
    }
}

static bool is_hazard(const Note *note)
{
    return same_string(note->code, NOTE_CALL_REFUSED) ||
           same_string(note->code, NOTE_READS_UNWRITTEN);
}

void hazards_list(const Diff *diff, ProgramResult *program, Arena *arena)
{
    for (size_t side = 0; side < 2; side++) {
        const Notes *notes = &diff->recordings[side]->notes;
        add_launch_hazards(diff, side, &program->hazards, arena);
        for (size_t i = 0; i < notes->count; i++)
            if (is_hazard(&notes->items[i]))
                notes_add(&program->hazards, arena, NOTE_REMARK, notes->items[i].code, "%s: %s",
                          diff->names[side], notes->items[i].text);
    }
    Notes others = {0}; /* so that the report says each once */
    for (size_t i = 0; i < program->notes.count; i++) {
        const Note *note = &program->notes.items[i];
        if (!is_hazard(note) && !same_string(note->code, WRITTEN_WHILE_MAPPED))
            notes_add(&others, arena, note->severity, note->code, "%s", note->text);
    }
    program->notes = others;
}
