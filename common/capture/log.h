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

/* Never NULL. Change it under the lock. */
LogHeader *log_header(void);

/* The run's options, followed by its ranges. Only an open log has them. */
const RunHeader *log_run(void);

/* Appends a record of two parts, and returns its number among its kind. */
uint32_t log_append(RecordKind kind, const void *head, size_t head_size, const void *tail,
                    size_t tail_size);

typedef enum { TAKE_NOTHING, TAKE_HASH, TAKE_BYTES } Take;

typedef struct {
    uint64_t first_launch, last_launch; /* a launch's own number, or those around a transfer */
    uint64_t earlier;        /* launches of this kernel, or transfers in this direction */
    uint64_t bytes, largest; /* to be read in all, and at once */
} ReadRequest;

/* choice.c. Call it under the lock. */
Take log_choose(ReadRequest request);
bool log_may_read(uint64_t size); /* whether an allocation of this size can ever be chosen */

/* Each returns the number of a content, and keeps equal bytes once. Data counts towards the cap,
 * and clears `*stored` if only its hash is kept. */
uint32_t log_data(const void *bytes, size_t size, Take take, bool *stored);
uint32_t log_code(const void *bytes, size_t size);

/* Tells the user what is missing from the recording. The first problem stays. */
void log_problem(const char *format, ...) PRINTF_LIKE(1);

#endif
