/* Replaying a recording with its conflicts swapped, in a worker. */
#ifndef TWINBENCH_REPLAY_SWAP_TRIAL_H
#define TWINBENCH_REPLAY_SWAP_TRIAL_H

#include "replay/race.h"
#include "replay/unordered.h"

/* There must be a conflict. */
Race swaps_try(const Unordered *unordered, const RaceOptions *options);

static inline void race_doubt(Race *race, RaceKind kind, const char *cause)
{
    race->kind = kind;
    error_set(&race->cause, "%s", cause);
}

#endif
