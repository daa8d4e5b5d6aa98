/* A CUDA kernel's name and parameters. CUDA has no call that tells them, so the compiler is made to
 * write them into the PTX: taking the kernel's address also instantiates a template. */
#ifndef TWINBENCH_SOURCE_REFLECTION_H
#define TWINBENCH_SOURCE_REFLECTION_H

#include "model/job.h"
#include "model/signature.h"

/* False for a demangled name that holds a lambda or a function's own type. Only the host code that
 * launches such a kernel can instantiate it. */
bool kernel_can_be_named(const char *kernel);

/* Adds the text that must follow the user's file. */
void reflection_source(const Strings *kernels, Text *source);

/* Reads `facts->ptx`, and turns `facts->entry` from one of `kernels` into its symbol. */
Status reflection_read(const Strings *kernels, Arena *arena, JobFacts *facts, Signature *parameters,
                       Error *error);

#endif
