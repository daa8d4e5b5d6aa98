/* Making a random or computed input takes longer than all else that a compiled candidate needs. So
 * the starting point's are saved once, and read by each candidate whose fill is the same. */
#ifndef TWINBENCH_TUNE_INPUTS_H
#define TWINBENCH_TUNE_INPUTS_H

#include "tune/search.h"

Status inputs_save(const Search *search, Error *error);
void inputs_use_saved(const Search *search, Side *side, Arena *arena);

#endif
