#include "diff/pairing.h"

#include "base/phrase.h"
#include "source/mangled.h"

#include <stdlib.h>

/* Scores, each above all that the next kind of evidence can add up to. */
static const double BY_USER = 4000, BY_NAME = 2000, BY_STEM = 1000, BY_DATA = 100;

/* A kernel is set against this many on either side of its own place in a list. */
enum { NEARBY = 32 };

Kernel *diff_kernel_named(const Diff *diff, size_t side, const char *name)
{
    const KernelList *kernels = &diff->kernels[side];
    for (size_t i = 0; i < kernels->count; i++)
        if (same_string(kernels->items[i].name, name))
            return &kernels->items[i];
    for (size_t i = 0; i < kernels->count; i++)
        if (same_string(kernels->items[i].long_name, name))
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

/* Kernels are paired in stages, each of which takes only those that are still free. */
typedef enum { STAGE_NAME, STAGE_STEM, STAGE_DATA, STAGE_ORDER, STAGE_COUNT } Stage;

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

/* With neither a name nor outputs in common, two kernels must agree on most of the rest. Order
 * alone pairs them only where both programs have `as_many` kernels left. */
static double kernel_score(const Diff *diff, const size_t at[2], KernelClues *const clues[2],
                           Stage stage, bool as_many)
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
    if (stage <= STAGE_STEM)
        return (stage == STAGE_NAME ? BY_NAME : BY_STEM) + score;
    if (stage == STAGE_DATA)
        return data.outputs >= ALIKE ? BY_DATA + score : 0;
    bool may_be = as_many || (similar_name && data.inputs > LIKENESS_OF_ZEROS);
    return may_be && rest >= 3 && data.outputs_fit == data.both_write ? score : 0;
}

/* A kernel that is still free, and what its counterpart must share with it. */
typedef struct {
    const char *key;
    size_t index;
} Candidate;

static int by_key(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Scores each kernel against those that are near its place in the other list. */
static void add_candidates(Diff *diff, Candidate *const lists[2], const size_t counts[2],
                           KernelClues *const clues[2], Stage stage, Matches *matches, Arena *arena)
{
    for (size_t i = 0; i < counts[0]; i++) {
        size_t centre = i * counts[1] / counts[0];
        for (size_t j = centre - least(centre, NEARBY); j < counts[1] && j <= centre + NEARBY;
             j++) {
            const size_t at[2] = {lists[0][i].index, lists[1][j].index};
            matches_add(matches, at[0], at[1],
                        kernel_score(diff, at, clues, stage, counts[0] == counts[1]), arena);
        }
    }
}

static Matches match_free_kernels(Diff *diff, KernelClues *const clues[2], Stage stage,
                                  Arena *arena)
{
    Candidate *lists[2];
    size_t left[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const KernelList *kernels = &diff->kernels[side];
        lists[side] = arena_allocate(arena, kernels->count, sizeof(Candidate));
        for (size_t i = 0; i < kernels->count; i++)
            if (!kernels->items[i].pair && !clues[side][i].is_alone)
                lists[side][left[side]++] =
                    (Candidate){stage == STAGE_NAME   ? kernels->items[i].long_name
                                : stage == STAGE_STEM ? kernels->items[i].stem
                                                      : "",
                                i};
        qsort(lists[side], left[side], sizeof(Candidate), by_key);
    }
    Matches matches = {0};
    while (left[0] && left[1]) {
        const char *key = lists[strcmp(lists[0]->key, lists[1]->key) > 0]->key;
        size_t counts[2] = {0};
        for (size_t side = 0; side < 2; side++)
            while (counts[side] < left[side] && same_string(lists[side][counts[side]].key, key))
                counts[side]++;
        add_candidates(diff, lists, counts, clues, stage, &matches, arena);
        for (size_t side = 0; side < 2; side++) {
            lists[side] += counts[side];
            left[side] -= counts[side];
        }
    }
    return matches;
}

static bool names_buffer(const char *option, const Kernel *kernel, const Operand *operand)
{
    const char *const names[] = {kernel->name, kernel->long_name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *rest = starts_with(option, names[i]) ? option + strlen(names[i]) : NULL;
        if (rest && (!*rest || (*rest == '.' && same_string(rest + 1, operand->name))))
            return true;
    }
    return same_string(option, operand->name);
}

/* The option, with a kernel's long name in place of its symbol. */
static const char *without_symbol(const char *option, Arena *arena)
{
    size_t length = strcspn(option, ".");
    return arena_printf(arena, "%s%s", demangle(arena_copy(arena, option, length), arena).name,
                        option + length);
}

/* A buffer is ignored together with its counterpart. */
static Status ignore(Diff *diff, const char *option, Error *error)
{
    const char *name = without_symbol(option, &diff->arena);
    bool found = false;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < diff->kernels[side].count; i++) {
            const Kernel *kernel = &diff->kernels[side].items[i];
            for (Operand *own = kernel->operands; own < kernel->operands + kernel->operand_count;
                 own++)
                if (own->kind >= OPERAND_POINTER &&
                    (names_buffer(name, kernel, own) ||
                     (own->pair && names_buffer(name, kernel->pair->kernels[!side],
                                                own->pair->operands[!side]))))
                    found = own->is_ignored = true;
        }
    return found ? STATUS_OK
                 : FAIL(error, STATUS_USAGE, "--ignore: '%s' is no KERNEL, BUFFER or KERNEL.BUFFER",
                        option);
}

/* An option that names nothing here may be meant for another process. */
static Status give_chance(Diff *diff, size_t option, Status status)
{
    if (status != STATUS_USAGE || !diff->chances || !diff->chances[option])
        return status;
    diff->chances[option]--;
    return STATUS_OK;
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

static Status add_pairs(Diff *diff, Matches *matches, KernelClues *const clues[2], Arena *arena,
                        Error *error)
{
    matches_choose(matches, arena);
    for (size_t i = 0; i < matches->count; i++)
        TRY(add_pair(diff, &matches->items[i], clues, error));
    return STATUS_OK;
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
        TRY(give_chance(diff, i,
                        read_pair_option(diff, diff->pairs.items[i], clues, &matches, error)));
    Status status = add_pairs(diff, &matches, clues, arena, error);
    for (Stage stage = 0; stage < STAGE_COUNT && status == STATUS_OK; stage++) {
        Arena scratch = {0};
        matches = match_free_kernels(diff, clues, stage, &scratch);
        status = add_pairs(diff, &matches, clues, &scratch, error);
        arena_release(&scratch);
    }
    return status;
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
        TRY(give_chance(diff, diff->pairs.count + i, ignore(diff, diff->ignored.items[i], error)));
    pair_launches(diff);
    return diff->status;
}
