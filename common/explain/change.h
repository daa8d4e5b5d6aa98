/* One change that makes a side more like another: to its launches, its flags or its text. The
 * user's files are never written: changed text goes to a copy in the cache folder. */
#ifndef TWINBENCH_EXPLAIN_CHANGE_H
#define TWINBENCH_EXPLAIN_CHANGE_H

#include "explain/side_code.h"

typedef struct {
    Place place; /* of what is replaced */
    const char *text;
} Edit;

/* The caller sets the first four, and change_propose the rest. */
typedef struct {
    Arena *arena;
    const SideCode *own, *other;
    const char *subject; /* the flag that it is about; or NULL */

    /* The source in hand, and the other side's for the same step. */
    const Source *source, *other_source;
    const Code *code, *other_code;
    Edit *edits;
    size_t edit_count;

    const char *own_fact, *other_fact; /* NULL where the sides do not differ so */
    const char *action;                /* what was changed; NULL where nothing could be */
    const char *obstacle;              /* why not */
    Strings lines, files;
    Side side; /* the changed copy */
    StepList kernels;
} Change;

typedef void Proposal(Change *change);

/* Calls the proposal for each of the side's sources, and writes out what it edited. */
void change_propose(Change *change, Proposal *proposal);

/* For proposals. Each fact goes on from a side's name, as in "has none". */
void change_differs(Change *change, const char *own_fact, const char *other_fact);
void change_point_at(Change *change, size_t word);

/* The copy of one of `own->kernels`, to be changed. */
Step *change_launch(Change *change, size_t index);

/* Takes away the flags of these names, which spaces separate, and adds these, unless NULL. */
void change_flags(Change *change, const char *without, const Strings *added);

/* Each also points at its word. */
void change_replace(Change *change, size_t word, size_t count, const char *text);
void change_insert(Change *change, size_t word, const char *text);

void change_prefix(Change *change, const char *text); /* before the first line of the source */

/* Gives the kernel a variable of this type and value in place of a parameter, which is renamed.
 * With no value, it has the parameter's. */
void change_shadow(Change *change, const Function *kernel, Span parameter, const char *type,
                   const char *value);

/* Whether one of `own->kernels` launches this kernel of the source in hand. */
bool change_launches(const Change *change, size_t index, const Function *kernel);

#endif
