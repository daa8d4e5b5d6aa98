/* Writes what was set up into a result's side. */
#ifndef TWINBENCH_RUN_SIDE_FACTS_H
#define TWINBENCH_RUN_SIDE_FACTS_H

#include "result/result.h"
#include "verify/prepared_side.h"

/* Ends the side: only an ok side has clocks. */
void side_fail(SideResult *side, Status status, const char *message, Arena *arena);

/* A side has each note once. */
/* The text; in a sequence, after the step's name, and saying so if its later launches may differ.
 */
const char *of_first_launch(const Step *step, const char *text, Arena *arena);

void side_set_launch(SideResult *side, const Launch *launch, Arena *arena);
void side_set_job(SideResult *side, const PreparedSide *prepared, Math math, Arena *arena);
void side_set_once(SideResult *side, Clock clock, double ns, Arena *arena);

#endif
