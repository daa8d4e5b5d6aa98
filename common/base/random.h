/* Seeded random numbers by position, so that any part of an input can be made again alone. */
#ifndef TWINBENCH_BASE_RANDOM_H
#define TWINBENCH_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The SplitMix64 generator's output number `index`. */
static inline uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* In [0, 1). */
static inline double random_unit(uint64_t seed, uint64_t index)
{
    return (double)(random_bits(seed, index) >> 11) * 0x1p-53;
}

/* FNV-1a, to turn a name into a seed or a file into a cache key. Chain calls through `hash`. */
#define HASH_START 0xcbf29ce484222325U
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

/* A checksum that is quick enough for buffers. Chain calls through `seed`. */
static inline uint64_t content_hash(uint64_t seed, const void *bytes, size_t size)
{
    enum { LANES = 4 }; /* whose multiplications overlap */
    const char *at = bytes;
    uint64_t lanes[LANES] = {0}, words[LANES], hash = random_bits(seed, size);
    size_t left = size;
    for (; left >= sizeof words; left -= sizeof words, at += sizeof words) {
        memcpy(words, at, sizeof words);
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = random_bits(lanes[i] ^ words[i], 0);
    }
    memset(words, 0, sizeof words);
    if (left)
        memcpy(words, at, left);
    for (size_t i = 0; i < LANES; i++)
        hash = random_bits(hash ^ lanes[i] ^ words[i], 0);
    return hash;
}

#endif
