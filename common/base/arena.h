/* Memory for bookkeeping: names, lists and samples that are all released together.
 *
 * These allocations are small, or bounded by a stated limit, and never return NULL: when one
 * fails the process ends with a message. Memory whose size the user chooses, such as a buffer's
 * contents, comes from malloc and is checked. */
#ifndef TWINBENCH_BASE_ARENA_H
#define TWINBENCH_BASE_ARENA_H

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

/* The start of `size` zeroed bytes, such as those that two processes share. `used` counts it too.
 */
typedef struct {
    size_t size, used;
} Pool;

void *pool_take(Pool *pool, size_t size); /* or NULL, if it is full */

/* Ready for use when zeroed. */
typedef struct {
    struct ArenaBlock *blocks; /* NULL while all that it holds is in the pool */
    Pool *pool;                /* or NULL. It is used until it is full, and outlasts the arena */
} Arena;

void *arena_allocate(Arena *arena, size_t count, size_t size);  /* zeroed */
void *arena_copy(Arena *arena, const void *bytes, size_t size); /* with a NUL after the end */
char *arena_string(Arena *arena, const char *string);           /* NULL stays NULL */
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments);

/* Returns the list with room for one more item. The list must have grown by this call alone. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t size);

/* Appends a zeroed item to a list and evaluates to its address. Earlier items may move. */
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])

/* Makes `arena` the owner of all that `other` holds, and leaves `other` empty. */
void arena_adopt(Arena *arena, Arena *other);

void arena_release(Arena *arena);

/* Ends the process with a message. */
_Noreturn void memory_exhausted(void);

/* realloc for bookkeeping that lives outside an arena. */
void *reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
