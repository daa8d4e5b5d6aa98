/* The tools that watch every access of a kernel: compute-sanitizer for CUDA, and Oclgrind for
 * OpenCL. */
#ifndef TWINBENCH_VERIFY_SANITIZER_H
#define TWINBENCH_VERIFY_SANITIZER_H

#include "backend/platform.h"
#include "model/case.h"

typedef struct {
    const char *file; /* as the tool names it */
    unsigned long line;
} FileLine;

/* One kind of fault at one set of places, however many threads met it. */
typedef struct {
    const char *what;
    FileLine *places; /* in order */
    size_t place_count;
} Fault;

/* Empty when zeroed. Lives in an arena. */
typedef struct {
    Fault *items;
    size_t count;
} Faults;

extern const char *const SANITIZER_NAMES[];
extern const char *const SANITIZER_SEEKS[]; /* all that it looks for, as a phrase */

/* STATUS_UNAVAILABLE says how to get it, or that it has no device to run on. */
Status sanitizer_find(Api api, Platforms *platforms, Arena *arena, const char **program,
                      Error *error);

/* Runs a command that makes a bare launch under the tool, once for each of its passes. A failure
 * means that a pass did not see the whole launch; there may be faults all the same. */
Status sanitizer_run(Api api, const char *program, const Strings *command, Arena *arena,
                     Faults *faults, Error *error);

/* The same for what one pass printed, together with the command. */
Status sanitizer_read(Api api, const char *log, Arena *arena, Faults *faults, Error *error);

/* bare_launch.c: one launch of a side in this process, for a tool to watch. It has no guards, which
 * would hide a bad access from the tool. One that outlasts the timeout ends the process. */
Status bare_launch(const Side *side, Math math, double timeout_ns, Arena *arena, Error *error);

/* What the command prints once that launch has ended well. */
#define BARE_LAUNCH_ENDED "the launch ended"

#endif
