/* What an edit reaches beyond the kernel that it was tested in. Each answer lives in the arena. */
#ifndef TWINBENCH_EXPLAIN_PATCH_REACH_H
#define TWINBENCH_EXPLAIN_PATCH_REACH_H

#include "explain/fix.h"

/* Why the fix would break one of these cases, which gives the kernel another value or group than
 * the fix compiles in; or NULL. */
const char *fix_misfit(const Fix *fix, const Case *cases, size_t count, Arena *arena);

typedef struct {
    const char *name;    /* of an edited macro, type or function that host code uses; or NULL */
    const char *refusal; /* why the host's compiler would reject the edit; or NULL */
} HostUse;

/* For a CUDA source, which holds its own host code. */
HostUse fix_host_use(const Fix *fix, Arena *arena);

/* A file of host code that includes the header, in its folder or under `folder`; or NULL. */
const char *host_includer(const char *header, const char *folder, Arena *arena);

#endif
