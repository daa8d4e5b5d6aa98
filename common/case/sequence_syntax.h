/* The `steps` key as it is written, before any loop is counted or any call is read. */
#ifndef TWINBENCH_CASE_SEQUENCE_SYNTAX_H
#define TWINBENCH_CASE_SEQUENCE_SYNTAX_H

#include "case/kernel_step.h"

typedef struct Written {
    Step step;         /* whole, unless it is a kernel or a loop */
    const char *turns; /* of a loop, as an expression */
    struct Written *body;
    size_t length;
} Written;

/* The whole is the body of `top`. Sets the side's `step_names`. */
Status sequence_parse(SideReader *own, const SideReader *twin, const Entry *entry, Written *top,
                      Error *error);

#endif
