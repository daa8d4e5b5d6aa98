/* Writing down events, allocations, views, and the log's summary. */
#include "capture/private.h"

#include "base/note.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

void read_results(uint32_t event)
{
    HOLD_MEMORY_LOCK();
    order_end(event, receipts_read);
    shared_read(event);
}

uint32_t capture_write(const Capture *capture, uint32_t subject)
{
    uint32_t event = order_append(capture, subject, NULL);
    if (event && (capture->record.kind == EVENT_WAIT || capture->record.kind == EVENT_OPEN))
        read_results(event);
    return event;
}

void capture_completed(uint32_t event)
{
    HOLD_MEMORY_LOCK();
    if (capture_has_ended(event))
        return;
    Capture wait = capture_begin(EVENT_WAIT, 0);
    capture_after(&wait, event);
    capture_write(&wait, 0);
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

uint32_t capture_device(uint64_t handle, const char *name)
{
    static Table numbers; /* from 1 */
    static uint32_t count;
    HOLD_LOCK();
    if (!*log_header()->device)
        snprintf(log_header()->device, sizeof log_header()->device, "%s", name);
    TableValue *known = table_place(&numbers, handle);
    if (!known->number)
        known->number = ++count;
    return (uint32_t)known->number - 1;
}

void capture_unfollowed(const char *name)
{
    HOLD_LOCK();
    if (!log_header()->features[FEATURE_UNFOLLOWED_CALLS]++)
        snprintf(log_header()->unfollowed, sizeof log_header()->unfollowed, "%s", name);
}

void capture_refused(const char *call, int error_code)
{
    enum { MOST_REFUSALS = 16 };
    static Table seen;
    static size_t count;
    Label text = label_printf("%s failed with error %d. Failed calls are not in the recording.",
                              call, error_code);
    Label strings = label_printf(NOTE_CALL_REFUSED "%c%s", '\0', text.text);
    size_t size = sizeof NOTE_CALL_REFUSED + strlen(text.text) + 1;
    HOLD_LOCK();
    if (count < MOST_REFUSALS && size <= sizeof strings.text &&
        !capture_mark(&seen, content_hash(0, strings.text, size), true)) {
        if (!count && log_is_open())
            log_header()->first_refusal = log_header()->length;
        log_append(RECORD_NOTE, &(NoteRecord){NOTE_REMARK, 0}, sizeof(NoteRecord), strings.text,
                   size);
        count++;
    }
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

CapturedAllocation capture_allocation(AllocationRecord record, const char *symbol)
{
    const char *name = symbol ? symbol : "";
    uint32_t number = log_append(RECORD_ALLOCATION, &record, sizeof record, name, strlen(name) + 1);
    return (CapturedAllocation){number, (AllocationKind)record.kind, record.size, record.address,
                                record.flags};
}

uint32_t capture_view(const ViewRecord *record)
{
    return log_append(RECORD_VIEW, record, sizeof *record, NULL, 0);
}
