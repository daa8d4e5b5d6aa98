#include "diff/outcome.h"

#include "diff/evidence.h"

#include <math.h>
#include <signal.h>

/* Past this drift, a wrong kernel could hide in it. */
static const double FAR_APART = 0.01;

static const char *launch_name(const Diff *diff, uint32_t number, Arena *arena)
{
    return arena_printf(arena, "launch %u (%s)", number,
                        kernels_name(diff_launch_pair(diff, number).kernels, arena));
}

static Label count_of(size_t count, const char *one, const char *several)
{
    return label_printf("%zu %s", count, count == 1 ? one : several);
}

static const char *cause_phrase(const Divergence *found)
{
    static const char *const PHRASES[CULPRIT_COUNT] = {
        [CULPRIT_ARGUMENT] = "the kernel is given different arguments",
        [CULPRIT_TRANSFER] = "the inputs already differ, through a transfer",
        [CULPRIT_HOST] = "the inputs already differ, as the host wrote them",
        [CULPRIT_UNINITIALISED] = "the inputs already differ, in memory that nothing had written",
        [CULPRIT_UNPAIRED] = "the inputs already differ, through a launch that has no counterpart",
        [CULPRIT_UNSEEN] = "the inputs already differ, through launches whose data was not kept"};
    if (found->cause != CULPRIT_KERNEL)
        return PHRASES[found->cause];
    return found->input_drift > 0 && found->replayed != THEY_DIFFER
               ? "nearly the same inputs, different outputs"
               : "same inputs, different outputs";
}

static const char *divergence_answer(const Diff *diff, const Divergence *found, Arena *arena)
{
    uint32_t number = divergence_launch(diff, found, 0);
    if (found->cause == CULPRIT_UNSEEN)
        return arena_printf(
            arena, "Results first differ somewhere in launches %u to %u, whose data was not kept.",
            found->after + 1, number);
    if (found->events[0]->kind == EVENT_LAUNCH)
        return arena_printf(arena, "Results first differ at %s: %s.",
                            launch_name(diff, number, arena), cause_phrase(found));
    return arena_printf(arena, "Results differ in what is downloaded after launch %u: %s.", number,
                        found->cause == CULPRIT_UNPAIRED
                            ? "a launch that has no counterpart wrote it"
                        : found->cause == CULPRIT_DOWNLOAD
                            ? "the kernels agree, and the programs read different memory"
                            : "a transfer or the host wrote it, and no kernel");
}

static void describe_divergence(const Search *search, const Divergence *found,
                                ProgramResult *program, Arena *arena)
{
    const Diff *diff = search->diff;
    const Difference *shown =
        found->has_origins && found->cause != CULPRIT_UNPAIRED ? &found->input : &found->output;
    ProgramDivergence *own = &program->divergence;
    *own = (ProgramDivergence){
        .buffer = shown->buffer ? arena_string(arena, buffer_name(shown->buffer)) : NULL,
        .element = shown->arrays.count ? (double)difference_element(shown) : -1,
        .cause = found->cause,
        .after = found->after};
    for (size_t side = 0; side < 2; side++) {
        uint32_t number = divergence_launch(diff, found, side);
        own->launches[side] = number;
        if (number)
            own->kernels[side] = arena_string(
                arena, kernel_of(&diff->kernels[side], diff_launch(diff, side, number))->name);
    }
    program->outcome = RESULTS_DIFFER;
    program->answer = divergence_answer(diff, found, arena);
    evidence_add(diff, found, &program->evidence, arena);
    if (own->launches[0] != own->launches[1])
        strings_printf(&program->evidence, arena, "In %s, this is launch %.0f.", diff->titles[1],
                       own->launches[1]);
}

static size_t count_paired(const Diff *diff)
{
    size_t count = 0;
    for (size_t i = 1; i <= diff->recordings[0]->launch_count; i++)
        count += diff->partners[0][i] != 0;
    return count;
}

/* As in "all 23 launches and 1 final download". */
static const char *coverage(const Search *search, Arena *arena)
{
    const Diff *diff = search->diff;
    const Tally *tally = &search->tally;
    size_t first = diff->recordings[0]->launch_count, second = diff->recordings[1]->launch_count;
    size_t most = first > second ? first : second;
    Label launches =
        tally->agreed < most
            ? label_printf("the %zu of %zu launches that could be compared", tally->agreed, most)
        : most <= 2 ? label_printf("%s", most == 1 ? "the one launch" : "both launches")
                    : label_printf("all %zu launches", most);
    Label downloads = label_printf("the final download%s", tally->downloads == 1 ? "" : "s");
    if (!tally->agreed || !tally->downloads)
        return arena_string(arena, tally->agreed ? launches.text : downloads.text);
    return arena_printf(arena, "%s, and in %s", launches.text, downloads.text);
}

static void describe_drift(const Search *search, ProgramResult *program, Arena *arena)
{
    const Tally *tally = &search->tally;
    const Diff *diff = search->diff;
    double drift = fmax(tally->drift, tally->download_drift);
    program->outcome = RESULTS_ROUNDING;
    program->answer = arena_printf(
        arena,
        drift < FAR_APART ? "Results agree but for rounding, in %s."
                          : "Results drift far apart, but only rounding was found, in %s.",
        coverage(search, arena));
    if (tally->first_drift)
        strings_printf(
            &program->evidence, arena,
            "Values first differ at %s, and %s a relative gap of %.2g.%s",
            launch_name(diff, tally->first_drift, arena),
            tally->most_drift == tally->first_drift
                ? "never more than there, with"
                : label_printf("most at launch %u, with", tally->most_drift).text,
            tally->drift,
            tally->most_drift == tally->first_drift || tally->magnified || tally->cancelled
                ? ""
                : label_printf(" No compared launch adds more than %.2g.", tally->growth).text);
    if (tally->download_drift > 0)
        strings_printf(&program->evidence, arena,
                       "What is downloaded has a relative gap of up to %.2g.",
                       tally->download_drift);
    if (tally->coarse)
        strings_printf(&program->evidence, arena,
                       "At %s the gap grows by more than %g. A long sum rounds that much, but a "
                       "slightly wrong constant looks the same; --rtol %g is stricter.",
                       launch_name(diff, tally->coarse, arena), tally->finer_rtol,
                       tally->finer_rtol / 10);
    if (tally->cancelled)
        strings_printf(&program->evidence, arena,
                       "At %s, values cancel until only their last digits are left.",
                       launch_name(diff, tally->cancelled, arena));
    if (tally->magnified)
        strings_printf(
            &program->evidence, arena,
            "Rounding is magnified at %s. Replayed on the same inputs, its kernels agree.",
            launch_name(diff, tally->magnified, arena));
    if (drift >= FAR_APART)
        strings_add(
            &program->evidence, arena,
            "Once values are that far apart, a fault in a later launch can hide in the gap.");
}

/* A shell reports a signal as an exit code above 128. Some programs always exit with another. */
static bool ended_early(const Recording *own, const Recording *other)
{
    enum { SIGNALLED = 128 };
    return own->ended != ENDED_BY_EXIT ||
           (own->exit_code > SIGNALLED && own->exit_code < SIGNALLED + NSIG) ||
           (own->exit_code && !other->exit_code && own->launch_count < other->launch_count);
}

/* Why nothing can be said; or NULL. */
static const char *obstacle(const Search *search, size_t paired, Arena *arena)
{
    const Diff *diff = search->diff;
    const Tally *tally = &search->tally;
    for (size_t side = 0; side < 2; side++)
        if (diff->recordings[side]->data_cap == 0)
            return arena_printf(arena,
                                "Results were not compared, since %s was recorded without data.",
                                diff->titles[side]);
    for (size_t side = 0; side < 2; side++)
        if (ended_early(diff->recordings[side], diff->recordings[!side]))
            return arena_printf(arena,
                                "Cannot tell whether results agree: %s did not run to its end.%s",
                                diff->titles[side],
                                tally->agreed ? arena_printf(arena, " Until then they do, in %s.",
                                                             coverage(search, arena))
                                              : "");
    if (tally->unsettled)
        return arena_printf(
            arena, "Cannot tell whether results agree: from %s on, the values were not kept.",
            launch_name(diff, tally->unsettled, arena));
    if (tally->doubtful && !tally->downloads)
        return "Cannot tell whether results agree: buffers differ that may not be counterparts.";
    if (!tally->agreed && !tally->downloads)
        return paired ? "Cannot tell whether results agree: no values could be compared."
                      : "Cannot tell whether results agree: no kernels could be paired. Pair them "
                        "with --pair.";
    return NULL;
}

static void add_uncompared(const Search *search, size_t paired, Strings *sentences, Arena *arena)
{
    const Diff *diff = search->diff;
    const Tally *tally = &search->tally;
    for (size_t side = 0; side < 2; side++) {
        size_t alone = diff->recordings[side]->launch_count - paired;
        if (alone)
            strings_printf(sentences, arena, "In %s, %s no counterpart.", diff->titles[side],
                           count_of(alone, "launch has", "launches have").text);
    }
    if (tally->doubtful)
        strings_printf(sentences, arena,
                       "Buffers differ at %s, but they may not be counterparts, as when kernels "
                       "are fused, and the "
                       "difference reaches nothing else that was compared. --pair "
                       "KERNEL.BUFFER=BUFFER makes it count.",
                       launch_name(diff, tally->doubtful, arena));
    if (tally->by_checksum)
        strings_printf(
            sentences, arena,
            "Of %s only checksums were kept. They differ, as even rounding makes them do.",
            count_of(tally->by_checksum, "launch", "launches").text);
}

void outcome_describe(const Search *search, const Divergence *found, ProgramResult *program,
                      Arena *arena)
{
    const Tally *tally = &search->tally;
    program->compared = (double)tally->agreed;
    if (found->events[0]) {
        describe_divergence(search, found, program, arena);
        return;
    }
    size_t paired = count_paired(search->diff);
    program->answer = obstacle(search, paired, arena);
    if (program->answer) {
        program->outcome = RESULTS_UNKNOWN;
    } else if (tally->drift > 0 || tally->download_drift > 0) {
        describe_drift(search, program, arena);
    } else {
        program->outcome = RESULTS_AGREE;
        program->answer = arena_printf(arena, "Results are equal, in %s.", coverage(search, arena));
    }
    add_uncompared(search, paired, &program->evidence, arena);
}
