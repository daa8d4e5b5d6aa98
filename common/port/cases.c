/* Makes a case of each chosen pair of launches, and finds the source of its machine code. */
#include "port/kernel_gap.h"

#include "base/host.h"
#include "base/parallel.h"
#include "diff/extract.h"
#include "replay/snapshots.h"

#include <stdlib.h>
#include <string.h>

static void give_up(KernelGap *gap, const char *why, Arena *arena)
{
    KernelExplanation *explanation = gap->row->explanation;
    if (!explanation->remark)
        explanation->remark =
            arena_printf(arena, "no case could be made of it: %.*s", (int)strcspn(why, "\n"), why);
}

static int by_launch(const void *first, const void *second)
{
    const LaunchRange *a = first, *b = second;
    return (a->first > b->first) - (a->first < b->first);
}

/* One replay gives the data of all. The cases' own copies need room beside it. */
static Status take_data(const PortRequest *request, size_t side, KernelGaps gaps, Arena *arena,
                        Error *error)
{
    enum { SHARE_OF_MEMORY = 8 };
    LaunchRange *ranges = arena_allocate(arena, gaps.count, sizeof *ranges);
    size_t count = 0;
    for (size_t i = 0; i < gaps.count; i++) {
        const Event *launch = gaps.items[i].pair.launches[side];
        if (launch_lacks_data(launch) && !launch->launch.call->unreplayable)
            ranges[count++] = (LaunchRange){launch->launch.number, launch->launch.number, 1};
    }
    if (!count)
        return STATUS_OK;
    qsort(ranges, count, sizeof *ranges, by_launch);
    SelfCheck check;
    SnapshotRequest wanted = {ranges, count, host_free_bytes() / SHARE_OF_MEMORY,
                              request->timing.named[side]};
    Status status = snapshots_take(&request->recordings[side], &wanted, &check, error);
    if (status == STATUS_OK && check.verdict == REPRODUCED_NOT)
        status = FAIL(error, STATUS_CHECK, "a replay does not give the program's own values");
    for (size_t i = 0; i < gaps.count && status != STATUS_OK; i++)
        give_up(&gaps.items[i], error->message, arena);
    return status == STATUS_INTERRUPTED ? status : STATUS_OK;
}

/* Launches that change nothing which they have in common agree on nothing. */
static bool outputs_agree(Diff *diff, const LaunchPair *pair)
{
    bool has_output = false;
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Region region = operand_region(pair->kernels->buffers[i].operands[0], pair->launches[0]);
        has_output |= region.before && !same_content(region.before, region.after);
    }
    return has_output && launches_agree(diff, pair) == THEY_AGREE;
}

/* Kernels that are not known to agree get the same inputs, so that the case compares them. */
static Status make_case(Diff *diff, const TargetName targets[2], KernelGap *gap, Arena *arena,
                        Error *error)
{
    gap->agrees = gap->agrees || outputs_agree(diff, &gap->pair);
    CaseData data = {diff, &gap->pair, .keeps_inputs = gap->agrees, .arena = arena};
    Case model;
    TRY(extract_case(&data, &model, error));
    if (data.uncompared)
        return FAIL(error, STATUS_CHECK, "the two kernels leave %s with different values",
                    data.uncompared);
    for (size_t i = 0; i < 2; i++) {
        Side *side = &model.sides[i];
        side->target = targets[i];
        side->name = diff->titles[i];
        side->params = (Params){0};
        /* The program has shown how often it repeats, and each change is verified twice. */
        side->checks.repeats = side->checks.after_timing = false;
        side->checks.geometry = ANY_GEOMETRY;
        gap->sources[i].is_wanted =
            gap->pair.launches[i]->launch.call->kernel->code->kind == CODE_CUBIN;
    }
    gap->model = model;
    return STATUS_OK;
}

typedef struct {
    const PortRequest *request;
    KernelGaps gaps;
    Arena arenas[MOST_THREADS];
} Seeking;

/* The index is among the sides of all gaps. */
static Status seek_source(void *context, LoopRange range, Error *error)
{
    Seeking *seeking = context;
    KernelGap *gap = &seeking->gaps.items[range.first / 2];
    size_t side = range.first % 2;
    SoughtSource *source = &gap->sources[side];
    if (source->is_wanted)
        source->status = cuda_source_find(
            &seeking->request->recordings[side], gap->pair.launches[side]->launch.call->kernel,
            &seeking->request->sources, &seeking->arenas[range.thread], &source->found,
            &source->why_not);
    return supervisor_interrupted() ? FAIL(error, STATUS_INTERRUPTED, "interrupted") : STATUS_OK;
}

Status kernel_gaps_prepare(const PortRequest *request, const TargetName targets[2], KernelGaps gaps,
                           Arena *arena, Error *error)
{
    for (size_t side = 0; side < 2; side++)
        TRY(take_data(request, side, gaps, arena, error));
    for (KernelGap *gap = gaps.items; gap < gaps.items + gaps.count; gap++) {
        Error failure;
        if (!gap->row->explanation->remark &&
            make_case(request->diff, targets, gap, arena, &failure) != STATUS_OK)
            give_up(gap, failure.message, arena);
    }
    Seeking seeking = {request, .gaps = gaps};
    Status status = parallel_for(2 * gaps.count, 1, seek_source, &seeking, error);
    for (size_t i = 0; i < MOST_THREADS; i++)
        arena_adopt(arena, &seeking.arenas[i]);
    return status;
}
