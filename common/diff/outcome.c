#include "diff/summary.h"

#include "base/numbers.h"

#include <ctype.h>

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
        [CULPRIT_ORDER] = "the two programs launch their kernels in a different order"};
    if (found->cause != CULPRIT_KERNEL)
        return PHRASES[found->cause];
    if (unrecorded_input(found))
        return "different outputs, from inputs that were only partly recorded";
    return found->input_drift > 0 ? "nearly the same inputs, different outputs"
                                  : "same inputs, different outputs";
}

static const char *divergence_answer(const Diff *diff, const Divergence *found, Arena *arena)
{
    uint32_t number = divergence_launch(diff, found, 0);
    if (found->shortfall)
        return arena_printf(
            arena, "Results differ in what is downloaded after launch %u: %s receives less.",
            number, diff->titles[1]);
    if (found->cause == CULPRIT_UNSEEN)
        return arena_printf(
            arena, "Results first differ somewhere in launches %u to %u, whose data was not kept.",
            found->after + 1, number);
    if (found->events[0]->kind == EVENT_LAUNCH)
        return arena_printf(arena, "Results first differ at %s: %s.",
                            launch_name(diff, number, arena), cause_phrase(found));
    if (not_reproduced(diff->recordings[0]) || not_reproduced(diff->recordings[1]))
        return arena_printf(arena, "Results differ in what is downloaded after launch %u.", number);
    return arena_printf(arena, "Results differ in what is downloaded after launch %u: %s.", number,
                        found->cause == CULPRIT_UNPAIRED
                            ? "a launch that has no counterpart wrote it"
                        : found->cause == CULPRIT_DOWNLOAD
                            ? "the kernels agree, and the programs read different memory"
                            : "a transfer or the host wrote it, and no kernel");
}

static void describe_divergence(const DiffSearch *search, const Divergence *found,
                                ProgramResult *program, Arena *arena)
{
    const Diff *diff = search->diff;
    const Difference *shown =
        found->has_origins && found->cause != CULPRIT_UNPAIRED ? &found->input : &found->output;
    ProgramDivergence *own = &program->divergence;
    *own = (ProgramDivergence){
        .buffer = shown->buffer ? arena_string(arena, buffer_name(shown->buffer)) : NULL,
        .element =
            shown->arrays.count ? (double)(size_t)(difference_index(shown) / shown->lanes) : -1,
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

static Label launches_compared(const DiffSearch *search)
{
    const Recording *const *recordings = search->diff->recordings;
    size_t most =
        recordings[recordings[1]->launch_count > recordings[0]->launch_count]->launch_count;
    size_t agreed = search->tally.agreed;
    if (agreed < most)
        return label_printf("the %zu of %zu launches that could be compared", agreed, most);
    return most <= 2 ? label_printf("%s", most == 1 ? "the one launch" : "both launches")
                     : label_printf("all %zu launches", most);
}

/* As in "all 23 launches, and in the download (4 KiB)". */
static const char *coverage(const DiffSearch *search, Arena *arena)
{
    static const char *const FEW[] = {"what the kernels leave on the device", "the download",
                                      "both downloads"};
    size_t count = search->tally.downloads;
    Label launches = launches_compared(search);
    Label downloads = count < COUNT_OF(FEW) ? label_printf("%s", FEW[count])
                                            : label_printf("all %zu downloads", count);
    if (count)
        downloads = label_printf("%s (%s)", downloads.text, format_bytes(search->tally.bytes).text);
    if (!search->tally.agreed || !count)
        return arena_string(arena, search->tally.agreed ? launches.text : downloads.text);
    return arena_printf(arena, "%s, and in %s", launches.text, downloads.text);
}

static void add_drift(const DiffSearch *search, Strings *sentences, Arena *arena)
{
    const LaunchCounts *tally = &search->tally;
    if (tally->first_drift)
        strings_printf(sentences, arena, "%s first differ at %s, and %s a relative gap of %.2g.",
                       search->is_in_step ? "On equal inputs, values" : "Values",
                       launch_name(search->diff, tally->first_drift, arena),
                       tally->most_drift == tally->first_drift
                           ? "never more than there, with"
                           : label_printf("most at launch %u, with", tally->most_drift).text,
                       tally->drift);
    if (search->download_drift > 0)
        strings_printf(sentences, arena, "What is downloaded has a relative gap of up to %.2g.",
                       search->download_drift);
    if (search->received_drift > 0 && isfinite(search->received_drift))
        strings_printf(sentences, arena,
                       "In the programs' own runs, those gaps add up to %.2g of the values that "
                       "are downloaded.",
                       search->received_drift);
    else if (search->received_drift > 0)
        strings_add(sentences, arena,
                    "In the programs' own runs, those gaps change downloaded values that are not "
                    "finite reals, such as counts or indices.");
}

/* One with a code is a reason for "cannot tell". */
static const struct {
    const char *what, *meaning, *code;
} SIGNS[SIGN_COUNT] = {
    [SIGN_DOUBTFUL] = {.what = "Buffers differ",
                       "They may not be counterparts, as when kernels are fused, and the "
                       "difference reaches nothing else that was compared. --pair "
                       "KERNEL.BUFFER=BUFFER makes it count."},
    [SIGN_UNTYPED] = {.what = "Bytes differ",
                      "Their type is unknown, so that may be rounding or a fault."},
    [SIGN_NOISE] = {.what = "Outputs vary between runs",
                    "Sums and lists that are made with atomics do. The programs differ no more "
                    "than that."},
    [SIGN_VARIES] = {.what = "Outputs vary by more than rounding between runs",
                     "Only the downloads can show whether the programs agree there."},
    [SIGN_UNEQUAL_INPUTS] = {.what = "Inputs differ by more than rounding",
                             "Its outputs agree, but such small gaps may add up."},
    [SIGN_MAY_BE_ROUNDING] = {.what = "Outputs differ",
                              "A kernel that cancels or branches can magnify rounding so, and no "
                              "replay could show whether this one does.",
                              .code = "may-be-rounding"},
    [SIGN_INPUTS_ALONE] = {.what = "Values differ",
                           "No download differs, so the programs may hold the same data in two "
                           "layouts. --pair KERNEL= leaves that kernel unpaired.",
                           .code = "launch-differs-alone"}};

static const char *sign_sentence(const DiffSearch *search, Sign sign, Arena *arena)
{
    return arena_printf(arena, "%s at %s. %s", SIGNS[sign].what,
                        launch_name(search->diff, search->signs[sign], arena), SIGNS[sign].meaning);
}

/* In step, a gap cannot add up unseen, except through launches that have no counterpart. Otherwise,
 * launches that drifted far apart do not matter if every download agrees closely all the same. */
static bool is_far_apart(const DiffSearch *search)
{
    const Diff *diff = search->diff;
    double far = fmax(FAR_APART, diff->rtol);
    if (search->is_in_step)
        return search->received_drift >= far && search->inputs_were_equalised &&
               diff->recordings[0]->launch_count + diff->recordings[1]->launch_count >
                   2 * diff->paired_launches;
    return search->download_drift >= far ||
           (search->tally.drift >= far &&
            (search->downloads_drifted || search->tally.downloads == 0));
}

/* Returns a pointer argument that leads outside every recorded allocation; or NULL. */
static const Operand *stray_pointer(const Kernel *kernel, const Event *launch)
{
    static const char NULL_POINTER[sizeof(uint64_t)];
    size_t count = least(kernel->argument_count, launch->launch.call->argument_count);
    for (const Operand *own = kernel->operands; own < kernel->operands + count; own++) {
        const RecordedArgument *argument = &launch->launch.call->arguments[own->index];
        if (own->kind == OPERAND_POINTER && argument->kind == PASSED_VALUE && !own->is_ignored &&
            !operand_parameter(own, launch).is_const && argument->size == sizeof NULL_POINTER &&
            memcmp(argument->bytes, NULL_POINTER, sizeof NULL_POINTER) != 0)
            return own;
    }
    return NULL;
}

static bool lacks_data(const DiffSearch *search, size_t side, const Kernel *kernel,
                       const Event *launch)
{
    uint32_t first =
        side ? search->diff->partners[1][launch->launch.number] : launch->launch.number;
    if (launch->launch.snapshot_count || (first && search_agreed(search, first)))
        return false;
    return kernel->operand_count > kernel->argument_count || launch_bytes(launch) ||
           launch->launch.call->unreplayable >> FEATURE_POINTERS_IN_STRUCTS & 1;
}

/* Whether it changes memory after the last launch of its kernel that the other program makes too.
 */
static bool is_extra_turn(const Kernel *kernel, const Event *launch)
{
    bool changes = false;
    for (size_t i = 0; i < launch->launch.snapshot_count; i++)
        changes |=
            !same_content(launch->launch.snapshots[i].before, launch->launch.snapshots[i].after);
    return changes && kernel->pair && !kernel->pair->shares_work &&
           launch->launch.number > kernel->last_paired;
}

static bool has_drift(const DiffSearch *search)
{
    return search->tally.drift > 0 || search->download_drift > 0 || search->inputs_were_equalised ||
           search->received_drift > 0;
}

static void add_launch_reasons(const DiffSearch *search, size_t side, Notes *reasons, Arena *arena)
{
    const Diff *diff = search->diff;
    const Recording *recording = diff->recordings[side];
    uint32_t first = 0, count = 0;
    for (uint32_t number = 1; number <= recording->launch_count; number++) {
        const Event *launch = diff_launch(diff, side, number);
        const Kernel *kernel = kernel_of(&diff->kernels[side], launch);
        const Operand *stray = stray_pointer(kernel, launch);
        if (stray && !notes_find(reasons, "pointer-not-followed"))
            notes_add(reasons, arena, NOTE_WARNING, "pointer-not-followed",
                      "In %s, %s of launch %u (%s) points to memory that was not recorded.",
                      diff->titles[side], stray->name, number, kernel->name);
        if (has_drift(search) && diff->rtol == 0 && is_extra_turn(kernel, launch) &&
            !notes_find(reasons, "extra-launches"))
            notes_add(reasons, arena, NOTE_WARNING, "extra-launches",
                      "They differ slightly, and %s launches %s more often, from launch %u on. "
                      "The gap may come from that, and not from rounding.",
                      diff->titles[side], kernel->name, number);
        if (lacks_data(search, side, kernel, launch) && count++ == 0)
            first = number;
    }
    if (count && !notes_find(reasons, "launches-not-kept"))
        notes_add(reasons, arena, NOTE_WARNING, "launches-not-kept",
                  "In %s, neither data nor a hash was kept of %s, starting at launch %u.%s",
                  diff->titles[side], count_of(count, "launch", "launches").text, first,
                  recording->cap_reached ? " A larger --data keeps more." : "");
}

/* Every reason why finding no divergence does not show that the results agree. */
static Notes find_reasons(const DiffSearch *search, Arena *arena)
{
    const Diff *diff = search->diff;
    const LaunchCounts *tally = &search->tally;
    Notes reasons = {0};
    for (size_t side = 0; side < 2; side++)
        if (diff->recordings[side]->data_cap == 0) {
            notes_add(&reasons, arena, NOTE_WARNING, "no-data",
                      "They were not compared, since %s was recorded without data.",
                      diff->titles[side]);
            return reasons;
        }
    for (size_t side = 0; side < 2; side++) {
        const Notes *notes = &diff->recordings[side]->notes;
        for (const Note *note = notes->items; note < notes->items + notes->count; note++) {
            bool in_both = notes_have_text(&diff->recordings[!side]->notes, note->text);
            if (note->severity == NOTE_WARNING && !same_string(note->code, NOTE_NOTHING_SEEN))
                notes_add(&reasons, arena, NOTE_WARNING, note->code, "In %s, %c%s",
                          in_both ? "both runs" : diff->titles[side],
                          tolower((unsigned char)*note->text), note->text + 1);
        }
    }
    for (size_t side = 0; side < 2; side++)
        add_launch_reasons(search, side, &reasons, arena);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        if (search->signs[sign] && SIGNS[sign].code)
            notes_add(&reasons, arena, NOTE_WARNING, SIGNS[sign].code, "%s",
                      sign_sentence(search, sign, arena));
    notes_append(&reasons, arena, &tally->uncompared);
    if (tally->by_checksum && !notes_find(&reasons, "launches-not-kept"))
        notes_add(&reasons, arena, NOTE_WARNING, "launches-not-kept",
                  "Only checksums were kept of %s. They differ, which rounding alone can cause.",
                  count_of(tally->by_checksum, "launch", "launches").text);
    if (search->is_unconfirmed)
        notes_add(&reasons, arena, NOTE_WARNING, "drift-far-apart",
                  "The launches agree, but the programs received different values, and rounding "
                  "was not shown to be the only cause.");
    else if (is_far_apart(search))
        notes_add(&reasons, arena, NOTE_WARNING, "drift-far-apart",
                  "They drift far apart, to a relative gap of %.2g. Only rounding was found, but a "
                  "fault can hide in such a gap.",
                  fmax(fmax(tally->drift, search->download_drift), search->received_drift));
    if (search->subnormals_differ && diff->rtol == 0)
        notes_add(
            &reasons, arena, NOTE_WARNING, "subnormals-differ",
            "A download differs only in subnormal values. That is rounding in tiny numbers, but "
            "a fault if they are integers that are stored in a buffer of reals.");
    if (!reasons.count && !tally->agreed && !tally->compared)
        notes_add(&reasons, arena, NOTE_WARNING, "nothing-compared", "%s",
                  diff->paired_launches ? "No values could be compared."
                                        : "No kernels could be paired. Pair them with --pair.");
    return reasons;
}

static void add_uncompared(const DiffSearch *search, Strings *sentences, Arena *arena)
{
    const Diff *diff = search->diff;
    const LaunchCounts *tally = &search->tally;
    for (size_t side = 0; side < 2; side++) {
        size_t alone = diff->recordings[side]->launch_count - diff->paired_launches;
        if (alone)
            strings_printf(sentences, arena, "In %s, %s no counterpart.", diff->titles[side],
                           count_of(alone, "launch has", "launches have").text);
    }
    if (diff->ignored.count)
        strings_printf(sentences, arena, "As --ignore asks, this was not compared: %s.",
                       strings_join(&diff->ignored, ", ", arena));
    for (size_t i = 0; i < tally->remarks.count; i++)
        strings_printf(sentences, arena, "%s", tally->remarks.items[i]);
}

void outcome_describe(const DiffSearch *search, const Divergence *found, ProgramResult *program,
                      Arena *arena)
{
    const LaunchCounts *tally = &search->tally;
    program->compared = (double)tally->agreed;
    if (found->events[0]) {
        describe_divergence(search, found, program, arena);
        return;
    }
    Notes reasons = program->reasons = find_reasons(search, arena);
    program->outcome = reasons.count       ? RESULTS_UNKNOWN
                       : has_drift(search) ? RESULTS_ROUNDING
                                           : RESULTS_AGREE;
    program->answer =
        reasons.count
            ? arena_printf(arena, "Cannot tell whether results agree. %s", reasons.items[0].text)
            : arena_printf(arena, "Results %s, in %s.",
                           has_drift(search) ? "agree but for rounding" : "are equal",
                           coverage(search, arena));
    if (reasons.count && tally->agreed)
        strings_printf(&program->evidence, arena, "The kernels agree in %s.",
                       launches_compared(search).text);
    add_drift(search, &program->evidence, arena);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        if (search->signs[sign] && !SIGNS[sign].code)
            strings_add(&program->evidence, arena, sign_sentence(search, sign, arena));
    add_uncompared(search, &program->evidence, arena);
}
