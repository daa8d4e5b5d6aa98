/* Files that a case leaves for the user, or takes from an earlier run: outputs and PTX. */
#ifndef TWINBENCH_RUN_ARTEFACTS_H
#define TWINBENCH_RUN_ARTEFACTS_H

#include "verify/prepared_side.h"

/* Each folder may be NULL. A file is FOLDER/STEM-SIDE-BUFFER.npy, or FOLDER/STEM-SIDE.ptx. */
typedef struct {
    const char *outputs, *expected, *ptx;
} Artefacts;

const char *artefacts_output_path(const Artefacts *artefacts, const char *stem, const Side *side,
                                  const BufferSpec *buffer, bool wrong, Arena *arena);
const char *artefacts_ptx_path(const Artefacts *artefacts, const char *stem, const Side *side,
                               Arena *arena);

/* Wrong outputs are worth a look, under a name that --expect never reads. */
Status artefacts_save_outputs(const Artefacts *artefacts, const char *stem,
                              const PreparedSide *prepared, bool wrong, Error *error);

/* STATUS_UNAVAILABLE where the side has no PTX. */
Status artefacts_save_ptx(const Artefacts *artefacts, const char *stem,
                          const PreparedSide *prepared, Error *error);

/* Makes the side expect saved outputs: the other API's if they are there, or else its own. */
Status artefacts_expect(const Artefacts *artefacts, const char *stem, Side *side, Arena *arena,
                        Error *error);

#endif
