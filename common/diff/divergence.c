#include "diff/divergence.h"

#include "diff/downloads.h"
#include "diff/operands.h"

#include <math.h>

/* A kernel that magnified drift once may do this much more, before it is replayed again. */
enum { BEYOND_CLEARED = 4 };

typedef struct {
    bool differs, is_doubtful; /* in a buffer that counts; in one that may not */
    bool is_unknown, has_cancelled;
    const BufferPair *unequal; /* by its checksums alone; or NULL */
    double drift;              /* the widest gap of those that count */
    double allowed;            /* to that buffer */
    Difference difference;
} Outputs;

/* The other program's kernel may do the work of both, if it was fused. */
static bool is_continued(const Diff *diff, const LaunchPair *pair, const Region regions[2])
{
    enum { MOST_FUSED = 8 };
    for (size_t side = 0; side < 2; side++) {
        uint32_t own = pair->launches[side]->launch.number;
        for (uint32_t next = own + 1; next <= diff->recordings[side]->launch_count &&
                                      next <= own + MOST_FUSED && !diff->partners[side][next];
             next++) {
            const Event *launch = diff_launch(diff, side, next);
            if (!kernel_of(&diff->kernels[side], launch)->pair &&
                launch_reaches_allocation(launch, regions[side].allocation))
                return true;
        }
    }
    return false;
}

/* Reals may be `extra` further apart than rounding leaves them. */
static Outputs compare_outputs(Diff *diff, const LaunchPair *pair, double extra, bool all_count)
{
    Outputs outputs = {.is_unknown = pair->kernels->buffer_count == 0};
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Difference own = {.buffer = &pair->kernels->buffers[i]};
        Region regions[2];
        Availability values = buffer_compare(diff, own.buffer, pair, AFTER, regions, &own.arrays);
        outputs.is_unknown |= values == VALUES_UNKNOWN;
        if (values == VALUES_UNEQUAL && !outputs.unequal)
            outputs.unequal = own.buffer;
        if (values != VALUES_AVAILABLE)
            continue;
        double allowed = outputs_allowed(&own.arrays, diff->rtol);
        bool differs = difference_measure(&own, regions, allowed > 0 ? allowed + extra : 0);

        if (differs && !all_count &&
            (!own.buffer->is_certain || is_continued(diff, pair, regions))) {
            outputs.is_doubtful = true;
            continue;
        }
        outputs.allowed = own.gap.largest > outputs.drift ? allowed : outputs.allowed;
        outputs.drift = fmax(outputs.drift, own.gap.largest);
        if (differs && !outputs.differs)
            outputs.difference = own;
        outputs.differs |= differs;
        outputs.has_cancelled |= own.gap.cancelled > 0;
    }
    return outputs;
}

/* A buffer that may not be read, or may not be the other's counterpart, is weak evidence. */
static bool is_weak(const Divergence *found)
{
    if (found->cause == CULPRIT_UNSEEN || found->cause == CULPRIT_KERNEL)
        return false;
    return found->input.is_written || !found->input.buffer->is_certain ||
           found->cause == CULPRIT_UNINITIALISED;
}

/* Sets the inputs' drift, and the likeliest of those that differ by more. */
static void compare_inputs(const Search *search, const LaunchPair *pair, Divergence *found)
{
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Difference own = {.buffer = &pair->kernels->buffers[i]};
        Region regions[2];
        if (own.buffer->operands[0]->never_read || own.buffer->operands[1]->never_read ||
            buffer_compare(search->diff, own.buffer, pair, BEFORE, regions, &own.arrays) !=
                VALUES_AVAILABLE)
            continue;
        if (!difference_measure(&own, regions,
                                search_drift_allowed(search, arrays_scalar(&own.arrays)))) {
            found->input_drift = fmax(found->input_drift, own.gap.largest);
        } else if (!found->has_origins ||
                   (is_weak(found) && !own.is_written && own.buffer->is_certain)) {
            Divergence traced = *found;
            traced.input = own;
            origins_trace(search->diff, &traced);
            if (traced.cause == CULPRIT_UNINITIALISED && own.buffer->has_idle_garbage)
                found->input_drift = fmax(found->input_drift, search->tally.drift);
            else
                *found = traced;
        }
    }
}

/* Whether a value that both take is further apart than drift, which it otherwise adds to. */
static bool compare_arguments(const Search *search, const LaunchPair *pair, Divergence *found)
{
    Arena arena = {0};
    ValuePairs values = pair_values(pair, &arena);
    bool all_paired = true, differs = false, named_differs = false;
    for (const ValuePair *value = values.items; value < values.items + values.count; value++) {
        if (!value->operands[0] || !value->operands[1]) {
            all_paired = false;
        } else if (value->gap <= search_drift_allowed(search, value->scalar)) {
            found->input_drift = fmax(found->input_drift, value->gap);
        } else {
            differs = true;
            named_differs |= operands_share_name(value->operands[0], value->operands[1]);
        }
    }
    arena_release(&arena);
    return named_differs || (differs && all_paired);
}

static Agreement replay(const Search *search, const LaunchPair *pair)
{
    return search->replay ? search->replay(search->context, pair) : AGREEMENT_UNKNOWN;
}

/* An output that nothing had filled held garbage, which matters only where it was left or used. */
static bool is_overwritten_garbage(const Divergence *found)
{
    const Difference *input = &found->input;
    if (!input->is_written ||
        (found->origins[0].kind != ORIGIN_NONE && found->origins[1].kind != ORIGIN_NONE))
        return false;
    size_t at = found->output.gap.first;
    return input->buffer != found->output.buffer || at >= input->arrays.count ||
           value_at(input->arrays.scalars[0], input->arrays.values[0], at) ==
               value_at(input->arrays.scalars[1], input->arrays.values[1], at);
}

/* Whether the inputs' drift explains the outputs. Each kernel is replayed to prove that once, and
 * again whenever it magnifies more than before. */
static bool is_magnified_drift(Search *search, const LaunchPair *pair, double gap,
                               Divergence *found)
{
    double *cleared = &search->cleared[pair->kernels->kernels[0] - search->diff->kernels[0].items];
    Outputs beyond = compare_outputs(search->diff, pair, MAGNIFICATION * found->input_drift, false);
    if (*cleared > 0 && (!beyond.differs || gap <= BEYOND_CLEARED * *cleared))
        return true;
    if (found->replayed != THEY_AGREE)
        found->replayed = replay(search, pair);
    if (beyond.differs)
        found->output = beyond.difference;
    if (found->replayed == THEY_DIFFER || (beyond.differs && found->replayed != THEY_AGREE))
        return false;
    *cleared = found->replayed == THEY_AGREE ? gap : fmax(*cleared, found->input_drift);
    if (beyond.differs && !search->tally.magnified)
        search->tally.magnified = pair->launches[0]->launch.number;
    return true;
}

/* Once the kernels agree on the same inputs: whether they still do, if each keeps its own garbage.
 */
static bool garbage_is_idle(const Search *search, LaunchPair pair, const Divergence *found)
{
    if (found->cause != CULPRIT_UNINITIALISED || search->tally.drift == 0)
        return false;
    pair.own_input = found->input.buffer;
    pair.apart = found->input.allowed;
    return found->input.is_written ? is_overwritten_garbage(found)
                                   : replay(search, &pair) == THEY_AGREE;
}

/* Why a pair's outputs differ, as far as that launch shows it. */
static Divergence examine(const Search *search, const LaunchPair *pair, const Difference *output)
{
    Divergence found = {{pair->launches[0], pair->launches[1]}, .output = *output};
    compare_inputs(search, pair, &found);
    bool other_arguments = compare_arguments(search, pair, &found);
    if (found.has_origins && is_weak(&found)) {
        found.replayed = replay(search, pair);
        found.has_origins = found.replayed == THEY_AGREE || (found.replayed == AGREEMENT_UNKNOWN &&
                                                             !is_overwritten_garbage(&found));
        if (found.replayed == THEY_AGREE && garbage_is_idle(search, *pair, &found)) {
            pair->kernels->buffers[found.input.buffer - pair->kernels->buffers].has_idle_garbage =
                true;
            return examine(search, pair, output);
        }
    }
    if (!found.has_origins)
        found.cause = other_arguments ? CULPRIT_ARGUMENT : CULPRIT_KERNEL;
    return found;
}

/* A difference that was let pass as doubtful has now reached something, so it did count. */
static Divergence trace_back(const Search *search, Divergence found)
{
    while (found.has_origins && found.cause == CULPRIT_KERNEL) {
        LaunchPair pair = diff_launch_pair(search->diff, found.origins[0].event->launch.number);
        Outputs outputs = compare_outputs(search->diff, &pair, 0, true);
        if (!outputs.differs) {
            found.cause =
                found.events[0]->kind == EVENT_LAUNCH ? CULPRIT_ARGUMENT : CULPRIT_DOWNLOAD;
            break;
        }
        found = examine(search, &pair, &outputs.difference);
    }
    return found;
}

static bool inputs_are_equal(Diff *diff, const LaunchPair *pair)
{
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (buffer_compare(diff, &pair->kernels->buffers[i], pair, BEFORE, (Region[2]){0},
                           &(Arrays){0}) != VALUES_EQUAL)
            return false;
    return true;
}

static void count_unequal(Search *search, const LaunchPair *pair)
{
    Tally *tally = &search->tally;
    uint32_t number = pair->launches[0]->launch.number;
    if (tally->by_checksum++ == 0 && tally->drift == 0 && inputs_are_equal(search->diff, pair))
        tally->first_unequal = number;
}

static void count_agreed(Tally *tally, uint32_t number, double drift)
{
    tally->agreed++;
    tally->last_agreed = number;
    if (drift <= tally->drift)
        return;
    tally->growth = fmax(tally->growth, drift - tally->drift);
    tally->first_drift = tally->first_drift ? tally->first_drift : number;
    tally->most_drift = number;
    tally->drift = drift;
}

static void count_coarse(Search *search, uint32_t number, const Outputs *outputs)
{
    enum { FINER = 10 };
    Tally *tally = &search->tally;
    if (!tally->coarse && search->diff->rtol == 0 && outputs->allowed > 0 &&
        outputs->drift <= outputs->allowed &&
        outputs->drift - tally->drift > outputs->allowed / FINER) {
        tally->coarse = number;
        tally->finer_rtol = outputs->allowed / FINER;
    }
}

/* True if this is the divergence. */
static bool judge(Search *search, uint32_t number, Divergence *found)
{
    LaunchPair pair = diff_launch_pair(search->diff, number);
    Outputs outputs = compare_outputs(search->diff, &pair, 0, false);
    if (outputs.differs) {
        *found = examine(search, &pair, &outputs.difference);
        bool may_be_drift = found->cause == CULPRIT_KERNEL && !found->has_origins &&
                            found->input_drift > 0 && found->replayed != THEY_DIFFER;
        if (!may_be_drift || !is_magnified_drift(search, &pair, outputs.drift, found))
            return true;
    }
    count_coarse(search, number, &outputs);
    if (outputs.has_cancelled && !search->tally.cancelled)
        search->tally.cancelled = number;
    if (outputs.is_doubtful && !search->tally.doubtful)
        search->tally.doubtful = number;
    if (outputs.unequal)
        count_unequal(search, &pair);
    else if (!outputs.is_unknown && !outputs.is_doubtful)
        search->drift[number] = (float)outputs.drift;
    return false;
}

/* The launch at which checksums first differ, which is all that was kept of it. */
static Divergence first_unequal(Search *search, bool shows_later)
{
    LaunchPair pair = diff_launch_pair(search->diff, search->tally.first_unequal);
    return (Divergence){{pair.launches[0], pair.launches[1]},
                        CULPRIT_KERNEL,
                        .output.buffer = compare_outputs(search->diff, &pair, 0, false).unequal,
                        .shows_later = shows_later};
}

static Divergence narrow(Search *search, Divergence found)
{
    if (found.cause != CULPRIT_UNSEEN)
        return found;
    uint32_t after = divergence_launch(search->diff, &found, 0);
    while (after && !(search_agreed(search, after) &&
                      launch_reaches_allocation(diff_launch(search->diff, 0, after),
                                                found.input.places[0].allocation)))
        after--;
    found.after = after;
    return search->tally.first_unequal > after ? first_unequal(search, true) : found;
}

/* With no later values to go by. Integers do not round, and nor does a kernel start to after it has
 * long given the very same bits. */
static Divergence judge_by_checksum(Search *search)
{
    enum { LONG_EQUAL = 16 };
    Divergence found = first_unequal(search, false);
    const Kernel *kernel =
        diff_launch_pair(search->diff, search->tally.first_unequal).kernels->kernels[0];
    if (!found.output.buffer)
        return (Divergence){0};
    bool has_integers = false;
    size_t equal = 0;
    for (size_t side = 0; side < 2; side++) {
        Scalar scalar = found.output.buffer->operands[side]->type.scalar;
        has_integers |= scalar != SCALAR_UNKNOWN && !scalar_is_real(scalar);
    }
    for (const uint32_t *at = kernel->launches; *at < search->tally.first_unequal; at++)
        equal += search_agreed(search, *at);
    return found.output.buffer->is_certain && (has_integers || equal >= LONG_EQUAL)
               ? found
               : (Divergence){0};
}

static uint32_t first_unsettled(const Search *search)
{
    const Kernels *kernels = &search->diff->kernels[0];
    uint32_t first = 0;
    for (const Kernel *kernel = kernels->items; kernel < kernels->items + kernels->count;
         kernel++) {
        const uint32_t *own = search_unsettled(search, kernel);
        if (own < kernel->launches + kernel->launch_count && (!first || *own < first))
            first = *own;
    }
    return first;
}

Divergence divergence_find(Search *search)
{
    Diff *diff = search->diff;
    Tally *tally = &search->tally;
    Divergence found = {0};
    *tally = (Tally){.downloads = tally->downloads,
                     .download_drift = tally->download_drift,
                     .magnified = tally->magnified,
                     .cancelled = tally->cancelled};
    for (uint32_t number = 1; number <= diff->recordings[0]->launch_count && !diff->status;
         number++) {
        tally->reached = number;
        if (diff->partners[0][number] && !search_agreed(search, number) &&
            judge(search, number, &found))
            return narrow(search, trace_back(search, found));
        if (search_agreed(search, number))
            count_agreed(tally, number, search->drift[number]);
    }
    found = downloads_compare(search);
    if (found.events[0])
        return narrow(search, trace_back(search, found));
    tally->unsettled = tally->downloads ? 0 : first_unsettled(search);
    return tally->unsettled && tally->unsettled == tally->first_unequal && !diff->status
               ? judge_by_checksum(search)
               : found;
}
