#include "run/blame.h"

#include "run/side_facts.h"

bool blame(const Ending *ending, const Case *model, DeviceSet *devices, const SideResult **failures,
           Arena *arena)
{
    if (ending->side >= model->side_count)
        return false;
    TargetDevice *device = device_set_entry(devices, model->sides[ending->side].target);
    if (device->crashed || (failures[ending->side] && ending->phase != PHASE_STARTING))
        return false;
    if (ending->phase == PHASE_STARTING) {
        *device = (TargetDevice){.crashed = true, .status = STATUS_FAILED, .error = ending->cause};
        return true;
    }
    SideResult *side = arena_allocate(arena, 1, sizeof *side);
    side_fail(side, STATUS_FAILED, ending->cause.message, arena);
    side->failure = ending->timed_out ? FAILURE_TIMEOUT : FAILURE_OTHER;
    failures[ending->side] = side;
    return true;
}
