/* Keeps tokens and passwords out of the command lines that result files and reports hold. */
#ifndef TWINBENCH_BASE_REDACT_H
#define TWINBENCH_BASE_REDACT_H

#include "base/text.h"

/* A copy of a command line in shell syntax, with REDACTED for the value of each option or variable
 * that is named like a secret, and for the credentials in a URL. It looks inside quoted commands
 * too. The copy is for reading, and not for running. NULL stays NULL. */
const char *command_redacted(const char *line, Arena *arena);

#endif
