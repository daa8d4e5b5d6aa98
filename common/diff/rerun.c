#include "diff/divergence.h"

/* Each round narrows the search by this much, where the cap has room for so many launches. */
enum { MOST_SAMPLES_WANTED = 1024 };

static uint64_t bytes_reached(const Event *launch)
{
    const RecordedCall *call = launch->launch.call;
    uint64_t bytes = 0;
    for (size_t i = 0; i < call->argument_count; i++)
        bytes +=
            call->arguments[i].kind == PASSED_POINTER ? call->arguments[i].allocation->size : 0;
    return bytes;
}

/* How many of these launches fit in the cap, with their buffers before and after. */
static size_t room_for(const Diff *diff, uint32_t first, uint32_t last, uint64_t data_cap)
{
    uint64_t largest = 1;
    for (uint32_t number = first; number <= last; number++)
        for (size_t side = 0; side < 2 && diff->partners[0][number]; side++) {
            uint64_t bytes = bytes_reached(diff_launch_pair(diff, number).launches[side]);
            largest = bytes > largest ? bytes : largest;
        }
    return least(data_cap / 2 / largest, MOST_SAMPLES_WANTED);
}

static void want(Rerun *wanted, const uint32_t first[2], const uint32_t last[2], Arena *arena)
{
    for (size_t side = 0; side < 2; side++) {
        wanted->ranges[side] =
            arena_grow(arena, wanted->ranges[side], wanted->count, sizeof(LaunchRange));
        wanted->ranges[side][wanted->count] = (LaunchRange){first[side], last[side], 1};
    }
    wanted->count++;
}

static void want_pair(Rerun *wanted, const Diff *diff, uint32_t number, Arena *arena)
{
    const uint32_t both[2] = {number, diff->partners[0][number]};
    want(wanted, both, both, arena);
}

/* Evenly among the launches that reach the buffer, up to the last, which is known to differ. */
static Rerun want_samples(const Diff *diff, const Divergence *found, uint32_t last, size_t room,
                          Arena *arena)
{
    Rerun wanted = {0};
    uint32_t *candidates = NULL;
    size_t count = 0;
    for (uint32_t number = found->after + 1; number < last; number++)
        if (diff->partners[0][number] &&
            launch_reaches_allocation(diff_launch(diff, 0, number),
                                      found->input.places[0].allocation))
            *ARENA_PUSH(arena, candidates, count) = number;
    for (size_t i = 0; i < room && i < count; i++)
        want_pair(&wanted, diff, candidates[count <= room ? i : (i + 1) * count / (room + 1)],
                  arena);
    return wanted;
}

static Rerun want_window(const Diff *diff, const Divergence *found, uint64_t data_cap, Arena *arena)
{
    const uint32_t last[2] = {divergence_launch(diff, found, 0), divergence_launch(diff, found, 1)};
    const uint32_t first[2] = {found->after ? found->after : 1,
                               found->after ? diff->partners[0][found->after] : 1};
    size_t room = room_for(diff, first[0], last[0], data_cap);
    if (first[0] > last[0] || first[1] > last[1] || last[0] - first[0] >= room ||
        last[1] - first[1] >= room)
        return want_samples(diff, found, last[0], room, arena);
    Rerun wanted = {0};
    want(&wanted, first, last, arena);
    return wanted;
}

/* The recorder takes data for the transfers next to a chosen launch too. */
static Rerun want_downloads(const DiffSearch *search, uint64_t data_cap, Arena *arena)
{
    const DownloadTally *tally = &search->tally.downloads;
    const size_t *counts = tally->lacking_count;
    const Diff *diff = search->diff;
    /* Half of the room is left for the transfers. */
    size_t room =
        (room_for(diff, 1, (uint32_t)diff->recordings[0]->launch_count, data_cap) + 1) / 2;
    Rerun wanted = {0};
    for (size_t at[2] = {0}; counts[0] && counts[1] && (at[0] < counts[0] || at[1] < counts[1]) &&
                             wanted.count < room;) {
        uint32_t both[2];
        for (size_t side = 0; side < 2; side++) {
            both[side] = tally->lacking[side][least(at[side], counts[side] - 1)];
            while (at[side] < counts[side] && tally->lacking[side][at[side]] == both[side])
                at[side]++;
            both[side] += both[side] == 0;
        }
        want(&wanted, both, both, arena);
    }
    /* If a download differs, each kernel's last launch shows where to look next. */
    for (size_t i = diff->kernels[0].count; i-- > 0 && wanted.count && wanted.count < room;) {
        const Kernel *kernel = &diff->kernels[0].items[i];
        uint32_t last = kernel->launches[kernel->launch_count - 1];
        if (diff->partners[0][last] && !search_agreed(search, last))
            want_pair(&wanted, diff, last, arena);
    }
    return wanted;
}

Rerun rerun_choose(const DiffSearch *search, const Divergence *found, uint64_t data_cap,
                   Arena *arena)
{
    const Diff *diff = search->diff;
    uint32_t unequal = search->tally.first_unequal;
    Rerun wanted = {0};
    if (found->events[0] && found->cause == CULPRIT_UNSEEN)
        return want_window(diff, found, data_cap, arena);
    if (found->events[0] && found->output.arrays.count)
        return wanted;
    /* Even if later values agree, since a fault may fade. */
    if (unequal && room_for(diff, unequal, unequal, data_cap))
        want_pair(&wanted, diff, unequal, arena);
    return wanted.count ? wanted : want_downloads(search, data_cap, arena);
}
