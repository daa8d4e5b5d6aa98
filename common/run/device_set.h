/* The devices of a run's targets, each found and opened when a process first needs it. */
#ifndef TWINBENCH_RUN_DEVICE_SET_H
#define TWINBENCH_RUN_DEVICE_SET_H

#include "backend/platform.h"
#include "result/result.h"
#include "timing/open_device.h"

typedef struct {
    bool looked;
    bool crashed; /* starting it took a worker down, so it is not even looked for again */
    Status status;
    Error error;
    size_t index;
    DeviceInfo info;
    uint64_t loop_limit; /* the turns after which its runtime ends a loop, once it is open; or 0 */
    OpenDevice own, *open; /* two names for one device share it */
} TargetDevice;

/* Lives in an arena. A worker inherits it, with nothing started. */
typedef struct {
    TargetNames targets;
    TargetDevice *items; /* one for each target */
    Platforms platforms;
    Host host;
    /* A CPU has run a program that may have variables. PoCL keeps their values for the next build
     * of it, so a further case needs a new process. */
    bool is_used_up;
} DeviceSet;

DeviceSet *device_set_for(const TargetNames *targets, Arena *arena);
void device_set_close(DeviceSet *devices);

/* They may have been idle, so each is warmed up again before it is next timed. */
void device_set_cool(DeviceSet *devices);

TargetDevice *device_set_entry(const DeviceSet *devices, TargetName target);

/* The same, listed but not opened; check its status. The time goes on the result's account. */
TargetDevice *device_set_find(DeviceSet *devices, TargetName target, Result *result);

Status device_set_open(DeviceSet *devices, TargetName target, Result *result, OpenDevice **device,
                       Error *error);

/* Tells the user, on standard error, what was chosen for them. */
void device_set_announce(const DeviceSet *devices);

#endif
