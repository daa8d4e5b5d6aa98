/* Warnings for checks that passed, but that a wrong kernel would have passed too. */
#ifndef TWINBENCH_VERIFY_EMPTY_CHECKS_H
#define TWINBENCH_VERIFY_EMPTY_CHECKS_H

#include "verify/prepared_side.h"

/* `agreed` if its outputs were compared with another side's, or with a reference's. */
void warn_of_empty_checks(const PreparedSide *prepared, bool agreed, Notes *notes, Arena *arena);

#endif
