/* Judging one pair of launches: whether their outputs differ, and why. */
#include "diff/divergence.h"

#include "diff/pairing.h"

typedef struct {
    bool is_unknown, signs[SIGN_COUNT];
    const BufferPair *unequal; /* by its checksums alone; or NULL */
    Difference difference;     /* the first in a buffer that counts, if its gap has any `beyond` */
    Varies varies;             /* that one */
    double drift;              /* the widest gap of those that count */
} Outputs;

bool is_never_read(const LaunchPair *pair, const BufferPair *buffer)
{
    return operand_parameter(buffer->operands[0], pair->launches[0]).never_read ||
           operand_parameter(buffer->operands[1], pair->launches[1]).never_read;
}

/* The other program's kernel may do the work of both, if it was fused. */
static bool is_continued(const Diff *diff, const LaunchPair *pair, const Bytes places[2])
{
    enum { MOST_FUSED = 8 };
    for (size_t side = 0; side < 2; side++) {
        uint32_t own = pair->launches[side]->launch.number;
        for (uint32_t next = own + 1; next <= diff->recordings[side]->launch_count &&
                                      next <= own + MOST_FUSED && !diff->partners[side][next];
             next++) {
            const Event *launch = diff_launch(diff, side, next);
            if (!kernel_of(&diff->kernels[side], launch)->pair &&
                launch_reaches_allocation(launch, places[side].allocation))
                return true;
        }
    }
    return false;
}

typedef struct {
    Diff *diff;
    const LaunchPair *pair;
} StoredLaunch;

/* A Nudger for snapshots, which cannot run anything but tell how large the inputs were. */
static bool tell_input_size(void *context, unsigned trial, NudgedRun *run)
{
    (void)trial;
    const StoredLaunch *own = context;
    const KernelPair *kernels = own->pair->kernels;
    for (const BufferPair *at = kernels->buffers; at < kernels->buffers + kernels->buffer_count;
         at++)
        for (size_t side = 0; side < 2 && !is_never_read(own->pair, at); side++) {
            Region region = operand_region(at->operands[side], own->pair->launches[side]);
            const char *bytes = diff_bytes(own->diff, region.before, region.offset);
            if (bytes)
                run->input_size =
                    fmax(run->input_size, values_largest(region.type, bytes, region.size));
        }
    return false;
}

static Availability measure_output(const DiffSearch *search, const LaunchPair *pair,
                                   const BufferPair *buffer, double extra, Difference *own)
{
    Region regions[2];
    *own = (Difference){.buffer = buffer};
    Availability values = buffer_compare(search->diff, buffer, pair, AFTER, regions, &own->arrays);
    if (values != VALUES_AVAILABLE)
        return values;
    own->arrays.nudger = tell_input_size;
    own->arrays.nudger_context = &(StoredLaunch){search->diff, pair};
    if (search->walk)
        search->reruns->allow_nudging(search->walk, pair, own);
    (void)difference_measure(own, regions, (Allowance){search->diff->rtol, .extra = extra});
    own->arrays.nudger = NULL;
    return values;
}

/* Reals may be `extra` further apart than rounding leaves them. */
static Outputs compare_outputs(const DiffSearch *search, const LaunchPair *pair, double extra,
                               bool all_count, bool *is_close)
{
    Outputs outputs = {.is_unknown = pair->kernels->buffer_count == 0};
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Difference own;
        Availability values = measure_output(search, pair, &pair->kernels->buffers[i], extra, &own);
        bool differs = own.gap.beyond || own.gap.doubtful, is_untyped = difference_is_untyped(&own);
        bool may_pass =
            differs && !all_count &&
            (is_untyped || !own.buffer->is_certain || is_continued(search->diff, pair, own.places));
        Varies varies = differs && search->walk
                            ? search->reruns->for_noise(search->walk, pair, &own, !may_pass)
                            : VARIES_NOT;
        bool is_noise = varies == VARIES_HARMLESSLY;
        outputs.is_unknown |= values == VALUES_UNKNOWN;
        if (values == VALUES_UNEQUAL && !outputs.unequal)
            outputs.unequal = own.buffer;
        if (varies == VARIES_WIDELY) {
            outputs.signs[SIGN_VARIES] = true;
            continue;
        }
        if (may_pass && !is_noise) {
            outputs.signs[is_untyped ? SIGN_UNTYPED : SIGN_DOUBTFUL] = true;
            continue;
        }
        outputs.drift = fmax(outputs.drift, own.gap.largest);
        if (is_noise) {
            outputs.signs[SIGN_NOISE] = true;
        } else if (!own.gap.beyond) {
            outputs.signs[SIGN_MAY_BE_ROUNDING] |= differs;
        } else if (!outputs.difference.gap.beyond) {
            outputs.difference = own;
            outputs.varies = varies;
        }
        if (is_close)
            is_close[i] = own.gap.largest > 0 && (is_noise || !own.gap.beyond);
    }
    /* Buffers whose order is free, such as a list and its values, must stay in step. */
    if (is_close && outputs.signs[SIGN_VARIES] && outputs.signs[SIGN_NOISE])
        memset(is_close, 0, pair->kernels->buffer_count * sizeof *is_close);
    return outputs;
}

/* An input is weak evidence if it may not be read, may not be the other's counterpart, or may
 * differ only by rounding. */
static bool is_weak(const Divergence *found)
{
    if (found->cause == CULPRIT_UNSEEN || found->cause == CULPRIT_KERNEL)
        return false;
    return found->input.is_written || !found->input.buffer->is_certain ||
           found->cause == CULPRIT_UNINITIALISED || difference_is_untyped(&found->input);
}

/* Sets the inputs' drift, and the likeliest of those that differ by more. */
static void compare_inputs(const DiffSearch *search, const LaunchPair *pair, Divergence *found)
{
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        const BufferPair *buffer = &pair->kernels->buffers[i];
        if (is_never_read(pair, buffer))
            continue;
        Difference own;
        Availability values =
            buffer_measure(search->diff, pair, buffer, BEFORE, search_allowance(search), &own);
        if (values == VALUES_UNEQUAL || values == VALUES_UNKNOWN) {
            found->unkept = operand_region(buffer->operands[0], pair->launches[0]).allocation;
        } else if (!own.gap.beyond) {
            found->input_drift = fmax(found->input_drift, own.gap.largest);
        } else if (!found->has_origins ||
                   (is_weak(found) && !own.is_written && own.buffer->is_certain)) {
            found->input = own;
            origins_trace(search->diff, found);
        }
    }
}

/* Whether a value that both take is further apart than drift, which it otherwise adds to. */
static bool compare_arguments(const DiffSearch *search, const LaunchPair *pair, Divergence *found)
{
    Arena arena = {0};
    ValuePairs values = pair_values(pair, &arena);
    bool all_paired = true, differs = false, named_differs = false;
    for (const ValuePair *value = values.items; value < values.items + values.count; value++) {
        if (!value->operands[0] || !value->operands[1]) {
            all_paired = false;
        } else if (value->gap <= constant_allowed(value->scalar, search->diff->rtol) ||
                   (scalar_is_real(value->scalar) &&
                    value->gap <= search_allowance(search).at_least)) {
            found->input_drift = fmax(found->input_drift, value->gap);
        } else {
            differs = true;
            named_differs |= operands_share_name(value->operands[0], value->operands[1]);
        }
    }
    named_differs |= samplers_unlike(search->diff, pair, &arena) != NULL;
    arena_release(&arena);
    return named_differs || (differs && all_paired);
}

/* An output that nothing had filled held garbage, which matters only where it was left or used. */
static bool is_overwritten_garbage(const Divergence *found)
{
    const Difference *input = &found->input;
    if (!input->is_written ||
        (found->origins[0].kind != ORIGIN_NONE && found->origins[1].kind != ORIGIN_NONE))
        return false;
    size_t at = found->output.gap.first;
    Column first = arrays_column(&input->arrays, 0), second = arrays_column(&input->arrays, 1);
    return input->buffer != found->output.buffer ||
           input->arrays.field != found->output.arrays.field ||
           at >= arrays_length(&input->arrays) ||
           column_read(&first, at) == column_read(&second, at);
}

/* Why a pair's outputs differ, as far as that launch shows it. */
static Divergence examine(const DiffSearch *search, const LaunchPair *pair, const Outputs *outputs)
{
    Divergence found = {{pair->launches[0], pair->launches[1]},
                        .output = outputs->difference,
                        .varies = outputs->varies};
    compare_inputs(search, pair, &found);
    bool other_arguments = compare_arguments(search, pair, &found);
    if (found.has_origins && is_weak(&found)) {
        if (search->walk)
            found.replayed = search->reruns->on_same_inputs(search->walk, pair, &found.output);
        found.has_origins = found.replayed == THEY_AGREE || (found.replayed == AGREEMENT_UNKNOWN &&
                                                             !is_overwritten_garbage(&found));
    }
    if (!found.has_origins)
        found.cause = other_arguments ? CULPRIT_ARGUMENT
                      : found.unkept  ? CULPRIT_UNSEEN
                                      : CULPRIT_KERNEL;
    if (search->is_in_step)
        found.input_drift = 0;
    return found;
}

Divergence search_trace_back(const DiffSearch *search, Divergence found)
{
    while (found.has_origins && found.cause == CULPRIT_KERNEL) {
        LaunchPair pair = diff_launch_pair(search->diff, found.origins[0].event->launch.number);
        Outputs outputs = compare_outputs(search, &pair, 0, true, NULL);
        if (!outputs.difference.gap.beyond &&
            (outputs.signs[SIGN_VARIES] || outputs.signs[SIGN_NOISE]))
            return (Divergence){.varies = VARIES_WIDELY};
        if (!outputs.difference.gap.beyond && outputs.unequal)
            return (Divergence){{pair.launches[0], pair.launches[1]},
                                CULPRIT_KERNEL,
                                .output.buffer = outputs.unequal,
                                .shows_later = true};
        if (!outputs.difference.gap.beyond) {
            found.cause =
                found.events[0]->kind == EVENT_LAUNCH ? CULPRIT_ARGUMENT : CULPRIT_DOWNLOAD;
            break;
        }
        found = examine(search, &pair, &outputs);
    }
    return found;
}

static bool inputs_are_equal(Diff *diff, const LaunchPair *pair)
{
    Difference unused;
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (buffer_measure(diff, pair, &pair->kernels->buffers[i], BEFORE, (Allowance){0},
                           &unused) != VALUES_EQUAL)
            return false;
    return true;
}

/* In a recording's snapshots: whether the outputs are as close as the inputs' drift leaves them. An
 * input that was not kept may have drifted as far as any. */
static bool drift_explains(const DiffSearch *search, const LaunchPair *pair, Divergence *found)
{
    double extra = found->cause == CULPRIT_UNSEEN   ? search_allowance(search).at_least
                   : found->cause == CULPRIT_KERNEL ? MAGNIFICATION * found->input_drift
                                                    : 0;
    if (found->has_origins || extra == 0)
        return false;
    Difference rest = compare_outputs(search, pair, extra, false, NULL).difference;
    found->output = rest.gap.beyond ? rest : found->output;
    return !rest.gap.beyond;
}

Divergence search_judge(DiffSearch *search, const LaunchPair *pair, bool *is_close)
{
    LaunchCounts *tally = &search->tally;
    uint32_t number = pair->launches[0]->launch.number;
    Outputs outputs = compare_outputs(search, pair, 0, false, is_close);
    if (outputs.difference.gap.beyond) {
        Divergence found = examine(search, pair, &outputs);
        found = drift_explains(search, pair, &found) ? (Divergence){0}
                                                     : search_trace_back(search, found);
        if (found.events[0])
            return found;
        outputs.signs[SIGN_VARIES] |= found.varies == VARIES_WIDELY;
    }
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        if (outputs.signs[sign])
            search_note_sign(search, sign, pair);
    bool has_only_hashes = outputs.is_unknown && pair->kernels->buffer_count &&
                           pair->launches[0]->launch.snapshot_count &&
                           pair->launches[1]->launch.snapshot_count;
    if (outputs.unequal || has_only_hashes) {
        if (tally->by_checksum++ == 0 && outputs.unequal && tally->drift == 0 &&
            !search->is_in_step && inputs_are_equal(search->diff, pair))
            tally->first_unequal = number;
    } else if (!outputs.is_unknown && !outputs.signs[SIGN_DOUBTFUL] &&
               !outputs.signs[SIGN_UNTYPED] && !outputs.signs[SIGN_VARIES] &&
               !outputs.signs[SIGN_MAY_BE_ROUNDING]) {
        search->drift[number] = (float)outputs.drift;
    }
    return (Divergence){0};
}
