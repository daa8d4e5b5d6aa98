#include "replay/unwritten.h"

#include "replay/replay.h"

#include <string.h>

/* Bytes are taken eight at a time, which is as much as one value has. */
enum { STEP = sizeof(uint64_t), WORD_BITS = 32 };

static uint64_t load(const void *bytes, size_t size, size_t at)
{
    uint64_t value = 0;
    if (size - at >= STEP)
        memcpy(&value, (const char *)bytes + at, STEP);
    else
        memcpy(&value, (const char *)bytes + at, size - at);
    return value;
}

static void store(void *bytes, size_t size, size_t at, uint64_t value)
{
    if (size - at >= STEP)
        memcpy((char *)bytes + at, &value, STEP);
    else
        memcpy((char *)bytes + at, &value, size - at);
}

bool has_poison(const void *bytes, size_t size)
{
    enum { BLOCK = 64 }; /* words, which the compiler compares at once */
    uint32_t words[BLOCK], found = 0;
    size_t at = 0;
    for (; at + sizeof words <= size && !found; at += sizeof words) {
        memcpy(words, (const char *)bytes + at, sizeof words);
        for (size_t i = 0; i < BLOCK; i++)
            found |= words[i] == REPLAY_POISON;
    }
    for (; at < size && !found; at += sizeof found)
        found = (uint32_t)load(bytes, size, at) == REPLAY_POISON;
    return found;
}

/* A copy may have moved it within its word. */
static bool is_poison_byte(uint8_t byte)
{
    return memchr(&(uint32_t){REPLAY_POISON}, byte, sizeof(uint32_t)) != NULL;
}

/* None of a word is unwritten if any of it was computed from what is. */
static uint32_t word_mask(uint32_t poisoned, uint32_t zeroed)
{
    uint32_t mask = poisoned == REPLAY_POISON && !zeroed ? UINT32_MAX : 0;
    for (unsigned shift = 0; shift < WORD_BITS && mask != UINT32_MAX; shift += 8) {
        uint8_t first = (uint8_t)(poisoned >> shift), second = (uint8_t)(zeroed >> shift);
        if (first != second && (second || !is_poison_byte(first)))
            return 0;
        mask |= first != second ? 0xffU << shift : 0;
    }
    return mask;
}

/* A sum of doubles can be absorbed by poison, and still have zeros in its lower word. */
static uint64_t mask_at(TwoPasses passes, size_t at)
{
    uint64_t poisoned = load(passes.poisoned, passes.size, at);
    uint64_t zeroed = load(passes.zeroed, passes.size, at);
    if (poisoned == zeroed)
        return 0;
    uint32_t high = (uint32_t)(poisoned >> WORD_BITS),
             zeroed_high = (uint32_t)(zeroed >> WORD_BITS);
    if (high == REPLAY_POISON && zeroed_high && zeroed_high != high)
        return 0;
    return (uint64_t)word_mask(high, zeroed_high) << WORD_BITS |
           word_mask((uint32_t)poisoned, (uint32_t)zeroed);
}

uint64_t unwritten_count(TwoPasses passes)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < passes.size; at += STEP) {
        uint64_t mask = mask_at(passes, at);
        bits += mask ? (uint64_t)__builtin_popcountll(mask) : 0;
    }
    return bits / 8;
}

void unwritten_clear(TwoPasses passes, const void *bytes, void *copy)
{
    for (size_t at = 0; at < passes.size; at += STEP)
        store(copy, passes.size, at, load(bytes, passes.size, at) & ~mask_at(passes, at));
}

bool unwritten_replace(TwoPasses passes, const void *bytes, void *copy)
{
    bool changes = false;
    for (size_t at = 0; at < passes.size; at += STEP) {
        uint64_t value = load(bytes, passes.size, at), mask = mask_at(passes, at);
        for (uint64_t word = UINT32_MAX; word; word <<= WORD_BITS)
            mask &= value & mask & word ? UINT64_MAX : ~word;
        uint64_t clean = (value & ~mask) | (load(passes.poisoned, passes.size, at) & mask);
        changes |= clean != value;
        store(copy, passes.size, at, clean);
    }
    return changes;
}

void unwritten_confirm(TwoPasses passes, const void *zeroed_again)
{
    for (size_t at = 0; at < passes.size; at += STEP) {
        uint64_t mask = mask_at(passes, at);
        if (load(zeroed_again, passes.size, at) & mask)
            store(passes.poisoned, passes.size, at, load(passes.poisoned, passes.size, at) & ~mask);
    }
}
