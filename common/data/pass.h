/* Runs a pass of rules/pass.h over data: as a kernel where all of the data stays on one device, and
 * otherwise on all of the host's cores. */
#ifndef TWINBENCH_DATA_PASS_H
#define TWINBENCH_DATA_PASS_H

#include "data/data.h"
#include "model/case.h"
#include "rules/pass.h"

/* What a pass works on. Data that its rule does not use is left NULL. The columns give only the
 * layout of `a` and `b`. */
typedef struct {
    const Data *a, *b, *out;
    Column columns[2];
} Operands;

Status pass_apply(Pass pass, Operands operands, Tally *tally, Error *error);

/* The two ways to run it. A device runs it in at most `most_groups` groups. */
Status pass_on_host(Pass pass, Operands operands, Tally *tally, Error *error);
Status pass_on_device(OpenDevice *device, size_t most_groups, Pass pass, Operands operands,
                      Tally *tally, Error *error);

enum { MOST_PASS_GROUPS = 2048 }; /* several for each multiprocessor of a large GPU */

/* proof.c: if the device would work on data of that size, and has not been tried yet, builds its
 * kernels. It is trusted only if they find planted differences and fill exactly as the host does.
 */
void pass_prove(OpenDevice *device, size_t size);

/* Passes over all of the bytes. */
Status data_set(const Data *data, int byte, Error *error);
Status data_hash(const Data *data, uint64_t *hash, Error *error);
Status data_equal(const Data *a, const Data *b, bool *equal, Error *error);

/* Reads and writes every byte: as `byte`, or with a negative one as it was. */
Status data_rewrite(const Data *data, int byte, Error *error);

/* Gives the data what side_input would. */
Status data_fill(const Data *data, const Side *side, const BufferSpec *buffer, Error *error);

#endif
