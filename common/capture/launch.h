/* Writing down a launch, with its memory before and after where that is chosen. Describe it, then
 * call launch_before, make the API's call, and finish with launch_after. */
#ifndef TWINBENCH_CAPTURE_LAUNCH_H
#define TWINBENCH_CAPTURE_LAUNCH_H

#include "capture/code.h"

typedef struct {
    CapturedKernel *kernel; /* NULL will do until launch_after, for a kernel's first launch */
    CallRecord call;        /* the caller fills in the geometry */
    /* Whether memory that was read holds an address of the device's; or NULL. */
    bool (*holds_pointers)(const void *bytes, size_t size);

    Text arguments, reached, snapshots;
    Take take;
    bool stored;
} CapturedLaunch;

void launch_value(CapturedLaunch *launch, const void *bytes, size_t size);
void launch_pointer(CapturedLaunch *launch, Location place, uint64_t size);
void launch_other(CapturedLaunch *launch, PassedKind kind, uint64_t size);

/* For memory that the kernel can reach by no pointer argument. */
void launch_reaches(CapturedLaunch *launch, CapturedAllocation allocation);
void launch_uses(CapturedLaunch *launch, Feature feature);

/* Starts the capture's clock again if it takes data. */
void launch_before(CapturedLaunch *launch, Capture *capture);

/* Writes the launch if the API accepted it, and releases it. */
void launch_after(CapturedLaunch *launch, const Capture *capture, bool accepted);

/* Notes the API's error, which many programs never look at. */
void launch_failed(int code);

#endif
