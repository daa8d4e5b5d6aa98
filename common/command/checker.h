/* What the parts of `twinbench check` share: its output, and the failures so far. */
#ifndef TWINBENCH_COMMAND_CHECKER_H
#define TWINBENCH_COMMAND_CHECKER_H

#include "backend/platform.h"
#include "command/command.h"
#include "model/case.h"

typedef struct {
    Arena *arena;
    Platforms platforms;
    Math math;
    Text out;
    Status status; /* the worst so far */
    Text failures;
} Checker;

void checker_say(Checker *checker, const char *name, const char *text);
void checker_judge(Checker *checker, const char *name, Status status, const char *fine,
                   const Error *error);

/* Runs a side of case number `index` under its API's sanitizer. False if that is missing. */
bool check_deeply(Checker *checker, const Arguments *arguments, size_t index, const Side *side);

#endif
