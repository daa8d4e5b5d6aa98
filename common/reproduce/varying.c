/* Which kernels give other results when a launch runs again on the same inputs. */
#include "reproduce/part.h"

#include "base/host.h"

#include <stdlib.h>

/* Where the downloads were reproduced bit for bit, a few early launches of each kernel run twice.
 * Otherwise something is known to vary, or may, and the search goes on to the end. */
typedef struct {
    size_t times;
    size_t last;      /* of a kernel's launches */
    double every_ns;  /* until this has been spent, every launch is due; then ever fewer */
    double budget_ns; /* as launch_cost_ns counts */
    double first_ns;  /* a kernel's first launch is due at any cost, until this has been spent */
} Effort;

static const Effort QUICK = {1, 16, 0, 0.25e9, 0}, THOROUGH = {4, SIZE_MAX, 0.5e9, 4e9, 20e9};

typedef struct {
    Part *part;
    const ReplaySide *side;
    Variation *variations;
    const Effort *effort;
    const bool *keeps_state;
    size_t *seen; /* launches, by kernel */
    double spent_ns;
    size_t repeated;
} Repeating;

/* A rough cost of copying and running the launch, which does not depend on this machine's speed. */
static double launch_cost_ns(const Event *launch)
{
    static const double WAITS_NS = 200e3, NS_PER_BYTE = 1;
    return WAITS_NS + NS_PER_BYTE * (double)launch_bytes(launch) +
           (double)(launch->device_end_ns - launch->device_start_ns);
}

/* Ask once for each launch. */
static bool is_due(Repeating *own, const Event *launch, size_t kernel)
{
    const Effort *effort = own->effort;
    size_t nth = ++own->seen[kernel];
    double cost_ns = (double)effort->times * launch_cost_ns(launch);
    bool has_turn = (nth & (nth - 1)) == 0 ||
                    (!own->variations[kernel].launch && own->spent_ns < effort->every_ns);
    bool is_needed = nth == 1 && own->spent_ns < effort->first_ns;
    if (own->keeps_state[kernel] || !has_turn || nth > effort->last ||
        (!is_needed && own->spent_ns + cost_ns > effort->budget_ns))
        return false;
    own->spent_ns += cost_ns;
    return true;
}

static void note_region(Variation *variation, const Event *launch, Region region, const char *name,
                        char *const runs[2])
{
    Difference found = {
        .arrays =
            arrays_of((const char *[]){runs[0] + region.offset, runs[1] + region.offset},
                      (uint64_t[]){region.size, region.size}, (Type[]){region.type, region.type})};
    (void)difference_measure(&found, (Region[]){region, region}, 0);
    size_t changed = arrays_compare(&found.arrays, (Tolerance){0}).count;
    double gap = found.gap.largest;
    if (gap > variation->gap || (gap > 0 && gap == variation->gap && changed > variation->changed))
        *variation = (Variation){launch->launch.number,
                                 label_printf("%s", name),
                                 changed,
                                 arrays_length(&found.arrays),
                                 gap,
                                 arrays_scalar(&found.arrays)};
}

/* Memory that no argument leads to is compared as bytes. */
static void note_variation(Repeating *own, const Event *launch, const Allocation *allocation,
                           char *const runs[2])
{
    const Kernel *kernel = kernel_of(&own->part->kernels, launch);
    Variation *variation = &own->variations[kernel - own->part->kernels.items];
    bool is_named = false;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        Region region = operand_region(&kernel->operands[i], launch);
        if (region.allocation == allocation)
            note_region(variation, launch, region, kernel->operands[i].name, runs);
        is_named |= region.allocation == allocation;
    }
    if (!is_named)
        note_region(variation, launch, (Region){allocation, .size = allocation->size},
                    allocation->symbol ? allocation->symbol
                                       : label_printf("buffer%zu", allocation->index + 1).text,
                    runs);
}

/* `bytes` has room for three versions of each allocation: before, after, and after a repeat. */
static Status repeat(Repeating *own, const Event *launch, Allocations reached, char *bytes,
                     Error *error)
{
    const ReplaySide *side = own->side;
    for (size_t run = 0; run <= own->effort->times; run++) {
        char *at = bytes;
        for (size_t i = 0; i < reached.count; at += 3 * reached.items[i++]->size)
            TRY(run ? replay_write(side->replay, side->queue, reached.items[i], at, error)
                    : replay_read(side->replay, side->queue, reached.items[i], at, error));
        TRY(replay_command(side->replay, side->queue, launch, NULL, error));
        at = bytes;
        for (size_t i = 0; i < reached.count; at += 3 * reached.items[i++]->size) {
            uint64_t size = reached.items[i]->size;
            char *runs[2] = {at + size, at + 2 * size};
            TRY(replay_read(side->replay, side->queue, reached.items[i], runs[run > 0], error));
            if (run && memcmp(runs[0], runs[1], size) != 0)
                note_variation(own, launch, reached.items[i], runs);
        }
    }
    own->repeated++;
    return STATUS_OK;
}

/* A launch whose memory would crowd the host is run only once. */
static Status run_due(Repeating *own, const Event *launch, Error *error)
{
    const ReplaySide *side = own->side;
    Arena arena = {0};
    Allocations reached = {0};
    char *bytes = NULL;
    uint64_t size = 1;
    Status status = replay_reach(side->replay, side->queue, launch, &arena, &reached, error);
    for (size_t i = 0; i < reached.count; i++)
        size += 3 * reached.items[i]->size;
    if (status == STATUS_OK)
        status =
            size <= least(host_free_bytes(), host_allowed_bytes()) / 2 && (bytes = malloc(size))
                ? repeat(own, launch, reached, bytes, error)
                : replay_command(side->replay, side->queue, launch, NULL, error);
    free(bytes);
    arena_release(&arena);
    return status;
}

/* The number of the last launch that may be due. */
static uint32_t last_due(const Repeating *own)
{
    const Part *part = own->part;
    uint32_t end = 0;
    for (size_t i = 0; i < part->kernels.count; i++) {
        const Kernel *kernel = &part->kernels.items[i];
        uint32_t last = kernel->launches[least(kernel->launch_count, own->effort->last) - 1];
        bool is_affordable =
            own->effort->first_ns > 0 ||
            launch_cost_ns(part->recording->launches[last - 1]) <= own->effort->budget_ns;
        if (is_affordable && !own->keeps_state[i] && last > end)
            end = last;
    }
    return end;
}

static Status run_commands(Repeating *own, uint32_t unwritten, Error *error)
{
    const ReplaySide *side = own->side;
    const KernelList *kernels = &own->part->kernels;
    Commands commands = replay_commands(side->replay);
    TRY(replay_begin(side->replay, side->queue, unwritten, error));
    for (uint32_t i = 0, left = last_due(own); i < commands.count && left; i++) {
        const Event *command = recording_visit(side->recording, commands.items[i]);
        left -= command->kind == EVENT_LAUNCH;
        if (command->kind == EVENT_LAUNCH &&
            is_due(own, command, (size_t)(kernel_of(kernels, command) - kernels->items)))
            TRY(run_due(own, command, error));
        else
            TRY(replay_command(side->replay, side->queue, command, NULL, error));
    }
    return replay_wait(side->replay, side->queue, error);
}

Status part_find_varying(Part *part, size_t index, const ReplaySide *side, uint32_t unwritten,
                         Error *error)
{
    Arena arena = {0};
    Repeating own = {part,
                     side,
                     part->sides[index].variations,
                     part_is_decided(part) ? &QUICK : &THOROUGH,
                     kernels_keep_state(part->recording, &part->kernels, &arena),
                     .seen = arena_allocate(&arena, part->kernels.count, sizeof(size_t))};
    Status status = run_commands(&own, unwritten, error);
    part->repeated = own.repeated > part->repeated ? own.repeated : part->repeated;
    arena_release(&arena);
    return status;
}
