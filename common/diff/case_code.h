/* A recorded kernel's code as files of a case, with nothing outside their folder. */
#ifndef TWINBENCH_DIFF_CASE_CODE_H
#define TWINBENCH_DIFF_CASE_CODE_H

#include "recording/recording.h"

typedef struct {
    const char *file;   /* in the folder */
    const char *flags;  /* as a case file spells them; or "" */
    const char *kernel; /* as its call does */
} CaseCode;

/* The kernel must have code. The files' names begin with `stem`. */
Status case_code_write(const RecordedKernel *kernel, const char *folder, const char *stem,
                       Arena *arena, CaseCode *written, Error *error);

#endif
