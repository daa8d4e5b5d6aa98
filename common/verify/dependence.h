/* After a check has failed: experiments that find which poisoned region the output depends on. */
#ifndef TWINBENCH_VERIFY_DEPENDENCE_H
#define TWINBENCH_VERIFY_DEPENDENCE_H

#include "verify/prepared_side.h"

/* Launches again, and adds the region to the failure's message if one is shown. */
bool dependence_explain(PreparedSide *prepared, Error *failure);

#endif
