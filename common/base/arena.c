#include "base/arena.h"

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One malloc for each allocation, so that the sanitizers see every overrun. */
struct ArenaBlock {
    struct ArenaBlock *next;
    alignas(max_align_t) unsigned char bytes[];
};

/* Weak, so that libtwinbench, which must not exit, can be linked with another. */
__attribute__((weak)) _Noreturn void memory_exhausted(void)
{
    fputs("twinbench: out of memory\n", stderr);
    _Exit(STATUS_FAILED);
}

static size_t product(size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / 2 / size)
        memory_exhausted();
    return count * size;
}

void *reallocate(void *memory, size_t count, size_t size)
{
    size_t bytes = product(count, size);
    void *moved = realloc(memory, bytes ? bytes : 1);
    if (!moved)
        memory_exhausted();
    return moved;
}

void *pool_take(Pool *pool, size_t size)
{
    enum { CACHE_LINE = 64 };
    size_t step = size < CACHE_LINE ? alignof(max_align_t) : CACHE_LINE, start;
    size_t used = __atomic_load_n(&pool->used, __ATOMIC_RELAXED); /* threads may share a pool */
    do {
        start = used + -used % step;
        if (start > pool->size || size > pool->size - start)
            return NULL;
    } while (!__atomic_compare_exchange_n(&pool->used, &used, start + size, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return (char *)pool + start;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    void *pooled = arena->pool ? pool_take(arena->pool, product(count, size)) : NULL;
    if (pooled)
        return pooled;
    struct ArenaBlock *block = calloc(1, sizeof *block + product(count, size));
    if (!block)
        memory_exhausted();
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_string(Arena *arena, const char *string)
{
    return string ? arena_copy(arena, string, strlen(string)) : NULL;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    char *made;
    if (vasprintf(&made, format, arguments) < 0)
        memory_exhausted();
    char *string = arena_string(arena, made);
    free(made);
    return string;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1)) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *grown = arena_allocate(arena, count ? 2 * count : 1, size);
    if (count)
        memcpy(grown, items, count * size);
    return grown;
}

void arena_adopt(Arena *arena, Arena *other)
{
    struct ArenaBlock **end = &other->blocks;
    while (*end)
        end = &(*end)->next;
    *end = arena->blocks;
    arena->blocks = other->blocks;
    other->blocks = NULL;
}

void arena_release(Arena *arena)
{
    while (arena->blocks) {
        struct ArenaBlock *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
