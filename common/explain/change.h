/* One change that makes a side more like another: to its launches, its flags or its text. The
 * user's files are never written: the changed side holds its edited files in memory. */
#ifndef TWINBENCH_EXPLAIN_CHANGE_H
#define TWINBENCH_EXPLAIN_CHANGE_H

#include "explain/side_code.h"

typedef struct {
    TokenPlace place; /* of what is replaced */
    const char *text;
} Edit;

/* The caller sets the fields down to `subject`, and change_propose the rest. */
typedef struct {
    Arena *arena;
    const SideCode *own, *other;
    const char *subject; /* the flag that it is about; or NULL */

    const Code *code;       /* the source that the proposal is looking at */
    const Code *other_code; /* the other side's source for the same step */
    Edit *edits;            /* to `code` */
    size_t edit_count;

    const char *own_fact, *other_fact; /* NULL if the sides do not differ in this way */
    const char *action;                /* what was changed; NULL if nothing could be */
    const char *obstacle;              /* why nothing could be */
    Strings lines;
    Strings files; /* where the user can read the edited files */
    Side side;     /* the changed copy */
    StepList kernels;
} Change;

typedef void Proposal(Change *change);

/* Calls the proposal for each of the side's sources, and applies its edits to the copy. */
void change_propose(Change *change, Proposal *proposal);

/* The rest is for proposals. A fact follows a side's name in a sentence, as "has none" does. */
void change_differs(Change *change, const char *own_fact, const char *other_fact);
void change_point_at(Change *change, size_t word); /* adds its line to the evidence */

/* The copy of one of `own->kernels`, to be changed. */
KernelCall *change_call(Change *change, size_t index);

/* Removes the flags with these names, which spaces separate, and adds others. */
void change_flags(Change *change, const char *without, const Strings *added);

/* Each also points at its word. */
void change_replace(Change *change, size_t word, size_t count, const char *text);
void change_insert(Change *change, size_t word, const char *text);

void change_prefix(Change *change, const char *text); /* before the first line of the source */

/* Renames a kernel's parameter, and declares a variable of this type and value under its old name.
 * If `value` is NULL, the variable gets the parameter's value. */
void change_shadow(Change *change, const Declaration *kernel, Span parameter, const char *type,
                   const char *value);

/* Whether one of `own->kernels` launches this kernel, or another instance of its template. */
bool change_launches(const Change *change, size_t index, const Declaration *kernel);

/* flags.c. A compiler's option: a word of its flags, and the next word if that is its value. */
typedef struct {
    const char *name;  /* without dashes: ftz, I, or for a macro D and its name */
    const char *value; /* "" where there is none */
    Strings words;     /* as it was given */
} Flag;

/* Takes the option at `*at`, and moves on. False at the end. */
bool flags_next(const Strings *flags, size_t *at, Flag *flag, Arena *arena);

/* The last option with one of these names, which spaces separate. Its name is NULL if none. */
Flag flags_find(const Strings *flags, const char *names, Arena *arena);

Strings flags_without(const Strings *flags, const char *names, Arena *arena);

#endif
