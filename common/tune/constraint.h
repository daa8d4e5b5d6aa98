/* --where: a case file's expressions, joined by && and ||. */
#ifndef TWINBENCH_TUNE_CONSTRAINT_H
#define TWINBENCH_TUNE_CONSTRAINT_H

#include "case/expression.h"

/* As in C, && binds tighter, and what cannot change the answer is not worked out. */
Status constraint_holds(Scope scope, const char *text, Arena *arena, bool *holds, Error *error);

#endif
