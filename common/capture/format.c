#include "capture/format.h"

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
