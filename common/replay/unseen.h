/* The recorder reads shared memory after the launches that it knows to reach it. But a kernel may
 * keep such a pointer for a later one, whose results the host then gets unseen. A replay shows
 * that, since the memory changes after its last download. */
#ifndef TWINBENCH_REPLAY_UNSEEN_H
#define TWINBENCH_REPLAY_UNSEEN_H

#include "replay/private.h"

/* Set the first two. */
typedef struct {
    Replay *replay;
    Queue *queue;
    const Allocation *changed; /* the first that was found; or NULL */

    Table hashes; /* by allocation: of its last download, while no transfer has written it since */
    Scratch scratch;
} UnseenWrites;

/* Call these around each command of one pass, and the last after it. */
Status unseen_before(UnseenWrites *unseen, const Event *command, Error *error);
void unseen_after(UnseenWrites *unseen, const Event *command, const void *received);
Status unseen_finish(UnseenWrites *unseen, Error *error);

void unseen_release(UnseenWrites *unseen);

#endif
