/* The report of a diff: the answer first, and then the results, the time and the kernels. */
#ifndef TWINBENCH_REPORT_PROGRAM_H
#define TWINBENCH_REPORT_PROGRAM_H

#include "report/facts.h"
#include "result/program.h"

enum { PART_RESULTS, PART_TIME, PART_KERNELS, PART_HOST, PART_NOTES, PART_COUNT };

/* A heading, a list, a table and lines under it. Any of the last three may be empty. */
typedef struct {
    const char *title;
    Strings sentences;
    Grid grid;
    Facts facts;
} ProgramPart;

/* Plain text in an arena. */
typedef struct {
    Facts answers; /* a sentence each on the results, the time and the kernels */
    ProgramPart parts[PART_COUNT];
} ProgramReport;

/* For a result that has a `program`. Its table shows at most so many kernels. */
ProgramReport program_report(const Result *result, size_t most_kernels, Arena *arena);

static inline bool part_is_empty(const ProgramPart *part)
{
    return part->sentences.count + part->grid.row_count + part->facts.count == 0;
}

const char *program_kernel_name(const ProgramKernel *kernel, Arena *arena);
Label signed_time(double ns); /* as in +1.35 us */

#endif
