/* Writing down a launch, with its memory before and after where that is chosen. */
#include "capture/recorder.h"

#include <stdlib.h>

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

static const CapturedAllocation *reached(const CapturedLaunch *launch, size_t *count)
{
    *count = launch->reached.length / sizeof(CapturedAllocation);
    return (const void *)launch->reached.bytes;
}

void launch_reaches(CapturedLaunch *launch, CapturedAllocation allocation)
{
    size_t count;
    const CapturedAllocation *known = reached(launch, &count);
    for (size_t i = 0; i < count; i++)
        if (known[i].number == allocation.number)
            return;
    text_append(&launch->reached, (const char *)&allocation, sizeof allocation);
}

void launch_uses(CapturedLaunch *launch, Feature feature)
{
    launch->call.unreplayable |= 1U << feature;
}

static Candidate candidate_of(const CapturedLaunch *launch)
{
    size_t count;
    const CapturedAllocation *allocations = reached(launch, &count);
    uint64_t number = log_header()->launch_count + 1;
    Candidate candidate = {number, number, launch->kernel ? launch->kernel->launch_count : 0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        candidate.bytes += 2 * allocations[i].size;
        if (allocations[i].size > candidate.largest)
            candidate.largest = allocations[i].size;
    }
    return candidate;
}

/* Reads every allocation that the launch reaches. One failure leaves it with no data. */
static void take_data(CapturedLaunch *launch, const Capture *capture, bool before)
{
    size_t count;
    const CapturedAllocation *allocations = reached(launch, &count);
    for (size_t i = 0; i < count && launch->take != TAKE_NOTHING; i++) {
        size_t size = allocations[i].size;
        void *bytes = malloc(size ? size : 1);
        if (bytes && capture->move(capture->context, DIRECTION_DOWNLOAD, allocations[i].handle,
                                   bytes, size)) {
            Take take = allocations[i].has_leftovers ? TAKE_HASH : launch->take;
            uint32_t content = log_data(bytes, size, take, &launch->stored);
            SnapshotRecord first = {allocations[i].number, content, 0};
            if (before)
                text_append(&launch->snapshots, (const char *)&first, sizeof first);
            else
                ((SnapshotRecord *)(void *)launch->snapshots.bytes)[i].after = content;
            if (before && launch->holds_pointers && launch->holds_pointers(bytes, size))
                launch_uses(launch, FEATURE_POINTERS_IN_BUFFERS);
        } else {
            log_problem("Some launches have no data, since %s.",
                        bytes ? "their memory could not be read" : "the host had no room for it");
            launch->take = TAKE_NOTHING;
        }
        free(bytes);
    }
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
    log_lock();
    LogHeader *header = log_header();
    launch->kernel->launch_count++;
    launch->call.kernel = launch->kernel->number;
    launch->call.unreplayable |= launch->kernel->unreplayable;
    capture_write(capture, call_number(launch));
    for (unsigned feature = 0; launch->call.unreplayable >> feature; feature++)
        header->features[feature] += launch->call.unreplayable >> feature & 1;
    uint32_t number = (uint32_t)header->launch_count;
    log_unlock();
    return number;
}

static void write_snapshots(const CapturedLaunch *launch, uint32_t number)
{
    const Text *snapshots = &launch->snapshots;
    SnapshotsRecord record = {number, (uint32_t)(snapshots->length / sizeof(SnapshotRecord))};
    log_lock();
    log_append(RECORD_SNAPSHOTS, &record, sizeof record, snapshots->bytes, snapshots->length);
    log_header()->launches_hashed += log_is_open();
    log_header()->launches_stored += log_is_open() && launch->stored;
    log_unlock();
}

static void wait_and_take(CapturedLaunch *launch, const Capture *capture, bool before)
{
    Capture wait;
    if (!capture_wait(capture, &wait))
        launch->take = TAKE_NOTHING;
    capture_write(&wait, 0);
    take_data(launch, capture, before);
    capture_pause(wait.record.end_ns);
}

void launch_before(CapturedLaunch *launch, Capture *capture)
{
    log_lock();
    launch->take = launch->reached.length ? capture_allow_wait(log_choose(candidate_of(launch)))
                                          : TAKE_NOTHING;
    log_unlock();
    launch->stored = true;
    if (launch->take == TAKE_NOTHING)
        return;
    wait_and_take(launch, capture, true);
    capture->record.start_ns = log_now_ns();
}

void launch_failed(int code)
{
    log_problem("A launch failed with error %d. Failed launches are not in the recording.", code);
}

void launch_after(CapturedLaunch *launch, const Capture *capture, bool accepted)
{
    if (accepted) {
        uint32_t number = write_launch(launch, capture);
        if (launch->take != TAKE_NOTHING)
            wait_and_take(launch, capture, false);
        if (launch->take != TAKE_NOTHING)
            write_snapshots(launch, number);
    }
    text_release(&launch->arguments);
    text_release(&launch->reached);
    text_release(&launch->snapshots);
}
