/* A side that is launched as a graph: building the graph, and what that costs and saves. */
#include "run/phases.h"

#include "verify/poison.h"

#include <math.h>

/* When the time budget is spent, a few readings and Student's t interval are used. */
enum { FEWEST_READINGS = 4, MOST_BUILDS = 9, MOST_PAIRS = 64 };
static const double BUDGET_NS = 200e6;

static bool wants_more(const OpenDevice *device, size_t count, size_t most, uint64_t start)
{
    return count < FEWEST_READINGS ||
           (count < most && (double)(device->host.now() - start) < BUDGET_NS);
}

Status graph_build(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    const OpenDevice *device = prepared->device;
    size_t launches = prepared->steps.count, count = 0;
    Job **jobs = arena_allocate(&prepared->arena, launches, sizeof *jobs);
    for (size_t i = 0; i < launches; i++)
        jobs[i] = prepared->steps.items[i].job;
    /* Kernels are loaded or compiled at their first launch, which a stream pays for too. */
    TRY(poison_all(prepared, ROUND_FIRST, error));
    TRY(prepared_launch(prepared, &(double){0}, error));
    watch_phase(PHASE_PREPARING);
    double builds_ns[MOST_BUILDS];
    for (uint64_t begun = device->host.now(); wants_more(device, count, MOST_BUILDS, begun);) {
        if (prepared->graph)
            device->backend->release(prepared->graph);
        uint64_t start = device->host.now();
        TRY(device->backend->record(device->queue, jobs, launches, &prepared->graph, error));
        builds_ns[count++] = (double)(device->host.now() - start);
        watch_beat();
    }
    Estimate build_ns = estimate_median(builds_ns, count);
    build_ns.low = fmax(build_ns.low, 0);
    figures_set(&side->figures, arena, FIGURE_GRAPH_BUILD, build_ns);
    return STATUS_OK;
}

Status graph_find_saving(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    enum { STREAM, GRAPH, WAYS };
    const OpenDevice *device = prepared->device;
    const Work works[WAYS] = {prepared_stream_work(prepared), prepared_work(prepared)};
    double savings_ns[MOST_PAIRS];
    size_t count = 0;
    for (uint64_t begun = device->host.now(); wants_more(device, count, MOST_PAIRS, begun);) {
        Sample walls[WAYS] = {{.queue = device->queue}, {.queue = device->queue}};
        for (size_t turn = 0; turn < WAYS; turn++) { /* A B, B A */
            size_t way = (turn + count) % WAYS;
            TRY(sample_wall(&works[way], &walls[way], &(double){0}, error));
        }
        savings_ns[count++] = walls[STREAM].ns - walls[GRAPH].ns;
    }
    Estimate saving_ns = estimate_median(savings_ns, count);
    Estimate build_ns = *figures_find(&side->figures, FIGURE_GRAPH_BUILD);
    figures_set(&side->figures, arena, FIGURE_GRAPH_SAVING, saving_ns);
    if (saving_ns.low > 0)
        figures_set(&side->figures, arena, FIGURE_BREAK_EVEN,
                    (Estimate){ceil(build_ns.median / saving_ns.median),
                               fmax(ceil(build_ns.low / saving_ns.high), 1),
                               ceil(build_ns.high / saving_ns.low)});
    return STATUS_OK;
}
