#include "base/watch.h"

#include "base/host.h"

const char *const PHASE_NAMES[PHASE_COUNT] = {"starting",  "preparing", "running",
                                              "verifying", "measuring", "closing"};

static Watch *watch;

void watch_attach(Watch *shared)
{
    watch = shared;
}

Watch *watch_attached(void)
{
    return watch;
}

void watch_enter(size_t side, Phase phase)
{
    watch_beat();
    if (watch) {
        watch->side = side;
        watch->phase = phase;
    }
}

void watch_phase(Phase phase)
{
    if (watch)
        watch_enter(watch->side, phase);
}

void watch_beat(void)
{
    if (watch)
        watch->beat_ns = host_now_ns();
}

void watch_compiling(bool begins)
{
    watch_beat();
    if (watch)
        watch->compiling += begins ? 1 : -1;
}
