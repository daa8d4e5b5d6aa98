#include "result/tuning.h"

const char *const CANDIDATE_STATUS_NAMES[CANDIDATE_STATUS_COUNT] = {
    "best",     "tied",  "slower",  "outranked", "dropped",
    "measured", "wrong", "illegal", "crashed",   "hung"};

const Candidate *tuning_best(const Tuning *tuning)
{
    for (size_t i = 0; i < tuning->candidate_count; i++)
        if (tuning->candidates[i].status == CANDIDATE_BEST)
            return &tuning->candidates[i];
    return NULL;
}

size_t tunings_tried(const Tunings *tunings)
{
    size_t count = 0;
    for (size_t i = 0; i < tunings->count; i++)
        count += tunings->items[i].candidate_count;
    return count;
}
