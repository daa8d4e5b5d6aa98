/* One side of a case, set up on its device: buffers filled, programs built and jobs prepared. */
#ifndef TWINBENCH_VERIFY_PREPARED_SIDE_H
#define TWINBENCH_VERIFY_PREPARED_SIDE_H

#include "data/fields.h"
#include "model/addresses.h"
#include "timing/sample.h"

/* One turn of a loop, counting from 0. */
typedef struct Turn {
    const struct Turn *outer; /* or NULL */
    const Step *loop;
    size_t number;
} Turn;

typedef struct {
    const Step *step;
    Buffer *original; /* what it restores from, if it does and is the first to */
    Job *job;
    bool borrowed;        /* the job is an earlier launch's */
    bool begins_program;  /* it is the first launch of any kernel of its source */
    Buffer *const *bound; /* the memory that each of the side's buffers names at this launch */
    const Turn *turn;     /* or NULL */
} PreparedJob;

typedef struct {
    PreparedJob *items;
    size_t count;
} PreparedJobs;

typedef struct {
    const Source *source;
    Program *program;
} PreparedProgram;

typedef struct {
    Arena arena;
    OpenDevice *device;
    const Side *side;
    PreparedProgram *programs; /* one for each source, however many steps name it */
    size_t program_count;
    Buffer **buffers;       /* one for each of the side's */
    Buffer *const *swapped; /* the same, as the steps leave them */
    Addressing addressing;
    Relocations to_device, to_case; /* with ADDRESSES_STORED */
    Fields outputs;                 /* a copy of what the first launch left */
    uint64_t *checksums; /* of each input as it was filled, and of outputs that were verified */
    Tally *expected;     /* for each of the outputs, the nonzero values that it was compared with */
    PreparedJobs steps, restorers; /* in the order of their launches, with loops unrolled */
    PreparedJobs firsts;     /* each step's first launch, without a sequence's fills and copies */
    Notes notes;             /* on how often each `while` turned */
    Job *recorder;           /* the first kernel again, asked to write its output; or NULL */
    Job *copy;               /* of an FFT's bytes; or NULL */
    Job *graph;              /* of all the steps, once it has been built; or NULL */
    struct Visitor *visitor; /* while it is timed in other memory than its own; or NULL */
    bool cold, launched;
    double prepare_ns;
} PreparedSide;

/* First its programs, and then the rest. It must be closed even if either fails. Opening a sequence
 * that has a `while` runs it, to count the turns; one that reaches its bound is STATUS_CHECK. */
Status prepared_build(PreparedSide *prepared, OpenDevice *device, const Side *side, Math math,
                      Error *error);
Status prepared_open(PreparedSide *prepared, bool cold, Error *error);
void prepared_close(PreparedSide *prepared);

Work prepared_work(PreparedSide *prepared); /* all of its steps, as its graph if it has one */
Work prepared_stream_work(PreparedSide *prepared); /* the same, one by one */
Work prepared_copy_work(PreparedSide *prepared);   /* `copy`, with the same reset */
const JobFacts *prepared_facts(const PreparedSide *prepared, size_t first);    /* among `firsts` */
Program *prepared_program(const PreparedSide *prepared, const Source *source); /* or NULL */

bool prepared_has_variables(const PreparedSide *prepared); /* in any of its programs */

/* Resets it, launches it once, and waits. */
Status prepared_launch(PreparedSide *prepared, double *wall_ns, Error *error);

/* A buffer, in the memory that `bound` gives it. */
Data prepared_data(const PreparedSide *prepared, Buffer *const *bound, size_t buffer);

/* prepared_buffers.c: makes and fills the buffers, and the jobs that restore them. */
Status prepared_make_buffers(PreparedSide *prepared, Error *error);

/* Gives the data the buffer's fill, with the device's addresses for the case's. */
Status prepared_fill(const PreparedSide *prepared, const Data *data, const BufferSpec *buffer,
                     Error *error);

/* Makes a copy of the buffer's fill on the device. */
Status prepared_make_original(PreparedSide *prepared, const BufferSpec *buffer, Buffer **original,
                              Error *error);

/* Each adds to a list: all the outputs as the steps leave them, or one buffer. Without `keep`, the
 * values may be borrowed until the next launch. Addresses in them are the case's. */
Status prepared_read_outputs(const PreparedSide *prepared, bool keep, Fields *fields, Error *error);
Status prepared_read(const PreparedSide *prepared, Buffer *const *bound, size_t buffer, bool keep,
                     Fields *fields, Error *error);

/* Of what the device's buffer holds now. */
Status prepared_checksum(PreparedSide *prepared, size_t buffer, uint64_t *checksum, Error *error);

#endif
