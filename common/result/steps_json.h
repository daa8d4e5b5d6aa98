/* A sequence's steps in a result file. */
#ifndef TWINBENCH_RESULT_STEPS_JSON_H
#define TWINBENCH_RESULT_STEPS_JSON_H

#include "result/json_reader.h"
#include "result/result.h"

/* Each adds nothing to the object of a side, or of a comparison, that has no steps. */
void steps_encode(const SideResult *side, json_t *object);
void step_gaps_encode(const CaseResult *entry, const Comparison *comparison, json_t *object);

void steps_decode(JsonReader *reader, const json_t *object, SideResult *side);

#endif
