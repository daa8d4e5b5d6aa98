/* The [reference] section: a C function that does on the host what the sides do. */
#ifndef TWINBENCH_CASE_REFERENCE_SECTION_H
#define TWINBENCH_CASE_REFERENCE_SECTION_H

#include "case/values.h"

/* Gives the side its reference, if the file has one. It gets the values that the side has. */
Status reference_read(const CaseFile *file, Choices choices, Side *side, Error *error);

#endif
