/* Hashes that a device takes between other work, with no wait for each. Every group of a hashing
 * kernel appends its share to a row of its own, and the host reads the rows in batches. The
 * rows are interleaved, so that a short batch is a short read. */
#ifndef TWINBENCH_DATA_HASH_LOG_H
#define TWINBENCH_DATA_HASH_LOG_H

#include "data/pass.h"

/* Empty when zeroed. Close it even after a failure to open it. */
typedef struct {
    OpenDevice *device;
    Buffer *rows, *cursors;
    struct {
        uint64_t *hash;
        size_t groups;
    } pending[HASH_LOG_LENGTH];
    size_t count;
} HashLog;

/* Hashes one Data, which outlasts it. Empty when zeroed. */
typedef struct {
    const Backend *backend;
    Job *job;
    size_t groups;
} Hasher;

/* On a device whose passes are proved. It fails unless a trial gives data_hash's answer. */
Status hash_log_open(HashLog *log, OpenDevice *device, Error *error);
void hash_log_close(HashLog *log);

Status hasher_prepare(HashLog *log, const Data *data, Hasher *hasher, Error *error);
void hasher_release(Hasher *hasher);

/* `*hash` is set by hash_log_collect, which is due once `count` is HASH_LOG_LENGTH. */
Status hash_log_enqueue(HashLog *log, const Hasher *hasher, uint64_t *hash, Error *error);
Status hash_log_collect(HashLog *log, Error *error);

#endif
