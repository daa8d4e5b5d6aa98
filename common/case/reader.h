/* The parts of the reader of case files, each named with its file. All failures are STATUS_USAGE.
 */
#ifndef TWINBENCH_CASE_READER_H
#define TWINBENCH_CASE_READER_H

#include "case/lines.h"
#include "case/values.h"

enum { MOST_ARGUMENTS = 256, LARGEST_SYMBOLS = 16 << 20 };

/* A side whose values and buffers have been read. */
typedef struct {
    SideName name;
    Values values;
    Side *side;
    struct SharedSource *sources; /* steps with one file and the same flags share one */
    size_t source_count;
} SideReader;

/* A step as it is written, before any loop is counted or any call is read. */
typedef struct Written {
    Step step;         /* whole, unless it is a kernel or a loop */
    const char *turns; /* of a loop, as an expression */
    struct Written *body;
    size_t length;
} Written;

/* buffers.c: the side gets one buffer for each entry of [buffers], in the same order. */
Status buffers_read(Values *values, Side *side, Error *error);

/* fills.c: what a buffer is filled with, or is expected to hold, from the text of `entry`. */
Status fill_parse(Values *values, const BufferSpec *buffer, const Entry *entry, const char *text,
                  Fill *fill, Error *error);

/* calls.c: the `call` key, which sets the kernel's name and the arguments, and `symbols`. */
Status call_parse(Values *values, Side *side, const char *text, KernelCall *call, Error *error);
Status symbols_parse(Values *values, const Side *side, const char *text, KernelCall *call,
                     Error *error);

/* kernel_step.c: the step that has that name, or for NULL a side's only one. `twin` is the other
 * API's side, or NULL. Where `first` is an earlier launch of it, its source is not read again. */
Status kernel_step_read(SideReader *own, SideReader *twin, const char *name, const Step *first,
                        Step *step, Error *error);

/* sequence_syntax.c: the `steps` key, as the body of `top`. Sets the side's `step_names`. */
Status sequence_parse(SideReader *own, const SideReader *twin, const Entry *entry, Written *top,
                      Error *error);

/* sequence.c: gives the side the steps of that key. */
Status sequence_read(SideReader *own, SideReader *twin, const Entry *entry, Error *error);

/* reference_section.c: gives the side its reference, if the file has one, with the side's values.
 */
Status reference_read(const CaseFile *file, Choices choices, Side *side, Error *error);

/* verify_section.c: tolerances, expected values, and what may differ. */
Status verify_read(Values *values, Side *side, Error *error);

#endif
