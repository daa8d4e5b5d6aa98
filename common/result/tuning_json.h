/* Adds the Tunings to, and reads them from, the top level of a result file. */
#ifndef TWINBENCH_RESULT_TUNING_JSON_H
#define TWINBENCH_RESULT_TUNING_JSON_H

#include "result/json_reader.h"
#include "result/tuning.h"

void tunings_encode(const Tunings *tunings, json_t *root);
Tunings tunings_decode(JsonReader *reader, const json_t *root);

#endif
