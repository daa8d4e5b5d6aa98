/* What a back end offers in order to make a recording's calls again. It decides nothing: replay.h
 * chooses the calls and their order. The recording outlasts the Playback, and so does the device.
 * A device that lacks a feature, or the room, is STATUS_UNAVAILABLE with the reason. */
#ifndef TWINBENCH_REPLAY_PLAYER_H
#define TWINBENCH_REPLAY_PLAYER_H

#include "backend/backend.h"
#include "recording/recording.h"

/* The live memory, views and code of one recording on one device. */
typedef struct Playback Playback;

typedef struct {
    Status (*open)(Device *device, const Recording *recording, Playback **playback, Error *error);
    void (*close)(Playback *playback); /* whatever `open` returned, once its queues are idle */

    /* The contents are undefined, except that a variable is as its module was loaded. `*address` is
     * how kernels know it now: the recorded address wherever the API allows, and 0 where that is.
     * Allocating one that is live, or releasing one that is not, does nothing more. */
    Status (*allocate)(Playback *playback, const Allocation *allocation, uint64_t *address,
                       Error *error);
    /* Work that uses it may still be queued. */
    void (*release)(Playback *playback, Queue *queue, const Allocation *allocation);

    /* For each EVENT_VIEW, in order. CUDA's gets its recorded handle, and replaces any earlier view
     * with that. */
    Status (*make_view)(Playback *playback, Queue *queue, const ImageView *view, Error *error);

    /* Builds or loads the call's code and finds its kernel, unless that has been done. */
    Status (*prepare)(Playback *playback, const RecordedCall *call, Error *error);

    /* Gives all variables the values that they were loaded with. The queue must be idle. */
    Status (*rewind)(Playback *playback, Queue *queue, Error *error);

    /* The call has been prepared. It may be a copy of the recording's, and need not last. */
    Status (*launch)(Playback *playback, Queue *queue, const RecordedCall *call, Error *error);

    /* `host` holds an upload's or a download's rows end to end, or a fill's pattern, whose size
     * is `transfer->pattern->size`. It is pageable memory, and is read or written before this
     * returns. A copy or a fill is only enqueued. A transfer to or from an image may be contiguous.
     */
    Status (*transfer)(Playback *playback, Queue *queue, const RecordedTransfer *transfer,
                       void *host, Error *error);

    /* Part of a live allocation as a back end's Buffer, for twinbench's own kernels. Destroy it
     * with the back end, and use it only while the allocation is live. It is STATUS_UNAVAILABLE
     * for an image, and for a place that the API cannot start a buffer at. */
    Status (*borrow)(Playback *playback, const Allocation *allocation, uint64_t offset,
                     uint64_t size, Buffer **buffer, Error *error);
} Player;

enum { BORROW_ALIGNMENT = 16 }; /* those kernels load so many bytes at once */

/* A plug-in exports this beside its Backend. */
#define PLAYER_SYMBOL "twinbench_player"
extern const Player twinbench_player __attribute__((visibility("default")));

#endif
