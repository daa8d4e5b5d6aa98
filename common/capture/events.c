/* Writing down events, allocations and transfers. */
#include "capture/recorder.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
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
                                .start_ns = host_now_ns()}};
}

void capture_end(Capture *capture)
{
    capture->record.end_ns = host_now_ns();
}

static void append_event(const EventRecord *record, const void *tail, size_t size)
{
    HOLD_LOCK();
    log_append(RECORD_EVENT, record, sizeof *record, tail, size);
    log_header()->event_count += log_is_open();
    log_header()->launch_count += log_is_open() && record->kind == EVENT_LAUNCH;
}

void capture_write(const Capture *capture, uint32_t subject)
{
    EventRecord record = capture->record;
    record.subject = subject;
    record.end_ns = record.end_ns ? record.end_ns : host_now_ns();
    append_event(&record, NULL, 0);
}

void capture_pause(uint64_t start_ns)
{
    log_append(RECORD_PAUSE, &(PauseRecord){start_ns, host_now_ns()}, sizeof(PauseRecord), NULL, 0);
}

void capture_span(uint64_t key, uint64_t start_ns, uint64_t end_ns)
{
    if (key && start_ns && end_ns >= start_ns)
        log_append(RECORD_SPAN, &(SpanRecord){key, start_ns, end_ns}, sizeof(SpanRecord), NULL, 0);
}

void capture_feature(Feature feature)
{
    HOLD_LOCK();
    log_header()->features[feature]++;
}

void capture_device(const char *name)
{
    HOLD_LOCK();
    if (!*log_header()->device)
        snprintf(log_header()->device, sizeof log_header()->device, "%s", name);
}

void capture_unfollowed(const char *name)
{
    HOLD_LOCK();
    if (!log_header()->features[FEATURE_UNFOLLOWED_CALLS]++)
        snprintf(log_header()->unfollowed, sizeof log_header()->unfollowed, "%s", name);
}

bool capture_mark(Table *set, uint64_t key, bool marked)
{
    HOLD_LOCK();
    bool was = table_get(set, key).number;
    table_place(set, key)->number = marked;
    return was;
}

bool capture_is_marked(const Table *set, uint64_t key)
{
    HOLD_LOCK();
    return table_get(set, key).number;
}

bool name_matches(const char *name, const char *const *patterns)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns + (**patterns == '!'), name, FNM_EXTMATCH) == 0)
            return **patterns != '!';
    return false;
}

void capture_forbid_waits(int change)
{
    waits_forbidden += change;
}

bool capture_may_wait(void)
{
    return waits_forbidden <= 0;
}

Take capture_allow_wait(Take take)
{
    if (take == TAKE_NOTHING || capture_may_wait())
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
    bool done = capture->wait(capture);
    capture_end(wait);
    return done;
}

CapturedAllocation capture_allocation(uint64_t handle, uint64_t size, AllocationKind kind,
                                      const char *symbol)
{
    AllocationRecord record = {size, kind};
    const char *name = symbol ? symbol : "";
    uint32_t number = log_append(RECORD_ALLOCATION, &record, sizeof record, name, strlen(name) + 1);
    return (CapturedAllocation){number, kind, .size = size, .handle = handle};
}

/* A program that reads uninitialised memory must fare as it does alone. So zeros stay, and each
 * other word becomes a finite number that comes from a hash of its block: leftovers that differ
 * between two programs still differ. Returns whether anything changed. */
static bool replace_leftovers(char *bytes, size_t size)
{
    enum { BLOCK = 256 };
    static const char ZEROS[BLOCK];
    bool changed = false;
    for (size_t start = 0, end; start < size; start = end) {
        end = size - start < BLOCK ? size : start + BLOCK;
        if (memcmp(bytes + start, ZEROS, end - start) == 0)
            continue;
        changed = true;
        uint32_t filler = (content_hash(0, bytes + start, end - start) & 0x070f0f0f) | 0x48404040;
        for (size_t at = start; at < end; at += sizeof filler) {
            size_t length = end - at < sizeof filler ? end - at : sizeof filler;
            if (memcmp(bytes + at, ZEROS, length) != 0)
                memcpy(bytes + at, &filler, length);
        }
    }
    return changed;
}

static Staging *_Atomic spare_staging;

Staging *staging_take(size_t size)
{
    Staging *staging = atomic_exchange(&spare_staging, NULL);
    if (staging && staging->size >= size)
        return staging;
    free(staging);
    staging = malloc(sizeof *staging + size);
    if (staging)
        staging->size = size;
    return staging;
}

void staging_give_back(Staging *staging)
{
    free(atomic_exchange(&spare_staging, staging));
}

bool capture_scrub(const Capture *capture, CapturedAllocation allocation)
{
    Staging *staging = staging_take(allocation.size);
    char *bytes = staging ? staging->bytes : NULL;
    bool done = bytes && capture->move(capture, DIRECTION_DOWNLOAD, allocation, bytes) &&
                (!replace_leftovers(bytes, allocation.size) ||
                 capture->move(capture, DIRECTION_UPLOAD, allocation, bytes));
    staging_give_back(staging);
    return done;
}

/* What the host receives decides whether two programs agree, so every download gets a hash. */
static Take choose_transfer(const CapturedTransfer *transfer, bool is_strided)
{
    static uint64_t earlier[DIRECTION_COUNT];
    bool downloads = transfer->direction == DIRECTION_DOWNLOAD;
    if (!log_takes_data() || !transfer->host || (!downloads && (!transfer->size || is_strided)))
        return TAKE_NOTHING;
    HOLD_LOCK();
    uint64_t launches = log_header()->launch_count;
    Take take = log_choose((ReadRequest){launches, launches + 1, earlier[transfer->direction]++,
                                         transfer->size, transfer->size});
    return downloads && (take == TAKE_NOTHING || transfer->from.allocation.has_leftovers)
               ? TAKE_HASH
               : take;
}

/* Returns the rows end to end, for the caller to free; or NULL if there is no room. */
static char *pack_rows(const char *host, HostRows rows, uint64_t size)
{
    char *packed = malloc(size);
    for (uint64_t row = 0; packed && row < size / rows.width; row++)
        memcpy(packed + row * rows.width,
               host + row / rows.height * rows.slice_pitch + row % rows.height * rows.row_pitch,
               rows.width);
    return packed;
}

static uint32_t take_host_side(const CapturedTransfer *transfer, Take take)
{
    if (take == TAKE_NOTHING)
        return transfer->content;
    uint64_t start_ns = host_now_ns();
    bool has_rows = transfer->rows.width && transfer->size;
    char *packed = has_rows ? pack_rows(transfer->host, transfer->rows, transfer->size) : NULL;
    const void *bytes = has_rows ? packed : transfer->host;
    uint32_t content = bytes ? log_data(bytes, transfer->size, take, &(bool){true}) : 0;
    free(packed);
    capture_pause(start_ns);
    return content;
}

uint32_t capture_transfer_data(const CapturedTransfer *transfer)
{
    return take_host_side(transfer, choose_transfer(transfer, false));
}

/* A place that does not hold the transfer is written as memory that was not seen. */
static Location within(Location place, uint64_t size)
{
    uint64_t room = place.allocation.size;
    return place.allocation.number && place.offset <= room && size <= room - place.offset
               ? place
               : (Location){0};
}

void capture_transfer(const Capture *capture, const CapturedTransfer *transfer)
{
    Take take = choose_transfer(transfer, capture->record.flags & EVENT_STRIDED);
    bool pending = capture->wait && !(capture->record.flags & EVENT_BLOCKING);
    take = pending ? capture_allow_wait(take) : take;
    bool waits = pending && take != TAKE_NOTHING;
    Capture wait;
    if (waits && !capture_wait(capture, &wait))
        take = TAKE_NOTHING;
    Location to = within(transfer->to, transfer->size),
             from = within(transfer->from, transfer->size);
    TransferRecord record = {.direction = (uint16_t)transfer->direction,
                             .pinned = transfer->pinned,
                             .to = to.allocation.number,
                             .from = from.allocation.number,
                             .content = take_host_side(transfer, take),
                             .to_offset = to.offset,
                             .from_offset = from.offset,
                             .size = transfer->size};
    append_event(&capture->record, &record, sizeof record);
    if (waits)
        capture_write(&wait, 0);
}
