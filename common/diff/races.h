/* Races and hazards, in a program's result. */
#ifndef TWINBENCH_DIFF_RACES_H
#define TWINBENCH_DIFF_RACES_H

#include "diff/diff.h"
#include "replay/race.h"
#include "result/program.h"

#define NOTE_RACE_UNTRIED "race-untried"
#define NOTE_RACE_UNCLEAR "race-unclear"
#define NOTE_READ_ONLY_WRITTEN "read-only-written"

/* Call both once the outcome is described. A race makes the results differ, and conflicts that
 * could not be settled make an agreement unknown. */
void races_judge(const Diff *diff, const RaceOptions *options, ProgramResult *program,
                 Arena *arena);
void hazards_list(const Diff *diff, ProgramResult *program, Arena *arena);

/* Makes a proved race the answer, and the divergence on both sides. `title` names its program. */
void race_describe(const Race *race, const Recording *recording, const KernelList *kernels,
                   const char *title, ProgramResult *program, Arena *arena);

#endif
