/* A first case file for a pair of kernels. What their text does not show is a ?, which the reader
 * of case files refuses at its line. */
#ifndef TWINBENCH_DRAFT_DRAFT_H
#define TWINBENCH_DRAFT_DRAFT_H

#include "source/signature.h"

/* `paths` are written as they are. An absent side has no signature. Gives the number of lines that
 * have a ?. */
size_t draft_write(const TextSignature *const signatures[API_COUNT],
                   const char *const paths[API_COUNT], Text *out);

#endif
