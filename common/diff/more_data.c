/* Past the data cap, a recording has the values of only some launches. These further replays narrow
 * the search down to the one that differs. */
#include "diff/runs.h"

#include "base/host.h"
#include "base/terminal.h"
#include "replay/snapshots.h"

#include <inttypes.h>

/* The launches whose data is wanted, in each program. */
typedef struct {
    LaunchRange *ranges[2];
    size_t count;
} Wanted;

enum { MOST_ROUNDS = 24 }; /* enough to halve a million launches down to one */

/* Each round narrows the search by this much, where the cap has room for so many launches. */
enum { MOST_SAMPLES_WANTED = 1024 };

/* How many of these launches fit in the cap, with their buffers before and after. */
static size_t room_for(const Diff *diff, uint32_t first, uint32_t last, uint64_t data_cap)
{
    uint64_t largest = 1;
    for (uint32_t number = first; number <= last; number++)
        for (size_t side = 0; side < 2 && diff->partners[0][number]; side++) {
            uint64_t bytes = launch_bytes(diff_launch_pair(diff, number).launches[side]);
            largest = bytes > largest ? bytes : largest;
        }
    return least(data_cap / 2 / largest, MOST_SAMPLES_WANTED);
}

static void want(Wanted *wanted, const uint32_t first[2], const uint32_t last[2], Arena *arena)
{
    for (size_t side = 0; side < 2; side++) {
        wanted->ranges[side] =
            arena_grow(arena, wanted->ranges[side], wanted->count, sizeof(LaunchRange));
        wanted->ranges[side][wanted->count] = (LaunchRange){first[side], last[side], 1};
    }
    wanted->count++;
}

static void want_pair(Wanted *wanted, const Diff *diff, uint32_t number, Arena *arena)
{
    const uint32_t both[2] = {number, diff->partners[0][number]};
    want(wanted, both, both, arena);
}

/* All launches since the last that agreed; or if they do not fit, an even sample of those that
 * reach the buffer. The last is known to differ. */
static Wanted want_window(const Diff *diff, const Divergence *found, uint64_t data_cap,
                          Arena *arena)
{
    const uint32_t last[2] = {divergence_launch(diff, found, 0), divergence_launch(diff, found, 1)};
    const uint32_t first[2] = {found->after ? found->after : 1,
                               found->after ? diff->partners[0][found->after] : 1};
    size_t room = room_for(diff, first[0], last[0], data_cap), count = 0;
    Wanted wanted = {0};
    if (first[0] <= last[0] && first[1] <= last[1] && last[0] - first[0] < room &&
        last[1] - first[1] < room) {
        want(&wanted, first, last, arena);
        return wanted;
    }
    uint32_t *reaching = NULL;
    for (uint32_t number = found->after + 1; number < last[0]; number++)
        if (diff->partners[0][number] &&
            launch_reaches_allocation(diff_launch(diff, 0, number), found->unkept))
            *ARENA_PUSH(arena, reaching, count) = number;
    for (size_t i = 0; i < room && i < count; i++)
        want_pair(&wanted, diff, reaching[count <= room ? i : (i + 1) * count / (room + 1)], arena);
    return wanted;
}

/* A replay takes data for the downloads next to a chosen launch too. */
static Wanted want_downloads(const DiffSearch *search, uint64_t data_cap, Arena *arena)
{
    const LaunchCounts *tally = &search->tally;
    const size_t *counts = tally->lacking_count;
    const Diff *diff = search->diff;
    /* Half of the room is left for the transfers. */
    size_t room =
        (room_for(diff, 1, (uint32_t)diff->recordings[0]->launch_count, data_cap) + 1) / 2;
    Wanted wanted = {0};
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

/* `found` may be nothing. What is chosen fits in `data_cap`, and is empty if no more can be learnt.
 */
static Wanted choose_wanted(const DiffSearch *search, const Divergence *found, uint64_t data_cap,
                            Arena *arena)
{
    const Diff *diff = search->diff;
    uint32_t unequal = search->tally.first_unequal;
    Wanted wanted = {0};
    if (found->events[0] && found->cause == CULPRIT_UNSEEN)
        return want_window(diff, found, data_cap, arena);
    if (found->events[0] && (found->output.arrays.count || found->shortfall))
        return wanted;
    /* Even if later values agree, since a fault may fade. */
    if (unequal && room_for(diff, unequal, unequal, data_cap))
        want_pair(&wanted, diff, unequal, arena);
    return wanted.count ? wanted : want_downloads(search, data_cap, arena);
}

static bool was_tried(const Wanted *wanted, const Wanted *tried, size_t count)
{
    for (const Wanted *own = tried; own < tried + count; own++)
        if (own->count == wanted->count &&
            memcmp(own->ranges[0], wanted->ranges[0], own->count * sizeof(LaunchRange)) == 0)
            return true;
    return false;
}

static void announce(const Wanted *wanted)
{
    uint64_t from = UINT64_MAX, to = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        from = least(from, wanted->ranges[0][i].first);
        to = wanted->ranges[0][i].last > to ? wanted->ranges[0][i].last : to;
    }
    Label launches = from == to ? label_printf("launch %" PRIu64, from)
                                : label_printf("%slaunches %" PRIu64 " to %" PRIu64,
                                               wanted->count > 1 ? "some of " : "", from, to);
    print_notice(
        label_printf("replaying both programs again, for the data of %s", launches.text).text);
}

static bool can_replay(const Recording *recording)
{
    return !recording->unreplayable && !notes_find(&recording->notes, NOTE_NOT_REPLAYED);
}

/* The data of every round stays in memory. */
static Status take_data(Recording recordings[2], const Wanted *wanted, Error *error)
{
    uint64_t bytes = 0;
    for (size_t side = 0; side < 2; side++)
        bytes += recordings[side].data_bytes;
    if (host_free_bytes() / 2 < bytes)
        return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for more data");
    for (size_t side = 0; side < 2; side++) {
        SnapshotRequest request = {wanted->ranges[side], wanted->count,
                                   .data_cap = recordings[side].data_cap,
                                   .completes_downloads = true};
        TRY(snapshots_take(&recordings[side], &request, &(SelfCheck){0}, error));
    }
    return STATUS_OK;
}

Status search_with_more_data(Recording recordings[2], DiffSearch *search, Divergence *found,
                             Notes *notes, Arena *arena, Error *error)
{
    Diff *diff = search->diff;
    if (!can_replay(&recordings[0]) || !can_replay(&recordings[1]))
        return STATUS_OK;
    Wanted tried[MOST_ROUNDS] = {0};
    size_t rounds = 0;
    Status status = STATUS_OK;
    while (status == STATUS_OK && diff->status == STATUS_OK && rounds < MOST_ROUNDS) {
        Wanted wanted = choose_wanted(search, found, recordings[0].data_cap, arena);
        if (wanted.count == 0 || was_tried(&wanted, tried, rounds))
            break;
        tried[rounds++] = wanted;
        announce(&wanted);
        status = take_data(recordings, &wanted, error);
        *found = divergence_find(search);
    }
    if (status != STATUS_OK && status != STATUS_INTERRUPTED)
        notes_add(notes, arena, NOTE_REMARK, "rerun-failed", "Replaying again did not help: %.*s.",
                  (int)strcspn(error->message, "\n"), error->message);
    else if (rounds)
        notes_add(notes, arena, NOTE_REMARK, "rerun",
                  "Some data was missing at first, so each recording was replayed %zu more "
                  "time%s, for the data of chosen launches.",
                  rounds, rounds == 1 ? "" : "s");
    return status == STATUS_INTERRUPTED ? status : diff->status;
}
