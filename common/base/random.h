/* Checksums of names, files and recorded data; and the seeded random numbers of rules/fill.h. */
#ifndef TWINBENCH_BASE_RANDOM_H
#define TWINBENCH_BASE_RANDOM_H

#include "rules/fill.h"

#include <string.h>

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
