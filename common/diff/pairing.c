#include "diff/pairing.h"

#include "base/phrase.h"

/* Scores, each above all that the next kind of evidence can add up to. */
static const double BY_USER = 4000, BY_NAME = 2000, BY_STEM = 1000, BY_DATA = 100;

enum { MOST_SKIPPED = 16 }; /* launches in a row that only one side makes, as to warm up */

Kernel *diff_kernel_named(const Diff *diff, size_t side, const char *name)
{
    const KernelList *kernels = &diff->kernels[side];
    for (size_t i = 0; i < kernels->count; i++)
        if (same_string(kernels->items[i].name, name))
            return &kernels->items[i];
    for (size_t i = 0; kernels->count && i < diff->recordings[side]->kernel_count; i++)
        if (same_string(diff->recordings[side]->kernels[i]->name, name))
            return kernels->of_recorded[i];
    return NULL;
}

Status diff_unknown_kernel(Diff *diff, size_t first, size_t last, const char *name, Error *error)
{
    Strings known = {0};
    for (size_t side = first; side <= last; side++)
        for (size_t i = 0; i < diff->kernels[side].count; i++)
            if (!strings_contain(&known, diff->kernels[side].items[i].name))
                strings_add(&known, &diff->arena, diff->kernels[side].items[i].name);
    unknown_name(error, "kernel", name, known.items, known.count);
    return STATUS_USAGE;
}

/* What the user and the data say of one kernel. */
typedef struct {
    BufferStates states;
    bool is_alone;
    Strings forced_buffers;
} KernelClues;

/* FIRST=SECOND, where either may be missing; or KERNEL.BUFFER=BUFFER. */
static Status read_pair_option(Diff *diff, const char *option, KernelClues *const clues[2],
                               Matches *matches, Error *error)
{
    Arena *arena = &diff->arena;
    const char *equals = strchr(option, '=');
    if (!equals || !option[1])
        return FAIL(error, STATUS_USAGE,
                    "--pair takes KERNEL=KERNEL or KERNEL.BUFFER=BUFFER, not '%s'", option);
    const char *dot = memrchr(option, '.', (size_t)(equals - option));
    const char *names[2] = {phrase_trim(option, dot ? dot : equals, arena),
                            phrase_trim(equals + 1, NULL, arena)};
    size_t chosen[2] = {0};
    for (size_t side = 0; side < (dot ? 1U : 2U); side++) {
        const Kernel *kernel = diff_kernel_named(diff, side, names[side]);
        if (!kernel && (dot || *names[side] || !*names[!side]))
            return error_within(diff_unknown_kernel(diff, side, side, names[side], error), error,
                                "--pair: in %s recording: ", side ? "the second" : "the first");
        chosen[side] = kernel ? (size_t)(kernel - diff->kernels[side].items) : 0;
    }
    if (dot) {
        strings_add(&clues[0][chosen[0]].forced_buffers, arena,
                    phrase_trim(dot + 1, equals, arena));
        strings_add(&clues[0][chosen[0]].forced_buffers, arena, names[1]);
    } else if (*names[0] && *names[1]) {
        matches_add(matches, chosen[0], chosen[1], BY_USER, arena);
    } else {
        size_t side = !*names[0];
        clues[side][chosen[side]].is_alone = true;
    }
    return STATUS_OK;
}

typedef struct {
    double outputs, inputs; /* the likeness of the best pair of each */
    double fitting;         /* the share of the first's buffers whose size the second has too */
    bool both_write, outputs_fit;
} Resemblance;

static Resemblance resemblance(const BufferStates *first, const BufferStates *second)
{
    Resemblance found = {0};
    for (const BufferState *a = first->items; a < first->items + first->count; a++) {
        bool fits = false;
        for (const BufferState *b = second->items; b < second->items + second->count; b++) {
            fits |= buffers_fit(a, b);
            found.inputs = fmax(found.inputs, buffers_likeness(a, b, BEFORE));
            if (!a->is_written || !b->is_written)
                continue;
            found.outputs = fmax(found.outputs, buffers_likeness(a, b, AFTER));
            found.both_write = true;
            found.outputs_fit |= buffers_fit(a, b);
        }
        found.fitting += fits / (double)first->count;
    }
    return found;
}

/* With neither a name nor outputs in common, two kernels must agree on most of the rest. */
static double kernel_score(const Diff *diff, const size_t at[2], KernelClues *const clues[2])
{
    const Kernel *a = &diff->kernels[0].items[at[0]], *b = &diff->kernels[1].items[at[1]];
    const Launch *x = &diff_launch(diff, 0, a->launches[0])->launch.call->launch;
    const Launch *y = &diff_launch(diff, 1, b->launches[0])->launch.call->launch;
    Resemblance data = resemblance(&clues[0][at[0]].states, &clues[1][at[1]].states);
    bool as_often = a->launch_count == b->launch_count;
    bool similar_name =
        *a->stem && *b->stem && (strstr(a->stem, b->stem) || strstr(b->stem, a->stem));
    double rest = 2 * as_often + 2 * data.inputs + data.fitting + similar_name +
                  shape_equal(launch_items(x), launch_items(y));
    double score = rest + 20 * data.outputs + 2 / (1 + fabs((double)at[0] - (double)at[1]));
    if (same_string(a->name, b->name))
        return BY_NAME + score;
    if (same_string(a->stem, b->stem))
        return BY_STEM + score;
    if (data.outputs >= ALIKE)
        return BY_DATA + score;
    return rest >= 3 && data.outputs_fit == data.both_write ? score : 0;
}

static Agreement agreement_at(Diff *diff, const KernelPair *kernels, const size_t at[2])
{
    return launches_agree(
        diff,
        &(LaunchPair){kernels,
                      .launches = {diff_launch(diff, 0, kernels->kernels[0]->launches[at[0]]),
                                   diff_launch(diff, 1, kernels->kernels[1]->launches[at[1]])}});
}

/* The Nth launch with the Nth. A side that has launches to spare skips some, where only that makes
 * the results agree. */
static void line_up(Diff *diff, const KernelPair *pair)
{
    Kernel *const *kernels = pair->kernels;
    size_t longer = kernels[1]->launch_count > kernels[0]->launch_count;
    size_t spare = kernels[longer]->launch_count - kernels[!longer]->launch_count;
    bool in_step = true;
    for (size_t at[2] = {0}; at[!longer] < kernels[!longer]->launch_count; at[0]++, at[1]++) {
        bool differs = spare && in_step && agreement_at(diff, pair, at) == THEY_DIFFER;
        for (size_t skip = 1; differs && skip <= spare && skip <= MOST_SKIPPED; skip++) {
            size_t ahead[2] = {at[0], at[1]};
            ahead[longer] += skip;
            if (agreement_at(diff, pair, ahead) == THEY_AGREE) {
                at[longer] += skip;
                spare -= skip;
                differs = false;
            }
        }
        in_step &= !differs;
        diff->paired_launches++;
        for (size_t side = 0; side < 2; side++) {
            kernels[side]->last_paired = kernels[side]->launches[at[side]];
            diff->partners[side][kernels[side]->last_paired] = kernels[!side]->launches[at[!side]];
        }
    }
}

static bool names_buffer(const char *option, const Kernel *kernel, const Operand *operand)
{
    const char *rest = starts_with(option, kernel->name) ? option + strlen(kernel->name) : option;
    return same_string(option, kernel->name) || same_string(option, operand->name) ||
           (rest > option && *rest == '.' && same_string(rest + 1, operand->name));
}

/* A buffer is ignored together with its counterpart. */
static Status ignore(Diff *diff, const char *option, Error *error)
{
    bool found = false;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < diff->kernels[side].count; i++) {
            const Kernel *kernel = &diff->kernels[side].items[i];
            for (Operand *own = kernel->operands; own < kernel->operands + kernel->operand_count;
                 own++)
                if (own->kind >= OPERAND_POINTER &&
                    (names_buffer(option, kernel, own) ||
                     (own->pair && names_buffer(option, kernel->pair->kernels[!side],
                                                own->pair->operands[!side]))))
                    found = own->is_ignored = true;
        }
    return found ? STATUS_OK
                 : FAIL(error, STATUS_USAGE, "--ignore: '%s' is no KERNEL, BUFFER or KERNEL.BUFFER",
                        option);
}

static Status add_pair(Diff *diff, const Match *match, KernelClues *const clues[2], Error *error)
{
    KernelPair *pair = arena_allocate(&diff->arena, 1, sizeof *pair);
    BufferStates states[2];
    pair->paired_by = match->score >= BY_USER   ? PAIRED_BY_USER
                      : match->score >= BY_STEM ? PAIRED_BY_NAME
                      : match->score >= BY_DATA ? PAIRED_BY_DATA
                                                : PAIRED_BY_ORDER;
    for (size_t side = 0; side < 2; side++) {
        pair->kernels[side] = &diff->kernels[side].items[match->items[side]];
        pair->kernels[side]->pair = pair;
        states[side] = clues[side][match->items[side]].states;
    }
    return pair_buffers(diff, pair, states, &clues[0][match->items[0]].forced_buffers, error);
}

static Status pair_kernels(Diff *diff, Error *error)
{
    Arena *arena = &diff->arena;
    KernelClues *clues[2];
    Matches matches = {0};
    for (size_t side = 0; side < 2; side++) {
        const KernelList *kernels = &diff->kernels[side];
        clues[side] = arena_allocate(arena, kernels->count, sizeof(KernelClues));
        for (size_t i = 0; i < kernels->count; i++)
            clues[side][i].states = kernel_buffers(diff, side, &kernels->items[i], arena);
    }
    for (size_t i = 0; i < diff->pairs.count; i++)
        TRY(read_pair_option(diff, diff->pairs.items[i], clues, &matches, error));
    for (size_t i = 0; i < diff->kernels[0].count; i++)
        for (size_t j = 0; j < diff->kernels[1].count; j++)
            if (!clues[0][i].is_alone && !clues[1][j].is_alone)
                matches_add(&matches, i, j, kernel_score(diff, (size_t[]){i, j}, clues), arena);
    matches_choose(&matches, arena);
    for (size_t i = 0; i < matches.count; i++)
        TRY(add_pair(diff, &matches.items[i], clues, error));
    return STATUS_OK;
}

Status diff_pair(Diff *diff, Error *error)
{
    static const char *const NAMES[] = {"first", "second"}, *const TITLES[] = {"the first",
                                                                               "the second"};
    const Recording *const *recordings = diff->recordings;
    bool by_api = !recordings[1] || recordings[0]->api != recordings[1]->api;
    for (size_t side = 0; side < 2 && recordings[side]; side++) {
        diff->names[side] = by_api ? API_NAMES[recordings[side]->api] : NAMES[side];
        diff->titles[side] = by_api ? API_TITLES[recordings[side]->api] : TITLES[side];
        diff->kernels[side] = kernels_find(recordings[side], recordings[!side], &diff->arena);
        diff->partners[side] =
            arena_allocate(&diff->arena, recordings[side]->launch_count + 1, sizeof(uint32_t));
    }
    if (!recordings[1])
        return STATUS_OK;
    TRY(pair_kernels(diff, error));
    for (size_t i = 0; i < diff->ignored.count; i++)
        TRY(ignore(diff, diff->ignored.items[i], error));
    for (size_t i = 0; i < diff->kernels[0].count; i++)
        if (diff->kernels[0].items[i].pair)
            line_up(diff, diff->kernels[0].items[i].pair);
    return diff->status;
}
