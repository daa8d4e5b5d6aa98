/* Writing one process's log, from inside the recorded program. Records go straight into a mapped
 * file, so they outlive a crash. Nothing here prints, and no descriptor stays open. If the log
 * cannot be written the program runs on, and all of this does nothing. */
#ifndef TWINBENCH_CAPTURE_LOG_H
#define TWINBENCH_CAPTURE_LOG_H

#include "base/host.h"
#include "capture/format.h"
#include "geometry/geometry.h"

/* Starts the log on the first call. False where nothing is being recorded. */
bool log_start(Api api);

/* False once it cannot be written, and in a forked child, whose parent's log it is. */
bool log_is_open(void);

/* False where times alone are recorded. */
bool log_takes_data(void);

/* One lock guards the log and all that a capture library remembers. It may be taken again by its
 * holder. Never call the GPU's API with it, since the API's own threads call back. */
void log_lock(void);
void log_unlock(void);

static inline void log_unlock_on_exit(const bool *held)
{
    (void)held;
    log_unlock();
}

/* Holds the lock until the end of the enclosing block. */
#define HOLD_LOCK()                                                                                \
    __attribute__((cleanup(log_unlock_on_exit), unused)) bool held = (log_lock(), true)

/* A second lock, of the same kind, guards what is known of the program's memory. It is held while
 * results are read, so that no other thread's wait returns before they are. Take it first. */
void memory_lock(void);
void memory_unlock(void);

static inline void memory_unlock_on_exit(const bool *held)
{
    (void)held;
    memory_unlock();
}

#define HOLD_MEMORY_LOCK()                                                                         \
    __attribute__((cleanup(memory_unlock_on_exit), unused)) bool memory_held = (memory_lock(), true)

/* Never NULL. Change it under the lock. */
LogHeader *log_header(void);

/* The run's options, followed by its ranges. Only an open log has them. */
const RunHeader *log_run(void);

/* Appends a record of two parts, and returns its number among its kind. */
uint32_t log_append(RecordKind kind, const void *head, size_t head_size, const void *tail,
                    size_t tail_size);

typedef enum {
    KEEP_HASH,
    KEEP_DOWNLOAD, /* its bytes too, while half of the cap is left for uploads and snapshots */
    KEEP_UPLOAD,   /* its bytes too, up to the cap */
    KEEP_CODE      /* its bytes, which do not count towards the cap */
} Keep;

/* Each returns the number of a content, and keeps equal bytes once. Neither holds the lock while it
 * hashes or writes. log_code returns 0 if the bytes could not be stored. */
uint32_t log_data(const void *bytes, size_t size, Keep keep);
uint32_t log_code(const void *bytes, size_t size);

/* Tells the user what is missing from the recording. The first problem stays. */
void log_problem(const char *format, ...) PRINTF_LIKE(1);

#endif
