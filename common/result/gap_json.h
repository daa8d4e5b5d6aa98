/* A side's `causes` in a result file. */
#ifndef TWINBENCH_RESULT_GAP_JSON_H
#define TWINBENCH_RESULT_GAP_JSON_H

#include "result/gap.h"
#include "result/json_reader.h"

json_t *causes_encode(const Causes *causes); /* NULL for none */
Causes causes_decode(JsonReader *reader, const json_t *side);

#endif
