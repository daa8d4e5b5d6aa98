/* How `merge` and `submit` end. */
#ifndef TWINBENCH_COMMAND_MERGING_H
#define TWINBENCH_COMMAND_MERGING_H

#include "cluster/merge_shards.h"
#include "command/command.h"
#include "command/saving.h"

/* Merges the parts, saves that, prints its summary, and gives the exit status. `*whole` says that
 * it was saved, and that no shard had a problem. */
Status merge_and_report(const Arguments *arguments, const ShardPart *parts, size_t count,
                        bool same_cases, Saving *saving, bool *whole, Error *error);

#endif
