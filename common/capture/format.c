#include "capture/format.h"

#include "base/random.h"

#include <string.h>

enum { LANES = 4 }; /* whose multiplications overlap */

uint64_t content_hash(uint64_t seed, const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t lanes[LANES] = {0}, words[LANES], hash = random_bits(seed, size);
    size_t left = size;
    for (; left >= sizeof words; left -= sizeof words, at += sizeof words) {
        memcpy(words, at, sizeof words);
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

uint32_t record_check(const RecordHeader *record, uint64_t at)
{
    return (uint32_t)content_hash(at << 8 ^ record->size_and_kind, record + 1,
                                  record->size_and_kind >> 8);
}

uint64_t run_check(const RunHeader *run, size_t file_size)
{
    size_t skipped = offsetof(RunHeader, data_cap);
    return content_hash(run->ended ? run->lost : 0, (const char *)run + skipped,
                        file_size - skipped);
}

uint64_t log_seal(const LogHeader *log)
{
    size_t skipped = offsetof(LogHeader, length);
    return content_hash(0, (const char *)log + skipped, sizeof *log - skipped) | 1;
}
