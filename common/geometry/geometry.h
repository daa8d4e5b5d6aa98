/* A launch in either API's terms: how to convert, check, compare and print it. */
#ifndef TWINBENCH_GEOMETRY_GEOMETRY_H
#define TWINBENCH_GEOMETRY_GEOMETRY_H

#include "dialect/dialect.h"

#include <stdint.h>

enum { AXES = 3 };

/* An axis that was not given is 1. */
typedef struct {
    uint64_t axis[AXES];
} Shape;

typedef struct {
    Api api;
    Shape extent;          /* CUDA's grid, in blocks; OpenCL's global size, in work-items */
    Shape group;           /* CUDA's block; OpenCL's local size */
    bool group_auto;       /* OpenCL only: the runtime chooses, and `group` means nothing */
    uint64_t shared_bytes; /* CUDA only: dynamic shared memory */
    int dimensions;        /* OpenCL only: at least this many, since `4,1` has two; or 0 */
} Launch;

/* What a device allows. Zero means no limit. */
typedef struct {
    Shape groups;         /* on each axis */
    Shape group;          /* items of a group on each axis */
    uint64_t group_size;  /* items of a group */
    uint64_t group_count; /* groups of a launch */
} LaunchLimits;

/* The limits that hold for every device of the API, for use where there is no device. */
LaunchLimits launch_default_limits(Api api);

/* OpenCL takes both of its sizes with one number of dimensions. */
int launch_rank(const Launch *launch);

/* The product of the axes, or UINT64_MAX where that overflows. */
uint64_t shape_total(Shape shape);
bool shape_equal(Shape a, Shape b);

Launch launch_cuda(Shape grid, Shape block);

/* Threads or work-items on each axis, saturating at UINT64_MAX. */
Shape launch_items(const Launch *launch);

/* Blocks or work-groups on each axis. The launch must be legal, and not group_auto. */
Shape launch_groups(const Launch *launch);

/* STATUS_CHECK, naming the limit, for a zero, an overflow, a global size that the local size does
 * not divide, or anything beyond `limits`. */
Status launch_check(const Launch *launch, const LaunchLimits *limits, Error *error);

/* The same work in the API's terms. STATUS_CHECK where it has no such form. */
Status launch_convert(const Launch *launch, Api api, Launch *converted, Error *error);

/* STATUS_CHECK, naming the axis, both item counts and the fix, unless the totals on every axis
 * are equal. If `strict`, so must the groups be. */
Status launch_compare(const Launch *cuda, const Launch *opencl, bool strict, Error *error);

Label shape_format(Shape shape);           /* 16x16x16, or 512: no trailing ones */
Label launch_format(const Launch *launch); /* <<<dim3(16,16,16), 512>>>, or
                                               global 8192,16,16 local 512,1,1 */

#endif
