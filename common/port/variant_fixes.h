/* One program's fixes, and the sources that a variant needs in order to make them. */
#ifndef TWINBENCH_PORT_VARIANT_FIXES_H
#define TWINBENCH_PORT_VARIANT_FIXES_H

#include "port/variant_edit.h"

typedef struct {
    const Replays *replays;
    size_t side;
    LaunchFix *fixes;
    size_t count;
    const Source **sources;       /* by Code.index: that of machine code, where it is needed */
    const Signature **signatures; /* by RecordedKernel.index: from those sources; or NULL */
    bool is_approximate; /* one of those does not rebuild to the code of all its module's kernels */
    const char *unedited; /* a kernel that may have an edited header, and has no source; or NULL */
} FixList;

static inline bool is_kept(const FixList *list, const LaunchFix *fix)
{
    return fix->fix->side == list->side && !fix->dropped;
}

static inline const Code *code_of(const FixList *list, const LaunchFix *fix)
{
    return diff_launch(list->replays->diff, list->side, fix->launch)->launch.call->kernel->code;
}

/* As it was before the first fix of that launch. */
static inline const Source *original_source(const FixList *list, const LaunchFix *fix)
{
    const LaunchFix *first = list->fixes;
    while (first->fix->side != list->side || first->launch != fix->launch)
        first++;
    return first->fix->before.steps->source;
}

/* Sets the fields from `sources` on. */
void fixes_find_sources(FixList *list);

#endif
