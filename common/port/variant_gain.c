/* Which fixes a whole program can have, and what they gain. All are tried together. Only if that
 * fails are they added one by one, to find those that are to blame. */
#include "port/variant_edit.h"

#include "base/host.h"
#include "port/cuda_source.h"

/* After so long, no further replay is begun for the sake of one more fix. */
static const double PATIENCE_NS = 12e9;

typedef struct {
    const Replays *replays;
    size_t side;
    LaunchFix *fixes;
    size_t count;
    const Source **sources; /* by Code.index: that of machine code, where it is needed */
} FixList;

static bool is_kept(const FixList *list, const LaunchFix *fix)
{
    return fix->fix->side == list->side && !fix->dropped;
}

static const Code *code_of(const FixList *list, const LaunchFix *fix)
{
    return diff_launch(list->replays->diff, list->side, fix->launch)->launch.call->kernel->code;
}

/* As it was before the first fix of that launch. */
static const Source *original_source(const FixList *list, const LaunchFix *fix)
{
    const LaunchFix *first = list->fixes;
    while (first->fix->side != list->side || first->launch != fix->launch)
        first++;
    return first->fix->before.steps->source;
}

static bool edits_header(const Fix *fix)
{
    const Source *before = fix->before.steps->source, *after = fix->after.steps->source;
    bool any = false;
    for (size_t i = 1; i < before->file_count && i < after->file_count; i++)
        any |= !same_string(before->files[i].text, after->files[i].text);
    return any;
}

/* Other modules may include a header that a fix edits, so their source is then looked for too. */
static void find_sources(FixList *list, Arena *arena)
{
    const Recording *recording = list->replays->diff->recordings[list->side];
    bool *was_sought = arena_allocate(arena, recording->code_count, sizeof(bool)),
         needs_all = false;
    list->sources = arena_allocate(arena, recording->code_count, sizeof(Source *));
    for (const LaunchFix *fix = list->fixes; fix < list->fixes + list->count; fix++)
        if (is_kept(list, fix) && code_of(list, fix)->kind == CODE_CUBIN) {
            list->sources[code_of(list, fix)->index] = original_source(list, fix);
            needs_all |= edits_header(fix->fix);
        }
    uint64_t start_ns = host_now_ns();
    for (size_t i = 0; needs_all && i < recording->kernel_count; i++) {
        const Code *code = recording->kernels[i]->code;
        if (!code || list->sources[code->index] || was_sought[code->index] ||
            host_since_ns(start_ns) > PATIENCE_NS / 2)
            continue;
        CudaSource *found = arena_allocate(arena, 1, sizeof *found);
        was_sought[code->index] = true;
        if (cuda_source_find(recording, recording->kernels[i], &list->replays->sources, arena,
                             found, &(Error){""}) == STATUS_OK &&
            found->is_identical)
            list->sources[code->index] = &found->source;
    }
}

static Status apply(const FixList *list, Variant *variant, LaunchFix *fix, Error *error)
{
    TRY(variant_edit(variant, code_of(list, fix), original_source(list, fix),
                     fix->fix->before.steps->source, fix->fix->after.steps->source, error));
    return variant_relaunch(variant, fix, error);
}

static void drop(const FixList *list, LaunchFix *fix, const char *reason)
{
    fix->dropped = arena_printf(list->replays->arena, "%.*s", (int)strcspn(reason, "\n"), reason);
}

/* The last of the sides that is the list's gets the first `end` fixes. One that cannot be made is
 * dropped, and the rest are made afresh. */
static Status make_variant(const FixList *list, size_t end, const size_t sides[2],
                           Variants *variants, size_t *made, Error *error)
{
    Variant *variant = &variants->items[sides[1] == list->side];
    for (LaunchFix *fix = NULL; fix != list->fixes + end;) {
        variants_release(variants);
        TRY(variants_open(list->replays, sides, variants, error));
        for (size_t i = 0; i < variant->recording->code_count; i++)
            if (list->sources[i])
                variant_set_source(variant, variant->recording->codes[i], list->sources[i]);
        *made = 0;
        for (fix = list->fixes; fix < list->fixes + end; fix++) {
            if (is_kept(list, fix) && apply(list, variant, fix, error) != STATUS_OK) {
                drop(list, fix, error->message);
                break;
            }
            *made += is_kept(list, fix);
        }
    }
    return STATUS_OK;
}

static Status refuse_results(const ProgramResult *program, size_t side, Error *error)
{
    const ProgramDivergence *found = &program->divergence;
    if (program->outcome == RESULTS_UNKNOWN)
        return FAIL(error, STATUS_UNDECIDED,
                    "the whole program's results could not be shown to stay the same");
    if (found->launches[side] == 0 || !found->kernels[side])
        return FAIL(error, STATUS_CHECK, "the whole program's results change with it");
    return FAIL(error, STATUS_CHECK,
                "the whole program's results change with it, first at launch %.0f (%s)",
                found->launches[side], found->kernels[side]);
}

/* Where the variant against its own program gave no answer. If the two programs agreed, the other
 * decides, since it may know the types. Otherwise the fixes stay, unchecked, only if the program
 * gives no answer against itself either. */
static Status check_otherwise(const FixList *list, size_t end, const ProgramResult *unknown,
                              Variants *variants, ProgramGain *gain, Error *error)
{
    if (!outcome_agrees(list->replays->outcome)) {
        TRY(variants_open(list->replays, (size_t[]){list->side, list->side}, variants, error));
        TRY(variants_compare(variants, 1, error));
        return variants->result.program->outcome == RESULTS_UNKNOWN
                   ? STATUS_OK
                   : refuse_results(unknown, 1, error);
    }
    TRY(make_variant(list, end, (size_t[]){0, 1}, variants, &gain->fixes, error));
    TRY(variants_compare(variants, list->side, error));
    gain->results = RESULTS_ROUNDING;
    return outcome_agrees(variants->result.program->outcome)
               ? STATUS_OK
               : refuse_results(variants->result.program, list->side, error);
}

static Status check_and_time(const FixList *list, size_t end, Variants *variants,
                             VariantTrial *trial, Error *error)
{
    TRY(variants_compare(variants, 1, error));
    const ProgramResult *program = variants->result.program;
    trial->gain.results = program->outcome;
    if (program->outcome == RESULTS_DIFFER)
        return refuse_results(program, 1, error);
    TRY(variants_time(variants, trial, error));
    if (program->outcome != RESULTS_UNKNOWN)
        return STATUS_OK;
    Variants others = {0};
    Status status = check_otherwise(list, end, program, &others, &trial->gain, error);
    variants_release(&others);
    if (trial->gain.results == RESULTS_UNKNOWN && trial->gain.verdict == VERDICT_FASTER)
        trial->gain.verdict = VERDICT_INCONCLUSIVE; /* it may have skipped some of its work */
    return status;
}

/* `known` fixes have been tried together before. */
static Status try_first(const FixList *list, size_t end, size_t known, VariantTrial *trial,
                        Error *error)
{
    Variants variants = {0};
    *trial = (VariantTrial){.gain.results = RESULTS_UNKNOWN};
    Status status = make_variant(list, end, (size_t[]){list->side, list->side}, &variants,
                                 &trial->gain.fixes, error);
    if (status == STATUS_OK && trial->gain.fixes > known)
        status = check_and_time(list, end, &variants, trial, error);
    variants_release(&variants);
    return status;
}

/* Whether it is clearly slower than the trial of fewer fixes, or than the program itself. */
static bool is_slower(const VariantTrial *trial, const ProgramGain *fewer)
{
    Estimate ratio =
        fewer->is_timed ? estimate_ratio(trial->gain.ratio, fewer->ratio) : trial->gain.ratio;
    return trial->gain.is_timed && verdict_for(ratio, trial->margin) == VERDICT_SLOWER;
}

/* Keeps the newest fix of the trial, and makes that trial the best; or drops it. */
static void judge(const FixList *list, LaunchFix *fix, Status status, const Error *failure,
                  const VariantTrial *trial, VariantTrial *best)
{
    if (status != STATUS_OK)
        drop(list, fix, failure->message);
    else if (is_slower(trial, &best->gain))
        fix->dropped = arena_printf(
            list->replays->arena, "the whole program's kernels take %.2f times as long with it%s%s",
            trial->gain.ratio.median / (best->gain.is_timed ? best->gain.ratio.median : 1),
            trial->slowed ? ", since it slows " : "", trial->slowed ? trial->slowed : "");
    else
        *best = *trial;
}

static bool is_last_kept(const FixList *list, const LaunchFix *fix)
{
    bool is_last = true;
    while (++fix < list->fixes + list->count)
        is_last &= !is_kept(list, fix);
    return is_last;
}

static Status choose(const FixList *list, VariantTrial *best, Error *error)
{
    uint64_t start_ns = host_now_ns();
    VariantTrial all, some;
    Error all_failure;
    bool has_any = false;
    *best = (VariantTrial){.gain.results = RESULTS_UNKNOWN};
    for (size_t i = 0; i < list->count; i++)
        has_any |= is_kept(list, &list->fixes[i]);
    if (!has_any)
        return STATUS_OK;
    Status all_status = try_first(list, list->count, 0, &all, &all_failure);
    if (all_status == STATUS_INTERRUPTED)
        return FAIL(error, all_status, "interrupted");
    if (all_status == STATUS_OK && !all.slowed && !is_slower(&all, &best->gain)) {
        *best = all;
        return STATUS_OK;
    }
    for (LaunchFix *fix = list->fixes; fix < list->fixes + list->count; fix++) {
        if (!is_kept(list, fix))
            continue;
        if (best->gain.fixes + 1 == all.gain.fixes && is_last_kept(list, fix)) {
            judge(list, fix, all_status, &all_failure, &all, best);
        } else if (host_since_ns(start_ns) > PATIENCE_NS) {
            drop(list, fix, "the changes failed together, and there was no time to try this alone");
        } else {
            Status status =
                try_first(list, (size_t)(fix - list->fixes) + 1, best->gain.fixes, &some, error);
            if (status == STATUS_INTERRUPTED)
                return status;
            if (!fix->dropped)
                judge(list, fix, status, error, &some, best);
        }
    }
    return STATUS_OK;
}

/* A fix that gives something up, or that could not be checked, must show a gain in the program. */
static bool drop_unrewarded(const FixList *list, const VariantTrial *trial)
{
    const Diff *diff = list->replays->diff;
    const KernelList *kernels = &diff->kernels[list->side];
    bool is_checked = outcome_agrees(trial->gain.results), any = false;
    for (LaunchFix *fix = list->fixes; trial->gains_nothing && fix < list->fixes + list->count;
         fix++) {
        if (!is_kept(list, fix) || (is_checked && !fix->fix->trade) ||
            !trial->gains_nothing[kernel_of(kernels, diff_launch(diff, list->side, fix->launch)) -
                                  kernels->items])
            continue;
        fix->dropped =
            is_checked ? "it gives something up, and shows no gain over all the kernel's launches"
                       : "it could not be checked in the whole program, and shows no gain there";
        any = true;
    }
    return any;
}

Status variant_gain(const Replays *replays, size_t side, LaunchFix *fixes, size_t count,
                    ProgramGain *gain, Error *error)
{
    FixList list = {replays, side, fixes, .count = count};
    Arena scratch = {0};
    Strings remarks = {0};
    VariantTrial best;
    find_sources(&list, &scratch);
    Status status = choose(&list, &best, error);
    if (status == STATUS_OK && drop_unrewarded(&list, &best))
        status = choose(&list, &best, error);
    *gain = best.gain;
    arena_release(&scratch);
    TRY(status);
    if (gain->remark)
        strings_add(&remarks, replays->arena, gain->remark);
    for (const LaunchFix *fix = fixes; fix < fixes + count; fix++) {
        if (fix->fix->side != side || !fix->dropped)
            continue;
        const Event *launch = diff_launch(replays->diff, side, fix->launch);
        strings_printf(&remarks, replays->arena, "The change for %s in %s is left out: %s.",
                       fix->fix->cause.name, kernel_of(&replays->diff->kernels[side], launch)->name,
                       fix->dropped);
    }
    gain->remark = remarks.count ? strings_join(&remarks, " ", replays->arena) : NULL;
    return STATUS_OK;
}
