/* A first case file for a pair of kernels, with every guess marked in a comment. */
#ifndef TWINBENCH_CASE_DRAFT_H
#define TWINBENCH_CASE_DRAFT_H

#include "draft/signature.h"

/* `paths` are written as they are. An absent side has no signature. */
void draft_write(const Signature *const signatures[API_COUNT], const char *const paths[API_COUNT],
                 Text *out);

#endif
