/* What a worker process is doing, in memory that its supervisor can still read when the worker has
 * crashed or hung. Without a supervisor these calls cost nothing and go nowhere. */
#ifndef TWINBENCH_BASE_WATCH_H
#define TWINBENCH_BASE_WATCH_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    PHASE_STARTING,
    PHASE_PREPARING,
    PHASE_RUNNING, /* a launch that is checked */
    PHASE_VERIFYING,
    PHASE_MEASURING,
    PHASE_CLOSING,
    PHASE_COUNT
} Phase;

extern const char *const PHASE_NAMES[PHASE_COUNT];

#define NO_SIDE SIZE_MAX

typedef struct {
    _Atomic uint64_t beat_ns; /* when it last made progress */
    _Atomic size_t side;
    _Atomic unsigned phase;
    _Atomic int compiling; /* above zero while a driver compiles, within a launch */
    Error error;           /* why it gave up, if it did */
} Watch;

void watch_attach(Watch *shared);
Watch *watch_attached(void);
void watch_enter(size_t side, Phase phase);
void watch_phase(Phase phase); /* of the same side */
void watch_beat(void);
void watch_compiling(bool begins); /* in pairs, from any thread and in either order */

#endif
