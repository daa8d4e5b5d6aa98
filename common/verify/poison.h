/* All that a right kernel's output does not depend on: the guards at both ends of each buffer, and
 * what an out or unfilled scratch buffer holds before a launch. Each round has its own fill. */
#ifndef TWINBENCH_VERIFY_POISON_H
#define TWINBENCH_VERIFY_POISON_H

#include "verify/prepared_side.h"

/* Two checked launches, all the timed ones, and one more that is checked. */
typedef enum { ROUND_FIRST, ROUND_SECOND, ROUND_TIMED, ROUND_LAST, ROUND_COUNT } Round;
typedef enum { PART_AFTER, PART_BEFORE, PART_INSIDE, PART_COUNT } Part;

typedef struct {
    Part part;
    size_t buffer;
} Region;

size_t region_count(const Side *side);
Region region_at(const Side *side, size_t index);

int poison_byte(const BufferSpec *buffer, Round round); /* of its inside */

Status poison_region(PreparedSide *prepared, Region region, Round round, Error *error);
Status poison_all(PreparedSide *prepared, Round round, Error *error);

/* STATUS_CHECK, with the nearest index, unless every guard is as the round made it. */
Status poison_check_guards(PreparedSide *prepared, Round round, Error *error);

#endif
