/* A side's first launch, and the proof that what it wrote is right. Wrong is STATUS_CHECK. */
#ifndef TWINBENCH_RUN_VERIFY_H
#define TWINBENCH_RUN_VERIFY_H

#include "verify/prepared_side.h"

/* Poisons the outputs, launches once, and reads them into `prepared->outputs`. */
Status verify_first_launch(PreparedSide *prepared, double *first_ns, Error *error);

/* Guards and inputs untouched, every output written and finite, and equal to what is expected.
 * The finding starts empty, and its summary stays so if there was nothing to compare any value
 * with. */
Status verify_outputs(PreparedSide *prepared, Finding *finding, Error *error);

/* Launches again, on another poison, and expects `prepared->outputs` again. */
Status verify_repeat(PreparedSide *prepared, double *wall_ns, Error *error);

/* The same, after timing. STATUS_UNDECIDED, with a warning, if the timed launches did less work. */
Status verify_timed_launches(PreparedSide *prepared, double timed_wall_ns, Error *error);

/* The outputs of two sides of one case, against each other. */
Status verify_agreement(const PreparedSide *first, const PreparedSide *second, Error *error);

#endif
