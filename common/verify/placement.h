/* Where a side's buffers lie. On a GPU, the time of a kernel that is bound by the cache varies by
 * some percent with their addresses, so they are moved between samples. */
#ifndef TWINBENCH_VERIFY_PLACEMENT_H
#define TWINBENCH_VERIFY_PLACEMENT_H

#include "verify/prepared_side.h"

/* Whether spare bytes for all of its sides could keep the case from fitting. */
bool placement_is_crowded(const Case *model, const DeviceInfo *device);

/* The bytes that a buffer is allocated beyond its own, to move in; or 0 if it is to stay. */
size_t placement_spare(const PreparedSide *prepared, size_t buffer);

/* What gives the side's buffers new places, as a Work's `move`; or NULL if none can move. */
Enqueue *placement_mover(const PreparedSide *prepared);

#endif
