#include "capture/events.h"

#include "base/random.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Atomic int waits_forbidden;

Capture capture_begin(EventKind kind, uint64_t queue)
{
    static _Thread_local uint32_t thread;
    if (!thread)
        thread = (uint32_t)gettid();
    return (Capture){.record = {.kind = (uint8_t)kind,
                                .thread = thread,
                                .queue = queue ? (uint32_t)random_bits(queue, 0) | 1 : 0,
                                .start_ns = log_now_ns()}};
}

void capture_end(Capture *capture)
{
    capture->record.end_ns = log_now_ns();
}

static void append_event(const EventRecord *record, const void *tail, size_t size)
{
    log_lock();
    log_append(RECORD_EVENT, record, sizeof *record, tail, size);
    log_header()->event_count += log_is_open();
    log_header()->launch_count += log_is_open() && record->kind == EVENT_LAUNCH;
    log_unlock();
}

void capture_write(const Capture *capture, uint32_t subject)
{
    EventRecord record = capture->record;
    record.subject = subject;
    append_event(&record, NULL, 0);
}

void capture_pause(uint64_t start_ns)
{
    log_append(RECORD_PAUSE, &(PauseRecord){start_ns, log_now_ns()}, sizeof(PauseRecord), NULL, 0);
}

void capture_span(uint64_t key, uint64_t start_ns, uint64_t end_ns)
{
    if (key && start_ns && end_ns >= start_ns)
        log_append(RECORD_SPAN, &(SpanRecord){key, start_ns, end_ns}, sizeof(SpanRecord), NULL, 0);
}

void capture_feature(Feature feature)
{
    log_lock();
    log_header()->features[feature]++;
    log_unlock();
}

void capture_device(const char *name)
{
    log_lock();
    if (!*log_header()->device)
        snprintf(log_header()->device, sizeof log_header()->device, "%s", name);
    log_unlock();
}

void capture_forbid_waits(int change)
{
    waits_forbidden += change;
}

Take capture_choose(Candidate candidate)
{
    Take take = log_choose(candidate);
    if (take == TAKE_NOTHING || waits_forbidden <= 0)
        return take;
    capture_feature(FEATURE_HOST_GATES);
    return TAKE_NOTHING;
}

/* The device's work is the program's own, so this wait stays on the timeline. */
bool capture_wait(const Capture *capture, Capture *wait)
{
    *wait = capture_begin(EVENT_WAIT, 0);
    wait->record.queue = capture->record.queue;
    wait->record.flags = EVENT_FORCED;
    bool done = capture->wait(capture->context);
    capture_end(wait);
    return done;
}

CapturedAllocation capture_allocation(uint64_t handle, uint64_t size, AllocationKind kind,
                                      const char *symbol)
{
    AllocationRecord record = {size, kind};
    const char *name = symbol ? symbol : "";
    return (CapturedAllocation){
        log_append(RECORD_ALLOCATION, &record, sizeof record, name, strlen(name) + 1), size,
        handle};
}

static Take choose_transfer(const Capture *capture, const CapturedTransfer *transfer)
{
    static uint64_t earlier[DIRECTION_COUNT];
    if (!transfer->host || !transfer->size || capture->record.flags & EVENT_STRIDED)
        return TAKE_NOTHING;
    log_lock();
    uint64_t launches = log_header()->launch_count;
    Take take = capture_choose((Candidate){launches, launches + 1, earlier[transfer->direction]++,
                                           transfer->size, transfer->size});
    log_unlock();
    return take;
}

static uint32_t take_host_side(const CapturedTransfer *transfer, Take take)
{
    uint64_t start_ns = log_now_ns();
    uint32_t content = log_data(transfer->host, transfer->size, take, &(bool){true});
    capture_pause(start_ns);
    return content;
}

uint32_t capture_transfer_data(const Capture *capture, const CapturedTransfer *transfer)
{
    Take take = choose_transfer(capture, transfer);
    return take == TAKE_NOTHING ? 0 : take_host_side(transfer, take);
}

/* A place that does not hold the transfer is written as memory that was not seen. */
static Place within(Place place, uint64_t size)
{
    uint64_t room = place.allocation.size;
    return place.allocation.number && place.offset <= room && size <= room - place.offset
               ? place
               : (Place){0};
}

void capture_transfer_write(const Capture *capture, const CapturedTransfer *transfer,
                            uint32_t content)
{
    Place to = within(transfer->to, transfer->size), from = within(transfer->from, transfer->size);
    TransferRecord record = {.direction = (uint16_t)transfer->direction,
                             .pinned = transfer->pinned,
                             .to = to.allocation.number,
                             .from = from.allocation.number,
                             .content = content,
                             .to_offset = to.offset,
                             .from_offset = from.offset,
                             .size = transfer->size};
    append_event(&capture->record, &record, sizeof record);
}

void capture_transfer(const Capture *capture, const CapturedTransfer *transfer)
{
    Take take = choose_transfer(capture, transfer);
    bool waits = take != TAKE_NOTHING && capture->wait && !(capture->record.flags & EVENT_BLOCKING);
    Capture wait;
    if (waits && !capture_wait(capture, &wait))
        take = TAKE_NOTHING;
    capture_transfer_write(capture, transfer,
                           take == TAKE_NOTHING ? 0 : take_host_side(transfer, take));
    if (waits)
        capture_write(&wait, 0);
}
