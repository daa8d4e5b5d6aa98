/* Where in a sequence two sides first differ. */
#ifndef TWINBENCH_VERIFY_DIVERGENCE_H
#define TWINBENCH_VERIFY_DIVERGENCE_H

#include "verify/prepared_side.h"

/* Runs both again, side by side, for as long as their steps are the same. Adds to the failure's
 * message the first launch after which a buffer differs, if it finds one. */
void divergence_explain(PreparedSide *first, PreparedSide *second, Error *failure);

#endif
