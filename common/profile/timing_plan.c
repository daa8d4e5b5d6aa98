/* Which kernels are set against which, and how much of a long program each timed replay runs. */
#include "profile/kernel_times.h"

#include <math.h>

/* What reading a launch costs beyond its recorded time, roughly. */
static const double LAUNCH_COST_NS = 15e3;

/* Replays are shortened if fewer than the first of these fit the budget, and then the second do. */
enum { FEWEST_WHOLE_REPLAYS = 4, SHORTENED_REPLAYS = 14 };

static void list_rows(const KernelList *const lists[2], TimingPlan *plan, Arena *arena)
{
    bool are_one = lists[0] == lists[1];
    for (const Kernel *own = lists[0]->items; own < lists[0]->items + lists[0]->count; own++) {
        const Kernel *counterpart = own->pair ? own->pair->kernels[1] : NULL;
        *ARENA_PUSH(arena, plan->rows, plan->row_count) =
            (KernelRow){{own, are_one ? own : counterpart}};
    }
    for (const Kernel *own = lists[1]->items; own < lists[1]->items + lists[1]->count; own++)
        if (!are_one && !own->pair)
            *ARENA_PUSH(arena, plan->rows, plan->row_count) = (KernelRow){{NULL, own}};
}

static double row_cost_ns(const TimingRequest *request, KernelRow row)
{
    double ns = 0;
    for (size_t side = 0; side < request->side_count; side++) {
        const Recording *recording = request->sides[side].recording;
        const Kernel *kernel = row.kernels[side];
        for (size_t i = 0; kernel && i < kernel->launch_count; i++) {
            const Event *launch =
                recording_visit(recording, recording->launches[kernel->launches[i] - 1]);
            ns += LAUNCH_COST_NS + (double)(launch->device_end_ns - launch->device_start_ns);
        }
    }
    return ns;
}

/* Keeps the launches that are to be made, and all else up to the last of them. */
static void drop_commands(const TimingRequest *request, size_t side, TimingPlan *plan, Arena *arena)
{
    const KernelList *kernels = request->kernels[side];
    Commands all = plan->commands[side];
    const Event **kept = arena_allocate(arena, all.count, sizeof(Event *));
    size_t *seen = arena_allocate(arena, kernels->count, sizeof *seen);
    for (size_t i = 0, count = 0; i < all.count; i++) {
        const Event *command = recording_visit(request->sides[side].recording, all.items[i]);
        if (command->kind != EVENT_LAUNCH) {
            kept[count++] = command;
            continue;
        }
        size_t kernel = (size_t)(kernel_of(kernels, command) - kernels->items);
        if (seen[kernel]++ < plan->made[side][kernel]) {
            kept[count++] = command;
            plan->commands[side] = (Commands){kept, count};
        } else {
            plan->launches_left_out++;
        }
    }
}

/* A kernel that costs little is left whole, since it may prepare what the others read. */
static void shorten_replays(const TimingRequest *request, TimingPlan *plan, Arena *arena)
{
    double budget_ns = request->rule.budget_ns, cost_ns = 0;
    for (size_t i = 0; i < plan->row_count; i++)
        cost_ns += row_cost_ns(request, plan->rows[i]);
    if (cost_ns * FEWEST_WHOLE_REPLAYS <= budget_ns)
        return;
    for (const KernelRow *row = plan->rows; row < plan->rows + plan->row_count; row++) {
        double share = budget_ns / SHORTENED_REPLAYS /
                       fmin(cost_ns, row_cost_ns(request, *row) * (double)plan->row_count);
        for (size_t side = 0; side < request->side_count && share < 1; side++) {
            const Kernel *kernel = row->kernels[side];
            if (kernel)
                plan->made[side][kernel - request->kernels[side]->items] =
                    (size_t)ceil(share * (double)kernel->launch_count);
        }
    }
    for (size_t side = 0; side < request->side_count; side++)
        drop_commands(request, side, plan, arena);
}

TimingPlan timing_plan(const TimingRequest *request, Arena *arena)
{
    TimingPlan plan = {0};
    list_rows(request->kernels, &plan, arena);
    for (size_t side = 0; side < request->side_count; side++) {
        const KernelList *kernels = request->kernels[side];
        plan.commands[side] = replay_commands(request->sides[side].replay);
        plan.made[side] = arena_allocate(arena, kernels->count, sizeof(size_t));
        for (size_t i = 0; i < kernels->count; i++)
            plan.made[side][i] = kernels->items[i].launch_count;
    }
    if (request->may_shorten && request->rule.budget_ns > 0)
        shorten_replays(request, &plan, arena);
    return plan;
}
