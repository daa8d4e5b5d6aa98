/* The ways in which two sides may differ, each with the change that tests it. A proposal says
 * nothing unless the sides' code makes it plausible. */
#ifndef TWINBENCH_EXPLAIN_EXPERIMENTS_H
#define TWINBENCH_EXPLAIN_EXPERIMENTS_H

#include "explain/change.h"

typedef struct {
    const char *name;
    const char *part; /* PART_MATH, PART_CODE or PART_GEOMETRY */
    Proposal *propose;
    const char *subject;
    bool
        for_the_rest; /* other causes can give its evidence, so it is tried only if a gap remains */
} Experiment;

typedef struct {
    Experiment *items;
    size_t count;
} Experiments;

/* In the order of their shares: each comes before any that would include it. */
Experiments experiments_for(const SideCode pair[2], Arena *arena);

/* change_launch.c */
Proposal propose_launch, propose_group;

/* change_flags.c */
Proposal propose_division, propose_subnormals, propose_contraction, propose_fast_math, propose_flag;

/* Gives a side's own flags what --math would add, so that experiments can take it away. */
void spell_out_math(Side *side, Math math, Arena *arena);

/* Adds the names of the side's flags that no other experiment is about. */
void add_plain_flags(const SideCode *side, Strings *names, Arena *arena);

/* change_arithmetic.c */
Proposal propose_single, propose_narrow, propose_no_offset, propose_constants,
    propose_fast_functions;
/* Makes the word a float, if it is a double literal. It must not be `double`. */
void change_double_literal(Change *change, size_t word);

/* change_precision.c */
Proposal propose_precision;

/* change_memory.c */
Proposal propose_restrict, propose_static_local, propose_constant_memory;

/* access_pattern.c */
Proposal propose_access_pattern;

/* change_control.c */
Proposal propose_unrolling, propose_forced_unrolling, propose_registers, propose_atomic,
    propose_shuffles;

#define REGISTER_FLAGS "maxrregcount cl-nv-maxrregcount"

#endif
