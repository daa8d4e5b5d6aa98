#include "diff/downloads.h"

DiffSearch search_begin(Diff *diff)
{
    size_t count = diff->recordings[0]->launch_count + 1;
    DiffSearch search = {diff, .drift = arena_allocate(&diff->arena, count, sizeof(float))};
    for (size_t i = 0; i < count; i++)
        search.drift[i] = -1;
    return search;
}

void search_note_sign(DiffSearch *search, Sign sign, const LaunchPair *pair)
{
    if (!search->signs[sign])
        search->signs[sign] = pair->launches[0]->launch.number;
}

/* Over launches that were not seen, drift may have grown at twice its rate so far. */
Allowance search_allowance(const DiffSearch *search)
{
    const LaunchCounts *tally = &search->tally;
    double growth = fmax(MAGNIFICATION, 2 * (double)tally->reached / fmax(tally->last_agreed, 1));
    return (Allowance){search->diff->rtol,
                       .at_least = search->is_in_step ? 0 : growth * tally->drift};
}

static void count_agreed(LaunchCounts *tally, uint32_t number, double drift)
{
    tally->agreed++;
    tally->last_agreed = number;
    if (drift <= tally->drift)
        return;
    tally->first_drift = tally->first_drift ? tally->first_drift : number;
    tally->most_drift = number;
    tally->drift = drift;
}

static const BufferPair *unequal_output(Diff *diff, const LaunchPair *pair)
{
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (buffer_compare(diff, &pair->kernels->buffers[i], pair, AFTER, (Region[2]){0},
                           &(Arrays){0}) == VALUES_UNEQUAL)
            return &pair->kernels->buffers[i];
    return NULL;
}

/* The launch at which checksums first differ, which is all that was kept of it. */
static Divergence first_unequal(DiffSearch *search, bool shows_later)
{
    LaunchPair pair = diff_launch_pair(search->diff, search->tally.first_unequal);
    return (Divergence){{pair.launches[0], pair.launches[1]},
                        CULPRIT_KERNEL,
                        .output.buffer = unequal_output(search->diff, &pair),
                        .shows_later = shows_later};
}

static Divergence narrow(DiffSearch *search, Divergence found)
{
    if (found.cause != CULPRIT_UNSEEN)
        return found;
    uint32_t after = divergence_launch(search->diff, &found, 0);
    while (after && !(search_agreed(search, after) &&
                      launch_reaches_allocation(diff_launch(search->diff, 0, after), found.unkept)))
        after--;
    found.after = after;
    return search->tally.first_unequal > after ? first_unequal(search, true) : found;
}

/* Judges unequal checksums when no later values were kept. They are a divergence in integers, which
 * do not round, and in a kernel that has long given the same bits in both programs. */
static Divergence judge_by_checksum(DiffSearch *search)
{
    enum { LONG_EQUAL = 16 };
    Divergence found = first_unequal(search, false);
    const Kernel *kernel = kernel_of(&search->diff->kernels[0], found.events[0]);
    if (!found.output.buffer || !found.output.buffer->is_certain)
        return (Divergence){0};
    Type types[2];
    for (size_t side = 0; side < 2; side++)
        types[side] = operand_region(found.output.buffer->operands[side], found.events[side]).type;
    Scalar scalar = arrays_of((const char *[2]){0}, (uint64_t[2]){0}, types).types[0].scalar;
    size_t equal = 0;
    for (const uint32_t *at = kernel->launches; *at < search->tally.first_unequal; at++)
        equal += search_agreed(search, *at);
    return (scalar != SCALAR_UNKNOWN && !scalar_is_real(scalar)) || equal >= LONG_EQUAL
               ? found
               : (Divergence){0};
}

/* Where only one program tells an output's type, that is a guess for the other. Values that mostly
 * agree bear it out. Otherwise the other may hold them in another form, such as halves. */
static bool rests_on_borrowed_type(const Divergence *launch)
{
    const Difference *output = &launch->output;
    bool is_borrowed = false;
    for (size_t side = 0; side < 2 && output->buffer; side++)
        is_borrowed |= !type_is_known(
            operand_region(output->buffer->operands[side], launch->events[side]).type);
    return is_borrowed && launch->cause == CULPRIT_KERNEL && !launch->has_origins &&
           2 * output->gap.beyond > arrays_length(&output->arrays);
}

/* What the hosts received must show a difference too, if the launch's snapshots are of a replay
 * that went astray, if its inputs had drifted, or if those may be one thing in two layouts. */
static bool needs_downloads(const Diff *diff, const Divergence *launch)
{
    return not_reproduced(diff->recordings[0]) || not_reproduced(diff->recordings[1]) ||
           launch->has_origins || (launch->cause == CULPRIT_KERNEL && launch->input_drift > 0) ||
           rests_on_borrowed_type(launch);
}

/* For a launch that differs where the downloads do not. */
static bool convicts_alone(DiffSearch *search, const Divergence *launch)
{
    const Diff *diff = search->diff;
    LaunchPair pair = diff_launch_pair(diff, launch->events[0]->launch.number);
    if (not_reproduced(diff->recordings[0]) || not_reproduced(diff->recordings[1]))
        return false;
    bool may_be_unread =
        launch->replayed != THEY_AGREE &&
        (launch->origins[0].kind == ORIGIN_NONE || launch->origins[1].kind == ORIGIN_NONE);
    bool is_same_data =
        pair.kernels->paired_by == PAIRED_BY_USER ||
        (search->download_drift > 0 && launch->cause != CULPRIT_UNPAIRED && launch->has_origins &&
         launch->input.buffer->is_certain && !may_be_unread && !search->signs[SIGN_VARIES]);
    bool may_be_layout = launch->has_origins || rests_on_borrowed_type(launch);
    bool is_unproved = !search->tally.downloads || search->tally.uncompared.count;
    if ((may_be_layout && is_same_data) || (launch->has_origins && is_unproved))
        return true;
    search_note_sign(search, may_be_layout ? SIGN_INPUTS_ALONE : SIGN_MAY_BE_ROUNDING, &pair);
    return false;
}

/* Unless the replays ran in step, the gaps of launches that agree may have added up. */
static Divergence judge_downloads(DiffSearch *search)
{
    Downloads own = downloads_compare(search->diff, search->drift);
    LaunchCounts *tally = &search->tally;
    tally->downloads = own.count;
    tally->compared = own.compared;
    tally->bytes = own.bytes;
    tally->remarks = own.remarks;
    tally->uncompared = own.uncompared;
    search->download_drift = own.gap;
    if (search->is_in_step || !own.found.has_origins || own.found.cause != CULPRIT_KERNEL ||
        search->drift[own.found.origins[0].event->launch.number] <= 0)
        return own.found;
    search->is_unconfirmed = true;
    return (Divergence){0};
}

Divergence search_conclude(DiffSearch *search, Divergence launch)
{
    Diff *diff = search->diff;
    LaunchCounts *tally = &search->tally;
    for (uint32_t number = 1; search->is_in_step && number <= diff->recordings[0]->launch_count;
         number++)
        if (search_agreed(search, number))
            count_agreed(tally, number, search->drift[number]);
    if (launch.events[0] && !needs_downloads(diff, &launch))
        return narrow(search, launch);
    Divergence found = judge_downloads(search);
    if (launch.events[0])
        return found.events[0] || convicts_alone(search, &launch) ? narrow(search, launch) : found;
    if (found.events[0])
        return narrow(search, search_trace_back(search, found));
    return tally->first_unequal && tally->drift == 0 && tally->uncompared.count &&
                   !needs_downloads(diff, &launch) && !diff->status
               ? judge_by_checksum(search)
               : found;
}

Divergence divergence_find(DiffSearch *search)
{
    Diff *diff = search->diff;
    Divergence found = {0};
    for (uint32_t number = 1;
         number <= diff->recordings[0]->launch_count && !diff->status && !found.events[0];
         number++) {
        search->tally.reached = number;
        if (!diff->partners[0][number])
            continue;
        LaunchPair pair = diff_launch_pair(diff, number);
        found = search_judge(search, &pair, NULL);
        if (search_agreed(search, number))
            count_agreed(&search->tally, number, search->drift[number]);
    }
    return search_conclude(search, found);
}
