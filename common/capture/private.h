/* What the files behind recorder.h share. */
#ifndef TWINBENCH_CAPTURE_PRIVATE_H
#define TWINBENCH_CAPTURE_PRIVATE_H

#include "capture/recorder.h"

/* order.c. Appends the event, with its transfer if it is one, and returns its number. */
uint32_t order_append(const Capture *capture, uint32_t subject, const TransferRecord *transfer);

/* Notes that the event has ended, and so has all that it waits for. Calls `ended` for each of those
 * that is watched, without the log's lock. */
void order_end(uint32_t event, void (*ended)(uint32_t event));
void order_watch(uint32_t event);

/* The last gate or host function that must still end before the capture's event can start; or 0. */
uint32_t order_holder(const Capture *capture);
uint32_t order_last_host_function(void);
uint32_t order_thread(void); /* the caller's */

/* events.c: reads all that the host has received now that the event has ended. */
void read_results(uint32_t event);

/* rows.c: one end of a transfer. A contiguous one is a single row. */
typedef struct {
    uint64_t start, width, height, slices;
    Pitch pitch;
} Rows;

Rows rows_at(uint64_t start, uint64_t size, const TransferRows *shape, Pitch pitch);
Rows rows_of_host(const CapturedTransfer *transfer);
uint64_t rows_end(const Rows *rows);
bool rows_overlap(const Rows *a, const Rows *b);
bool rows_cover(const Rows *outer, const Rows *inner); /* false where that is hard to tell */

/* Whether the process still has this memory. */
bool host_is_readable(uint64_t start, uint64_t end);

/* Keeps the host's rows, end to end, and returns the content; or 0. */
uint32_t rows_keep(const Rows *rows, Keep keep);

/* receipts.c: contents that cannot be read at their call. Hold the memory lock for all of these. */

/* Reads the transfer's content once `cause` has ended. */
void receipt_expect(uint32_t event, uint32_t cause, const Rows *rows, Keep keep);
void receipts_read(uint32_t cause);

/* The download `event` writes these rows, which spoils earlier contents that lie there. */
void receipts_overwrite(uint32_t event, const Rows *rows);
bool receipts_await_download(const Rows *rows);

/* sources.c: whether the host changes the source of a queued upload. Hold the memory lock. */
void source_watch(uint32_t event, const Rows *rows, uint32_t content);
void source_look_again(uint32_t event); /* once a wait has covered it */
void sources_forget(const Rows *rows);  /* which the device writes, or which go away */

/* transfer.c */
Keep keep_for_download(void);

/* Appends a transfer whose content is known, and no more. */
uint32_t transfer_append(const Capture *capture, const CapturedTransfer *transfer);

/* shared.c */

/* Whether any shared memory is watched at all. */
bool shared_exists(void);
bool shared_is_busy(void); /* whether the device may be writing any */

/* Does what capture_reach does, for the memory that pointers inside buffers lead to. */
void shared_reach_exposed(Capture *capture);

/* Notes that a launch uses an allocation, or all that is exposed. */
void shared_note_launch(uint32_t event, CapturedAllocation allocation);
void shared_note_exposed(uint32_t event);
void shared_note_transfer(uint32_t event, const CapturedTransfer *transfer);

/* Exposes the shared memory that these bytes point to. */
void shared_find_pointers(const void *bytes, size_t size);

/* The place of these bytes of the host's, if the device is writing their allocation and that is not
 * `except`; or zeros. With `receives`, the window will get a download. */
Location shared_being_written(uint64_t start, uint64_t end, uint32_t except, bool receives);

/* Writes a download of each window whose writers have ended, by the wait `event`. */
void shared_read(uint32_t event);

#endif
