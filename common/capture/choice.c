#include "capture/choice.h"

/* Equal data is stored once, so the cap alone would not bound the time or the hashes. */
static const uint64_t GIB = (uint64_t)1 << 30, READS_PER_STORED_BYTE = 16;
static const uint64_t LEAST_CHARGE = 64 << 10; /* bounds the number of small reads */
enum { ALWAYS_FIRST = 2 };                     /* of each kernel: one may only set things up */

/* Each time the remaining budget halves, the stride between chosen launches grows fourfold. Every
 * stride divides the next, so two programs choose the same launches. */
static bool is_due(uint64_t earlier, uint64_t spent, uint64_t budget)
{
    if (spent >= budget)
        return false;
    uint64_t stride = 1;
    for (uint64_t left = budget - spent; left <= budget / 2 && stride <= earlier; left *= 2)
        stride *= 4;
    return earlier < ALWAYS_FIRST || earlier % stride == 0;
}

static bool in_ranges(const Choice *choice, Candidate candidate)
{
    for (const LaunchRange *at = choice->ranges; at < choice->ranges + choice->range_count; at++)
        for (uint64_t launch = candidate.first_launch; launch <= candidate.last_launch; launch++)
            if (launch >= at->first && launch <= at->last && (launch - at->first) % at->every == 0)
                return true;
    return false;
}

uint64_t largest_read(const Choice *choice)
{
    return choice->cap > GIB ? choice->cap : GIB;
}

Take choose(Choice *choice, Candidate candidate)
{
    if (!choice->cap || (choice->range_count && !in_ranges(choice, candidate)))
        return TAKE_NOTHING;
    uint64_t most_at_once = largest_read(choice);
    uint64_t reading = most_at_once * READS_PER_STORED_BYTE;
    uint64_t earlier = choice->range_count ? 0 : candidate.earlier;
    Take take = TAKE_NOTHING;
    if (candidate.largest <= most_at_once && is_due(earlier, choice->read, reading)) {
        choice->read += candidate.bytes > LEAST_CHARGE ? candidate.bytes : LEAST_CHARGE;
        take = is_due(earlier, choice->stored, choice->cap) ? TAKE_BYTES : TAKE_HASH;
    }
    choice->thinned |= take != TAKE_BYTES;
    return take;
}
