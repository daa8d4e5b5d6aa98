/* Shapes and launches, as people type them. */
#ifndef TWINBENCH_GEOMETRY_LAUNCH_PARSE_H
#define TWINBENCH_GEOMETRY_LAUNCH_PARSE_H

#include "geometry/geometry.h"

/* Reads one size, for callers whose sizes may be expressions. */
typedef struct {
    Status (*read)(const void *context, const char *text, uint64_t *size, Error *error);
    const void *context;
} SizeReader;
extern const SizeReader PLAIN_SIZES;

/* `512`, `8192,16,16`, `8192x16x16`, `{8192,16,16}` or `dim3(16, 16, 16)`. Anything that is not
 * one to three whole numbers is STATUS_USAGE. A zero is read, and left for launch_check. */
Status shape_parse(SizeReader sizes, const char *text, Shape *shape, Error *error);

/* `<<<grid, block>>>`, with optional shared bytes and stream. */
Status launch_parse(SizeReader sizes, const char *text, Launch *launch, Error *error);

#endif
