/* Where the host cannot put a program's variables back, only a new build's first launch shows the
 * work that later ones skip by finding their result there. */
#ifndef TWINBENCH_VERIFY_NEW_BUILD_H
#define TWINBENCH_VERIFY_NEW_BUILD_H

#include "verify/prepared_side.h"

/* STATUS_CHECK if that launch takes far longer than the next, in build after build. */
Status check_new_builds(PreparedSide *prepared, Error *error);

#endif
