/* Adds a Sharding to, and reads it from, the top level of a result file. */
#ifndef TWINBENCH_RESULT_SHARDING_JSON_H
#define TWINBENCH_RESULT_SHARDING_JSON_H

#include "result/json_reader.h"
#include "result/sharding.h"

void sharding_encode(const Sharding *sharding, json_t *root);
Sharding sharding_decode(JsonReader *reader, const json_t *root);

#endif
