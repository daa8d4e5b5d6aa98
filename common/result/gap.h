/* What --explain found: the causes of a gap, each with how it stands. */
#ifndef TWINBENCH_RESULT_GAP_H
#define TWINBENCH_RESULT_GAP_H

#include "base/text.h"
#include "timing/statistics.h"

typedef enum {
    STANDING_NAMED,       /* changing it moved the time, twice, and the outputs were verified */
    STANDING_MEASURED,    /* a part of the gap that is no single cause */
    STANDING_OVERLAPPING, /* alone it moves the gap, but the named causes leave it nothing */
    STANDING_SUSPECT,     /* there is evidence, and no experiment that settles it */
    STANDING_RULED_OUT,
    STANDING_NOT_TRIED,
    STANDING_COUNT
} Standing;

/* The parts of a case's `gap`. */
#define PART_FLOOR "launch floor"
#define PART_MATH "math"
#define PART_CODE "code generation"
#define PART_GEOMETRY "launch geometry"
#define PART_UNEXPLAINED "unexplained"

/* Only the name is required. Each estimate is NULL where there is none. */
typedef struct {
    const char *name;
    Standing standing;
    const char *part;            /* the part of the case's `gap` that it counts towards */
    const Estimate *ns;          /* its share, after the causes before it; the shares add up */
    const Estimate *alone_ns;    /* what it closes of the gap with no other change */
    const Estimate *ratio_after; /* between the sides, with this change and those before it */
    const Estimate *own_ratio;   /* the changed side's time over what it was */
    const char *evidence;        /* how the sides differ */
    const char *change;          /* what was changed, and on which side */
    const char *detail;          /* why it stands so */
    Strings lines;               /* as in "k.cl:3" */
    Strings files;               /* the changed sources */

    const char *side;     /* the name of the one that has the lines, and is changed */
    bool is_fix;          /* the change was verified, and made the slower side faster */
    const char *trade;    /* of a fix: a sentence on the accuracy or range that it gives up */
    const char *in_words; /* of a fix: what the host code or the flags must do differently */
    const char *patch;    /* of a fix: its edits to the source, as a unified diff */
} Cause;

/* Of the gap between a side and the one that it is compared with, or else its twin's source. */
typedef struct {
    Cause *items;
    size_t count;
} Causes;

/* The causes, summed into the parts of a case's `gap`. */
Causes gap_totals(const Causes *causes, Arena *arena);

/* The figures that --explain gives a side. */
#define FIGURE_MOVED "moved_bytes"          /* if each launch passes over its buffers once */
#define FIGURE_BANDWIDTH "copy_bytes_per_s" /* read and written, by a copy on its device */
#define FIGURE_MIX "instructions_"          /* begins the count of each kind, in its PTX */

#endif
