/* Makes a case of each chosen pair of launches, and finds the source of its machine code. */
#include "port/kernel_gap.h"

#include "base/host.h"
#include "diff/extract.h"
#include "replay/snapshots.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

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
    _Atomic size_t next; /* among the sides of all gaps */
} Seeking;

typedef struct {
    Seeking *seeking;
    Arena arena;
    pthread_t thread;
    bool is_on_thread;
} Seeker;

static void *seek_sources(void *context)
{
    Seeker *seeker = context;
    Seeking *seeking = seeker->seeking;
    const PortRequest *request = seeking->request;
    for (size_t at;
         (at = seeking->next++) < 2 * seeking->gaps.count && !supervisor_interrupted();) {
        KernelGap *gap = &seeking->gaps.items[at / 2];
        SoughtSource *source = &gap->sources[at % 2];
        if (source->is_wanted)
            source->status = cuda_source_find(
                &request->recordings[at % 2], gap->pair.launches[at % 2]->launch.call->kernel,
                &request->sources, &seeker->arena, &source->found, &source->why_not);
    }
    return NULL;
}

/* Each takes a run of the compiler or more, so they go side by side. */
static void find_sources(const PortRequest *request, KernelGaps gaps, Arena *arena)
{
    Seeking seeking = {request, .gaps = gaps};
    size_t count = MAX(MIN(host_load().processors, gaps.count), 1);
    Seeker *seekers = arena_allocate(arena, count, sizeof *seekers);
    for (Seeker *at = seekers; at < seekers + count; at++) {
        at->seeking = &seeking;
        at->is_on_thread = at > seekers && pthread_create(&at->thread, NULL, seek_sources, at) == 0;
    }
    seek_sources(seekers);
    for (Seeker *at = seekers; at < seekers + count; at++) {
        if (at->is_on_thread)
            pthread_join(at->thread, NULL);
        arena_adopt(arena, &at->arena);
    }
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
    find_sources(request, gaps, arena);
    return supervisor_interrupted() ? FAIL(error, STATUS_INTERRUPTED, "interrupted") : STATUS_OK;
}
