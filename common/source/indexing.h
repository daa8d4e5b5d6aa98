/* Whether a kernel is of the one kind whose sizes its text shows: each item of a flat launch takes
 * its own element, perhaps under `if (i < bound)`. */
#ifndef TWINBENCH_SOURCE_INDEXING_H
#define TWINBENCH_SOURCE_INDEXING_H

#include "source/tokens.h"

typedef struct {
    const char *item; /* the variable that holds the item's number; or "" */
    Span bound;       /* what that is first compared with; or empty */
    bool is_unclear;  /* it is compared or changed in some further way, or there is none */
    bool sees_groups; /* the body uses its place in a group, or a second axis */
    bool branches;    /* other than on the bound, so an item may write nothing */
} Indexing;

Indexing indexing_read(Span body);

/* Whether what stands between a buffer's brackets is the item's number. */
bool indexing_is_item(const Indexing *indexing, Span index);

#endif
