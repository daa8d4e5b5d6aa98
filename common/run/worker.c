#include "run/worker.h"

#include "run/supervisor.h"

#include <stdlib.h>

/* A failure can spoil a context for good, and an isolated case can spoil anything. */
void worker_run(const Assignment *assignment)
{
    const Case *cases = assignment->cases;
    bool fit = true;
    for (size_t i = 0; fit && i < assignment->count && (i == 0 || !cases[i].isolated); i++) {
        Result part;
        result_begin(&part, NULL);
        bool finished = case_run(assignment->devices, &cases[i], &assignment->options,
                                 i ? NULL : assignment->failures, &part);
        fit = result_status(&part) != STATUS_FAILED && !cases[i].isolated;
        worker_send(&part);
        if (!finished)
            _Exit(STATUS_OK); /* even closing the devices may crash */
        if (i == 0 && assignment->announce)
            device_set_announce(assignment->devices);
    }
    device_set_close(assignment->devices);
}
