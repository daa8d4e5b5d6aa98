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

/* What the processors that this process may use have done so far, in seconds. */
typedef struct {
    double all, busy, own;
    unsigned processors;
} HostLoad;

HostLoad host_load(void);

/* The least share of them that other work, or a hypervisor, can have taken in between. */
double host_others_share(HostLoad before, HostLoad after);

/* What can be allocated without swapping, within any container's limit. */
uint64_t host_free_bytes(void);

/* What `ulimit -v` and `ulimit -d` let this process add to its memory, or UINT64_MAX. */
uint64_t host_allowed_bytes(void);

/* malloc, for a size that the user chose. STATUS_UNAVAILABLE if there is no room. */
Status host_allocate(size_t bytes, void **memory, Error *error);

/* The folder above the one that holds the executable, or NULL if that cannot be found. */
const char *host_prefix(Arena *arena);

#endif
