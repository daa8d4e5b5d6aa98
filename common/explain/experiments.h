/* The ways in which two sides may differ, each with the change that tests it. A proposal does
 * nothing unless the sides' code differs in its way. */
#ifndef TWINBENCH_EXPLAIN_EXPERIMENTS_H
#define TWINBENCH_EXPLAIN_EXPERIMENTS_H

#include "explain/change.h"

typedef struct {
    const char *name;
    const char *part; /* PART_MATH, PART_CODE or PART_GEOMETRY */
    Proposal *propose;
    const char *subject;
    bool only_if_gap_remains; /* because other causes can produce the same evidence */
} Experiment;

typedef struct {
    Experiment *items;
    size_t count;
} Experiments;

/* In the order in which they are tried: each comes before any broader one that includes it. */
Experiments experiments_for(const SideCode pair[2], Arena *arena);

/* change_launch.c */
Proposal propose_launch, propose_group;

/* change_flags.c */
Proposal propose_division, propose_subnormals, propose_contraction, propose_fast_math, propose_flag;

/* Writes what --math would add into the side's own flags, so that experiments can remove it. */
void spell_out_math(Side *side, Math math, Arena *arena);

/* Adds the names of the side's flags that no other experiment is about. */
void add_plain_flags(const SideCode *side, Strings *names, Arena *arena);

/* change_arithmetic.c */
Proposal propose_precision, propose_single, propose_narrow, propose_no_offset, propose_constants,
    propose_fast_functions;

/* change_memory.c */
Proposal propose_restrict, propose_static_local, propose_constant_memory;

/* access_pattern.c */
Proposal propose_access_pattern;

/* change_control.c */
Proposal propose_unrolling, propose_forced_unrolling, propose_registers, propose_atomic,
    propose_shuffles;

#define CAUSE_PRECISION "precision"
#define REGISTER_FLAGS "maxrregcount cl-nv-maxrregcount"

#endif
