/* What the parts of a draft share as they are written. */
#ifndef TWINBENCH_DRAFT_WRITING_H
#define TWINBENCH_DRAFT_WRITING_H

#include "draft/host_launch.h"

typedef struct {
    Pairing pairing;
    Arena *arena;
    Text *out;
    size_t open_lines;     /* those with a ? */
    const char *items;     /* the value that counts the items; NULL if the text does not show one */
    const Slot *bound;     /* the parameter that is that value, or NULL */
    bool takes_any_launch; /* every item takes its own elements, and sees no other */
} Draft;

void draft_line(Draft *draft, const char *key, const char *value, const char *comment);

void draft_data(Draft *draft); /* [types], [values] and [buffers] */
void draft_side(Draft *draft, Api api, const char *path);

#endif
