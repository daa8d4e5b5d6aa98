#include "explain/experiments.h"

enum { MOST_FLAGS = 32 };

static const Experiment FIXED[] = {
    {"launch geometry", PART_GEOMETRY, .propose = propose_launch},
    {"group shape", PART_GEOMETRY, .propose = propose_group},
    {CAUSE_PRECISION, PART_CODE, .propose = propose_precision},
    {"double arithmetic", PART_CODE, .propose = propose_single},
    {"division and roots", PART_MATH, .propose = propose_division},
    {"subnormals", PART_MATH, .propose = propose_subnormals},
    {"contraction", PART_MATH, .propose = propose_contraction},
    {"fast functions", PART_MATH, .propose = propose_fast_functions},
    {"fast math", PART_MATH, .propose = propose_fast_math},
    {"64-bit indices", PART_CODE, .propose = propose_narrow},
    {"restrict and read-only loads", PART_CODE, .propose = propose_restrict},
    {"constant memory", PART_CODE, .propose = propose_constant_memory},
    {"dynamic local memory", PART_CODE, .propose = propose_static_local},
    {"compare-and-swap loop", PART_CODE, .propose = propose_atomic},
    {"shuffles", PART_CODE, .propose = propose_shuffles},
    {"register limit", PART_CODE, .propose = propose_registers},
    {"unrolling", PART_CODE, .propose = propose_unrolling},
    {"compile-time constants", PART_CODE, .propose = propose_constants},
    {"global offset", PART_CODE, .propose = propose_no_offset},
    {"unrolling by the compiler", PART_CODE, propose_forced_unrolling, .only_if_gap_remains = true},
    {"access pattern", PART_CODE, propose_access_pattern, .only_if_gap_remains = true},
};

Experiments experiments_for(const SideCode pair[2], Arena *arena)
{
    Experiments list = {0};
    Strings flags = {0};
    for (size_t i = 0; i < COUNT_OF(FIXED); i++)
        *ARENA_PUSH(arena, list.items, list.count) = FIXED[i];
    add_plain_flags(&pair[0], &flags, arena);
    add_plain_flags(&pair[1], &flags, arena);
    for (size_t i = 0; i < flags.count && i < MOST_FLAGS; i++)
        *ARENA_PUSH(arena, list.items, list.count) =
            (Experiment){arena_printf(arena, "the flag -%s", flags.items[i]), PART_CODE,
                         propose_flag, .subject = flags.items[i]};
    return list;
}
