/* Not every OpenCL driver tells whether a program has variables that outlive its launches. One that
 * may have them is built again for each replay, which is slow, so its text is read to rule them
 * out. */
#ifndef TWINBENCH_REPLAY_DECLARATIONS_H
#define TWINBENCH_REPLAY_DECLARATIONS_H

#include "recording/recording.h"

/* By its source, headers and parts. It errs towards true, but a binary has no text, and gives
 * false. */
bool code_may_have_variables(const Code *code);

#endif
