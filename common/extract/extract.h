/* A recorded launch, or a pair of them, as an ordinary case. */
#ifndef TWINBENCH_EXTRACT_EXTRACT_H
#define TWINBENCH_EXTRACT_EXTRACT_H

#include "diff/diff.h"
#include "extract/launch_memory.h"

#define EXTRACTED_CASE "case.ini"

/* A case's buffers, values and tolerances. Set the fields down to `arena`. The rest lives in
 * `arena`, and refers to the recordings' data. */
typedef struct {
    Diff *diff;
    const LaunchPair *pair; /* which may have no second kernel and launch */
    bool for_file; /* it is to be written; or else it is of a pair, and is run from memory */
    /* Each side has its own recorded inputs, in its own types, and they are never compared. Every
     * buffer that a side writes is its output, against which a changed copy can be verified. */
    bool keeps_inputs;
    Arena *arena;

    Side shared;            /* what the sides have in common, and the first's buffers */
    BufferSpec *buffers[2]; /* under the same names; equal, unless `keeps_inputs` */
    LaunchMemory memory[2];
    Argument *passed[2]; /* by position; with no name until the case has something for it */
    /* An output that differs between the recordings, but that the case does not compare; or NULL */
    const char *uncompared;
    Strings names; /* those in use */
} CaseData;

/* case_data.c: the buffers and checks. Unless they keep their own, both sides get the first's
 * inputs. `differ` is set if their recorded outputs do. */
Status case_data_make(CaseData *data, bool *differ);
const char *case_data_name(CaseData *data, const Operand *first, const Operand *second);

/* case_types.c: the type with the layout that was recorded, whichever API is given it. */
Type case_type(const CaseData *data, Type type, bool holds_addresses);

/* Gives an output its tolerances. `arrays` has what its states hold after the launches. */
void case_add_bounds(CaseData *data, Arrays arrays, const BufferState *states,
                     const BufferSpec *spec);

/* The same for a case in memory, whose sides are to be changed. The other's state may have no
 * bytes. It may give the buffer a signed type. */
void case_add_room(CaseData *data, const BufferState *own, const BufferState *other,
                   BufferSpec *spec);

/* The fill of `from`, which is in memory, for a buffer of as many values in other precisions. */
Fill case_converted(const BufferSpec *from, const BufferSpec *to, Arena *arena);

/* case_calls.c: the values and views, and each side's call. */
Status case_calls_make(CaseData *data, bool differ, KernelCall calls[2], Error *error);

/* case_code.c: a source whose files are held in memory, and are named after `name`. */
Status case_code_make(const RecordedKernel *kernel, const char *name, Arena *arena, Source *source,
                      Error *error);

/* Whether it reaches memory, and has no snapshots with all of the bytes. */
bool launch_lacks_data(const Event *launch);

/* STATUS_UNAVAILABLE, with the reason, where no case can hold the launches. */
Status extract_check(const Diff *diff, const LaunchPair *pair, Error *error);

/* Makes the case in memory, in the data's arena. Its sides name their APIs, but no device. */
Status extract_case(CaseData *data, Case *model, Error *error);

/* Writes that case as EXTRACTED_CASE, with its code and data. It refuses a pair whose outputs
 * differ where the case would not see it. */
Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error);

#endif
