/* Files that a case leaves for the user, or takes from an earlier run: inputs, outputs and PTX. */
#ifndef TWINBENCH_RUN_ARTEFACTS_H
#define TWINBENCH_RUN_ARTEFACTS_H

#include "verify/prepared_side.h"

/* Each folder may be NULL. A file is FOLDER/STEM-SIDE-FIELD.npy, with `input` for the side of an
 * input; or FOLDER/STEM-SIDE.ptx, and in a sequence STEM-SIDE-STEP.ptx for a step that begins a
 * program. */
typedef struct {
    const char *inputs, *outputs, *expected, *ptx;
    bool expects_own; /* a side expects what a side of its name saved, and no other's */
} Artefacts;

/* Every file that may be written for a side, each with the option that asks for it. */
typedef struct {
    Strings paths, options;
} ArtefactPaths;

ArtefactPaths artefacts_paths(const Artefacts *artefacts, const char *stem, const Side *side,
                              Arena *arena);

/* Those of its first side that has steps. It needs no device. */
Status artefacts_save_inputs(const Artefacts *artefacts, const Case *model, Arena *arena,
                             Error *error);

/* Wrong outputs are worth a look, under a name that --expect never reads. */
Status artefacts_save_outputs(const Artefacts *artefacts, const char *stem, PreparedSide *prepared,
                              bool wrong, Error *error);

/* STATUS_UNAVAILABLE where the side has no PTX. */
Status artefacts_save_ptx(const Artefacts *artefacts, const char *stem, PreparedSide *prepared,
                          Error *error);

/* Makes the side expect saved outputs: the other API's if they are there, or else its own. */
Status artefacts_expect(const Artefacts *artefacts, const char *stem, Side *side, Arena *arena,
                        Error *error);

#endif
