/* A side that is launched as a graph: building the graph, and what that costs and saves. */
#ifndef TWINBENCH_RUN_GRAPHS_H
#define TWINBENCH_RUN_GRAPHS_H

#include "result/result.h"
#include "verify/prepared_side.h"

/* From here on every launch of the side is one of its graph. */
Status graph_build(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error);

/* Sets the graph against the same launches made one by one, on `wall`. */
Status graph_find_saving(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error);

#endif
