/* A side's flags and launch, as the text of its keys. */
#ifndef TWINBENCH_CASE_SPELLING_H
#define TWINBENCH_CASE_SPELLING_H

#include "model/job.h"

/* Each with a space before it. */
const char *spell_flags(const Strings *flags, Arena *arena);

/* Adds whole lines. */
void spell_launch(const KernelCall *call, Text *text, Arena *arena);

#endif
