/* Facts about this machine and this process. */
#ifndef TWINBENCH_BASE_HOST_H
#define TWINBENCH_BASE_HOST_H

#include "base/text.h"

#include <stdint.h>

Label host_name(void);
Label host_cpu(void);
Label host_system(void);
Label host_date(void); /* now, in UTC */

/* The monotonic clock. */
uint64_t host_now_ns(void);
double host_since_ns(uint64_t start_ns);

/* What can be allocated without swapping, within any container's limit. */
uint64_t host_free_bytes(void);

/* The folder above the one that holds the executable, or NULL if that cannot be found. */
const char *host_prefix(Arena *arena);

#endif
