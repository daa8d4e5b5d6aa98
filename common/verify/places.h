/* Where in a buffer its values differ, if that is one lane, an end or an edge. */
#ifndef TWINBENCH_VERIFY_PLACES_H
#define TWINBENCH_VERIFY_PLACES_H

#include "base/text.h"

/* `differs` has a flag for each lane of each element, and at least one is set. A sentence with no
 * full stop, or an empty label. */
Label places_describe(const bool *differs, size_t elements, size_t lanes);

#endif
