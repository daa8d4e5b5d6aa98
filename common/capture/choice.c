/* Which launches get their data taken, when nobody knows yet how many will follow. */
#include "capture/log.h"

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

static bool in_ranges(const RunHeader *run, ReadRequest request)
{
    const LaunchRange *ranges = (const LaunchRange *)(run + 1);
    for (const LaunchRange *at = ranges; at < ranges + run->range_count; at++)
        for (uint64_t launch = request.first_launch; launch <= request.last_launch; launch++)
            if (launch >= at->first && launch <= at->last && (launch - at->first) % at->every == 0)
                return true;
    return false;
}

static uint64_t largest_read(void)
{
    return log_run()->data_cap > GIB ? log_run()->data_cap : GIB;
}

bool log_may_read(uint64_t size)
{
    return log_takes_data() && size <= largest_read();
}

Take log_choose(ReadRequest request)
{
    static uint64_t bytes_read;
    const RunHeader *run = log_run();
    if (!log_takes_data() || (run->range_count && !in_ranges(run, request)))
        return TAKE_NOTHING;
    uint64_t earlier = run->range_count ? 0 : request.earlier;
    Take take = TAKE_NOTHING;
    if (log_may_read(request.largest) &&
        is_due(earlier, bytes_read, largest_read() * READS_PER_STORED_BYTE)) {
        bytes_read += request.bytes > LEAST_CHARGE ? request.bytes : LEAST_CHARGE;
        take = is_due(earlier, run->data_spent, run->data_cap) ? TAKE_BYTES : TAKE_HASH;
    }
    log_header()->cap_reached |= take != TAKE_BYTES;
    return take;
}
