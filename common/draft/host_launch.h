/* What host code in the kernel's own file says of it: KERNEL<TEMPLATES><<<PARTS>>>(ARGUMENTS). */
#ifndef TWINBENCH_DRAFT_HOST_LAUNCH_H
#define TWINBENCH_DRAFT_HOST_LAUNCH_H

#include "draft/pairing.h"

typedef enum { PART_GRID, PART_BLOCK, PART_SHARED, PART_COUNT } LaunchPart;

/* Each of these is as a case file would write it; or NULL if the host does not say, or says it
 * with a variable that is not one of the kernel's integer arguments. */
const char *host_part(const Pairing *pairing, LaunchPart part, Arena *arena);
const char *host_template(const Pairing *pairing, size_t index, Arena *arena);
const char *host_value(const Pairing *pairing, const Slot *slot, Arena *arena); /* a constant */

/* The host's own text of a part; empty if it has none. */
Span host_part_text(const Pairing *pairing, LaunchPart part);
bool host_part_uses(const Pairing *pairing, LaunchPart part, const Slot *slot);

#endif
