/* Writing down a launch, with its memory before and after where that is chosen. */
#include "capture/recorder.h"

enum { REMEMBERED_CALLS = 4096 };

static void add_argument(CapturedLaunch *launch, ArgumentRecord argument)
{
    text_append(&launch->arguments, (const char *)&argument, sizeof argument);
    launch->call.argument_count++;
}

void launch_value(CapturedLaunch *launch, const void *bytes, size_t size)
{
    add_argument(launch, (ArgumentRecord){.kind = PASSED_VALUE, .size = size});
    text_append(&launch->arguments, bytes, size);
    text_append(&launch->arguments, (const char[8]){0}, round_up(size, 8) - size);
}

void launch_pointer(CapturedLaunch *launch, Location place, uint64_t size)
{
    add_argument(launch,
                 (ArgumentRecord){PASSED_POINTER, place.allocation.number, size, place.offset});
    launch_reaches(launch, place.allocation);
}

void launch_other(CapturedLaunch *launch, PassedKind kind, uint64_t size)
{
    add_argument(launch, (ArgumentRecord){.kind = kind, .size = size});
}

void launch_reaches(CapturedLaunch *launch, CapturedAllocation allocation)
{
    for (size_t i = 0; i < launch->reached_count; i++)
        if (launch->reached[i].number == allocation.number)
            return;
    *ARENA_PUSH(&launch->arena, launch->reached, launch->reached_count) = allocation;
}

void launch_uses(CapturedLaunch *launch, Feature feature)
{
    launch->call.unreplayable |= 1U << feature;
}

static Take choose_launch(const CapturedLaunch *launch)
{
    HOLD_LOCK();
    uint64_t number = log_header()->launch_count + 1;
    ReadRequest request = {number, number, launch->kernel ? launch->kernel->launch_count : 0, 0, 0};
    for (size_t i = 0; i < launch->reached_count; i++) {
        request.bytes += 2 * launch->reached[i].size;
        if (launch->reached[i].size > request.largest)
            request.largest = launch->reached[i].size;
    }
    return launch->reached_count ? capture_allow_wait(log_choose(request)) : TAKE_NOTHING;
}

/* Returns the content, or 0 if it could not be read. */
static uint32_t take_allocation(CapturedLaunch *launch, const Capture *capture,
                                CapturedAllocation allocation, bool before)
{
    uint32_t content = 0;
    Staging *staging = staging_take(allocation.size);
    char *bytes = staging ? staging->bytes : NULL;
    if (bytes && capture->move(capture, DIRECTION_DOWNLOAD, allocation, bytes)) {
        Take take = allocation.has_leftovers ? TAKE_HASH : launch->take;
        content = log_data(bytes, allocation.size, take, &launch->stored);
        if (before && launch->holds_pointers && launch->holds_pointers(bytes, allocation.size))
            launch_uses(launch, FEATURE_POINTERS_IN_BUFFERS);
    } else {
        log_problem("Some launches have no data, since %s.",
                    bytes ? "their memory could not be read" : "the host had no room for it");
    }
    staging_give_back(staging);
    return content;
}

/* Waits, and reads every allocation that the launch reaches. One failure leaves it with no data. */
static bool take_data(CapturedLaunch *launch, const Capture *capture, bool before)
{
    Capture wait;
    bool done = capture_wait(capture, &wait);
    capture_write(&wait, 0);
    for (size_t i = 0; done && i < launch->reached_count; i++) {
        SnapshotRecord *snapshot = &launch->snapshots[i];
        uint32_t *content = before ? &snapshot->before : &snapshot->after;
        snapshot->allocation = launch->reached[i].number;
        *content = take_allocation(launch, capture, launch->reached[i], before);
        done = *content != 0;
    }
    capture_pause(wait.record.end_ns);
    return done;
}

/* A loop repeats a few calls, and each is written once for as long as it is remembered. */
static uint32_t call_number(const CapturedLaunch *launch)
{
    static struct {
        uint64_t hash;
        uint32_t number;
    } calls[REMEMBERED_CALLS];
    const Text *arguments = &launch->arguments;
    uint64_t hash = content_hash(content_hash(0, &launch->call, sizeof launch->call),
                                 arguments->bytes, arguments->length);
    size_t at = hash % REMEMBERED_CALLS;
    if (calls[at].hash != hash || !calls[at].number) {
        calls[at].hash = hash;
        calls[at].number = log_append(RECORD_CALL, &launch->call, sizeof launch->call,
                                      arguments->bytes, arguments->length);
    }
    return calls[at].number;
}

/* Returns its number. */
static uint32_t write_launch(CapturedLaunch *launch, const Capture *capture)
{
    HOLD_LOCK();
    LogHeader *header = log_header();
    launch->kernel->launch_count++;
    launch->call.kernel = launch->kernel->number;
    launch->call.unreplayable |= launch->kernel->unreplayable;
    capture_write(capture, call_number(launch));
    for (unsigned feature = 0; launch->call.unreplayable >> feature; feature++)
        header->features[feature] += launch->call.unreplayable >> feature & 1;
    return (uint32_t)header->launch_count;
}

void launch_before(CapturedLaunch *launch, Capture *capture)
{
    launch->take = choose_launch(launch);
    if (launch->take == TAKE_NOTHING)
        return;
    launch->stored = true;
    launch->snapshots =
        arena_allocate(&launch->arena, launch->reached_count, sizeof(SnapshotRecord));
    if (!take_data(launch, capture, true))
        launch->take = TAKE_NOTHING;
    capture->record.start_ns = host_now_ns();
}

void launch_after(CapturedLaunch *launch, const Capture *capture, int error_code)
{
    if (error_code)
        log_problem("A launch failed with error %d. Failed launches are not in the recording.",
                    error_code);
    uint32_t number = error_code ? 0 : write_launch(launch, capture);
    if (number && launch->take != TAKE_NOTHING && take_data(launch, capture, false)) {
        SnapshotsRecord record = {number, (uint32_t)launch->reached_count};
        HOLD_LOCK();
        log_append(RECORD_SNAPSHOTS, &record, sizeof record, launch->snapshots,
                   record.count * sizeof(SnapshotRecord));
        log_header()->launches_hashed += log_is_open();
        log_header()->launches_stored += log_is_open() && launch->stored;
    }
    text_release(&launch->arguments);
    arena_release(&launch->arena);
}
