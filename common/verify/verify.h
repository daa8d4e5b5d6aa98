/* A side's first launch, and the proof that what it wrote is right. Wrong is STATUS_CHECK. */
#ifndef TWINBENCH_VERIFY_VERIFY_H
#define TWINBENCH_VERIFY_VERIFY_H

#include "verify/prepared_side.h"
#include "verify/skipped_work.h"

/* Poisons, launches once, and reads the outputs into `prepared->outputs`. */
Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error);

/* Guards and inputs untouched, every output written and finite, and equal to what is expected.
 * The finding starts empty, and its summary stays so if there was nothing to compare any value
 * with. */
Status verify_outputs(PreparedSide *prepared, Finding *finding, Error *error);

/* Launches again, on another poison, and expects `prepared->outputs` again. */
Status verify_repeat(PreparedSide *prepared, Error *error);

/* Around the timed launches: a poison of their own, and then the check of the inputs, guards and
 * outputs that they left; and with `repeats`, that they did all of the work. */
Status verify_before_timing(PreparedSide *prepared, Error *error);
Status verify_timed_launches(PreparedSide *prepared, Timed timed, Error *error);

/* The outputs of two sides of one case, against each other. */
Status verify_agreement(const PreparedSide *first, const PreparedSide *second, Error *error);

#endif
