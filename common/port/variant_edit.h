/* A program with changes in place: its recording, opened again and edited in memory. */
#ifndef TWINBENCH_PORT_VARIANT_EDIT_H
#define TWINBENCH_PORT_VARIANT_EDIT_H

#include "diff/lockstep.h"
#include "port/variant.h"

/* What one of the recording's codes is built from. */
typedef struct {
    Strings originals, texts; /* its file and then its headers; none if it has no source */
    Strings flags;
    const Source *source; /* of machine code: the names of those files, and all the rest */
    bool is_changed;
} Build;

typedef struct {
    const Replays *replays;
    size_t side;
    Recording *recording; /* whose arena has all of this */
    Build *builds;        /* by Code.index */
    const char **calls; /* by RecordedKernel.index: the instance to launch in its place; or NULL */
} Variant;

/* ---- variant_code.c. A change that the program cannot have is STATUS_CHECK, with the reason. */

/* It starts with no change. Release its recording whatever is returned. */
Status variant_open(const Replays *replays, size_t side, Recording *recording, Variant *variant,
                    Error *error);

/* For machine code, which can be changed only once it has its source. */
void variant_set_source(Variant *variant, const Code *code, const Source *source);

/* Edits each code that has a file of `original`, as `before` became `after`, and its options. */
Status variant_edit(Variant *variant, const Code *code, const Source *original,
                    const Source *before, const Source *after, Error *error);

/* Changes the options of the codes that have this one's file; or if it is NULL, of all that have
 * some of those to be removed. */
Status variant_set_options(Variant *variant, const Code *code, const Strings *removed,
                           const Strings *added, Error *error);

bool variant_shares_file(const Variant *variant, const Code *a, const Code *b);

/* Puts the changed codes in the recording. CUDA's are compiled now. */
Status variant_build(Variant *variant, Error *error);

/* Those of the options that the others lack, or have with another value. */
Strings flags_lacking(const Strings *flags, const Strings *others, Arena *arena);

/* ---- variant_launches.c */

/* Changes the kernel's launches as the fix changed one, and those of other kernels whose sizes it
 * changes. Sets its `rule` where that takes more than the fix's own words say. */
Status variant_relaunch(Variant *variant, LaunchFix *fix, Error *error);

/* ---- variant_trial.c */

/* Two variants, of one program or of both, and what diff finds for them. Empty when zeroed. */
typedef struct {
    Variant items[2];
    Recording recordings[2];
    Lockstep lockstep;
    Diff diff;
    Result result;
} Variants;

/* `sides` says which program each starts as. Release them whatever is returned. */
Status variants_open(const Replays *replays, const size_t sides[2], Variants *variants,
                     Error *error);
void variants_release(Variants *variants);

/* Builds the one that was changed, and sets `result.program`. It fails if a replay does. */
Status variants_compare(Variants *variants, size_t changed, Error *error);

/* Before that: compiles again in the first, as it was, each module that is changed in the second.
 */
Status variants_rebuild_first(Variants *variants, Error *error);

typedef struct {
    ProgramGain gain;
    double margin;             /* of its ratio */
    const char *slowed;        /* the name of a kernel that takes clearly longer; or NULL */
    const bool *gains_nothing; /* for each of the program's kernels, if it was timed; or NULL */
} VariantTrial;

/* For a program and then its variant. They have been compared. */
Status variants_time(Variants *variants, VariantTrial *trial, Error *error);

#endif
