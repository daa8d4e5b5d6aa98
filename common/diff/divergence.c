#include "diff/divergence.h"

#include "diff/pairing.h"

/* How much a launch may widen its inputs' drift, unless a replay shows that it does more. */
enum { MAGNIFICATION = 16 };

/* A kernel that magnified drift once may do this much more, before it is replayed again. */
enum { BEYOND_CLEARED = 4 };

typedef struct {
    bool is_unknown, signs[SIGN_COUNT];
    const BufferPair *unequal; /* by its checksums alone; or NULL */
    Difference difference;     /* the first in a buffer that counts, if its gap has any `beyond` */
    double drift;              /* the widest gap of those that count */
    double allowed;            /* to that buffer */
} Outputs;

DiffSearch search_begin(Diff *diff)
{
    size_t count = diff->recordings[0]->launch_count + 1;
    DiffSearch search = {diff, .drift = arena_allocate(&diff->arena, count, sizeof(float)),
                         .cleared =
                             arena_allocate(&diff->arena, diff->kernels[0].count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        search.drift[i] = -1;
    return search;
}

/* Over launches that were not seen, drift may have grown at twice its rate so far. */
Allowance search_allowance(const DiffSearch *search)
{
    const LaunchCounts *tally = &search->tally;
    double growth = fmax(MAGNIFICATION, 2 * (double)tally->reached / fmax(tally->last_agreed, 1));
    return (Allowance){search->diff->rtol, .at_least = growth * tally->drift};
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

/* Reals may be `extra` further apart than rounding leaves them. */
static Outputs compare_outputs(Diff *diff, const LaunchPair *pair, double extra, bool all_count)
{
    Outputs outputs = {.is_unknown = pair->kernels->buffer_count == 0};
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Difference own;
        Availability values = buffer_measure(diff, pair, &pair->kernels->buffers[i], AFTER,
                                             (Allowance){diff->rtol, .extra = extra}, &own);
        bool may_pass = own.gap.beyond && !all_count;
        outputs.is_unknown |= values == VALUES_UNKNOWN;
        if (values == VALUES_UNEQUAL && !outputs.unequal)
            outputs.unequal = own.buffer;
        if (may_pass && difference_is_untyped(&own)) {
            outputs.signs[SIGN_UNTYPED] = true;
        } else if (may_pass && (!own.buffer->is_certain || is_continued(diff, pair, own.places))) {
            outputs.signs[SIGN_DOUBTFUL] = true;
        } else {
            outputs.allowed = own.gap.largest > outputs.drift ? own.allowed : outputs.allowed;
            outputs.drift = fmax(outputs.drift, own.gap.largest);
            outputs.signs[SIGN_CANCELLED] |= own.gap.cancelled > 0;
            if (own.gap.beyond && !outputs.difference.gap.beyond)
                outputs.difference = own;
        }
    }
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
        if (operand_parameter(buffer->operands[0], pair->launches[0]).never_read ||
            operand_parameter(buffer->operands[1], pair->launches[1]).never_read)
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

static Agreement replay(const DiffSearch *search, const LaunchPair *pair)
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
    Column first = arrays_column(&input->arrays, 0), second = arrays_column(&input->arrays, 1);
    return input->buffer != found->output.buffer ||
           input->arrays.field != found->output.arrays.field ||
           at >= arrays_length(&input->arrays) ||
           column_read(&first, at) == column_read(&second, at);
}

/* Whether the inputs' drift explains the outputs. Each kernel is replayed to prove that once, and
 * again whenever it magnifies more than before. */
static bool is_magnified_drift(DiffSearch *search, const LaunchPair *pair, Outputs *outputs,
                               Divergence *found)
{
    double *cleared = &search->cleared[pair->kernels->kernels[0] - search->diff->kernels[0].items];
    double usual = MAGNIFICATION * found->input_drift;
    Difference rest = compare_outputs(search->diff, pair, usual, false).difference;
    if (*cleared > 0 && (!rest.gap.beyond || outputs->drift <= BEYOND_CLEARED * *cleared))
        return true;
    if (found->replayed != THEY_AGREE)
        found->replayed = replay(search, pair);
    if (rest.gap.beyond)
        found->output = rest;
    if (found->replayed == THEY_DIFFER || (rest.gap.beyond && found->replayed != THEY_AGREE))
        return false;
    *cleared = found->replayed == THEY_AGREE ? outputs->drift : fmax(*cleared, found->input_drift);
    outputs->signs[SIGN_MAGNIFIED] = rest.gap.beyond;
    return true;
}

/* Returns true if uninitialised memory does not affect the outputs. */
static bool garbage_is_idle(const DiffSearch *search, LaunchPair pair, const Divergence *found)
{
    if (found->cause != CULPRIT_UNINITIALISED || search->tally.drift == 0)
        return false;
    pair.own_input = found->input.buffer;
    pair.apart = found->input.allowed;
    return found->input.is_written ? is_overwritten_garbage(found)
                                   : replay(search, &pair) == THEY_AGREE;
}

/* Why a pair's outputs differ, as far as that launch shows it. */
static Divergence examine(const DiffSearch *search, const LaunchPair *pair,
                          const Difference *output)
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
        found.cause = other_arguments ? CULPRIT_ARGUMENT
                      : found.unkept  ? CULPRIT_UNSEEN
                                      : CULPRIT_KERNEL;
    return found;
}

/* A difference that was let pass as doubtful has now reached something, so it did count. */
static Divergence trace_back(const DiffSearch *search, Divergence found)
{
    while (found.has_origins && found.cause == CULPRIT_KERNEL) {
        LaunchPair pair = diff_launch_pair(search->diff, found.origins[0].event->launch.number);
        Outputs outputs = compare_outputs(search->diff, &pair, 0, true);
        if (!outputs.difference.gap.beyond) {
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
    Difference unused;
    for (size_t i = 0; i < pair->kernels->buffer_count; i++)
        if (buffer_measure(diff, pair, &pair->kernels->buffers[i], BEFORE, (Allowance){0},
                           &unused) != VALUES_EQUAL)
            return false;
    return true;
}

static void count_agreed(LaunchCounts *tally, uint32_t number, double drift)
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

/* For a launch with an input that was not kept, and may have drifted as far as any. */
static bool exceeds_drift(const DiffSearch *search, const LaunchPair *pair)
{
    double drift = search_allowance(search).at_least;
    return compare_outputs(search->diff, pair, drift, false).difference.gap.beyond;
}

/* True if this is the divergence. */
static bool judge(DiffSearch *search, uint32_t number, Divergence *found)
{
    LaunchCounts *tally = &search->tally;
    LaunchPair pair = diff_launch_pair(search->diff, number);
    Outputs outputs = compare_outputs(search->diff, &pair, 0, false);
    if (outputs.difference.gap.beyond) {
        *found = examine(search, &pair, &outputs.difference);
        bool may_be_drift = found->cause == CULPRIT_KERNEL && !found->has_origins &&
                            found->input_drift > 0 && found->replayed != THEY_DIFFER;
        if (found->cause == CULPRIT_UNSEEN && !found->has_origins
                ? exceeds_drift(search, &pair)
                : !may_be_drift || !is_magnified_drift(search, &pair, &outputs, found))
            return true;
    }
    if (!search->signs[SIGN_COARSE] && search->diff->rtol == 0 &&
        outputs.drift <= outputs.allowed) {
        search->finer_rtol = outputs.allowed / 10;
        outputs.signs[SIGN_COARSE] = outputs.drift - tally->drift > search->finer_rtol;
    }
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        if (outputs.signs[sign] && !search->signs[sign])
            search->signs[sign] = number;
    if (outputs.unequal) {
        if (tally->by_checksum++ == 0 && tally->drift == 0 && inputs_are_equal(search->diff, &pair))
            tally->first_unequal = number;
    } else if (!outputs.is_unknown && !outputs.signs[SIGN_DOUBTFUL] &&
               !outputs.signs[SIGN_UNTYPED]) {
        search->drift[number] = (float)outputs.drift;
    }
    return false;
}

/* The launch at which checksums first differ, which is all that was kept of it. */
static Divergence first_unequal(DiffSearch *search, bool shows_later)
{
    LaunchPair pair = diff_launch_pair(search->diff, search->tally.first_unequal);
    return (Divergence){{pair.launches[0], pair.launches[1]},
                        CULPRIT_KERNEL,
                        .output.buffer = compare_outputs(search->diff, &pair, 0, false).unequal,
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

static Divergence compare_launches(DiffSearch *search)
{
    Diff *diff = search->diff;
    Divergence found = {0};
    for (uint32_t number = 1; number <= diff->recordings[0]->launch_count && !diff->status;
         number++) {
        search->tally.reached = number;
        if (diff->partners[0][number] && !search_agreed(search, number) &&
            judge(search, number, &found))
            return narrow(search, trace_back(search, found));
        if (search_agreed(search, number))
            count_agreed(&search->tally, number, search->drift[number]);
    }
    return (Divergence){0};
}

/* The snapshots of a replay that went astray may locate a difference, but only downloads show that
 * there is one. */
Divergence divergence_find(DiffSearch *search)
{
    Diff *diff = search->diff;
    LaunchCounts *tally = &search->tally;
    *tally = (LaunchCounts){0};
    bool is_astray = not_reproduced(diff->recordings[0]) || not_reproduced(diff->recordings[1]);
    Divergence launch = compare_launches(search);
    if (launch.events[0] && !is_astray)
        return launch;
    Divergence found = downloads_compare(search);
    if (found.events[0])
        return launch.events[0] ? launch : narrow(search, trace_back(search, found));
    return tally->first_unequal && tally->drift == 0 && tally->lacking_count[0] && !is_astray &&
                   !diff->status
               ? judge_by_checksum(search)
               : found;
}
