/* What the files that experiment in replays share. A gap is lost if its cases show little of it. */
#ifndef TWINBENCH_PORT_IN_PLACE_H
#define TWINBENCH_PORT_IN_PLACE_H

#include "port/kernel_gap.h"

/* A kernel that the experiments may change. */
typedef struct {
    KernelGap gap; /* a copy */
    SideCode sides[2];
} Member;

/* Set the first three. */
typedef struct {
    Replays replays;
    Arena *arena;
    KernelGaps *gaps;
    KernelGap **lost;   /* which are also the first members */
    uint32_t *launches; /* one of each, in the first program */
    size_t lost_count;
    Member *members;
    size_t member_count;
    Strings tried;
} InPlace;

static inline size_t slower_of(const KernelGap *gap)
{
    return gap->row->ratio.median > 1;
}

/* in_place_kernels.c: finds the lost gaps that have the same slower side as the largest, and reads
 * their kernels and those before them. It finds none if the time has run out. */
Status in_place_gather(InPlace *inquiry, const PortRequest *request, const TargetName targets[2],
                       const ProgramResult *program, Error *error);

bool kernel_has_fixes(KernelGaps gaps, const ProgramKernel *row);

#endif
