/* What a program printed, from the file that it went to. The lines are fit to be shown: printable,
 * of a bounded length, and without the secrets that a command line is kept from showing. */
#ifndef TWINBENCH_DIFF_PRINTED_H
#define TWINBENCH_DIFF_PRINTED_H

#include "base/text.h"

Strings printed_last_lines(const char *path, Arena *arena); /* none if it cannot be read */

/* None for equal files. Where both end in the same lines, it gives the last that differ. */
void printed_compare(const char *const paths[2], Strings lines[2], Arena *arena);

#endif
