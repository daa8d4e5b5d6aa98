/* Which launches get snapshots, where not all fit. A budget is spent on every launch until half of
 * it is gone. The rest is spread over the remaining launches: each kernel's first two, and then its
 * every 2nd, 4th or 8th... Each stride divides the next, so two programs choose matching launches.
 */
#ifndef TWINBENCH_REPLAY_CHOICE_H
#define TWINBENCH_REPLAY_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

enum { STRIDE_COUNT = 33 };

/* Set the first; then tell it of every launch with budget_expect. */
typedef struct {
    uint64_t total, spent;
    double chosen_weight;         /* of the launches that it was spent on */
    double weights[STRIDE_COUNT]; /* of those to come, by the longest stride that takes them */
} Budget;

typedef struct {
    uint64_t earlier; /* launches of its kernel */
    uint64_t weight;  /* the most that it is likely to cost. Data that repeats costs less */
} Claim;

void budget_expect(Budget *budget, Claim launch);

/* Call it for each launch in turn, and add to `spent` what a chosen one costs. */
bool budget_chooses(Budget *budget, Claim launch);

#endif
