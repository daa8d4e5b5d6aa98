/* What is checked and said about a case's sides together: each against the first. */
#include "run/phases.h"

#include "backend/parameters.h"
#include "verify/compare.h"
#include "verify/empty_checks.h"
#include "verify/verify.h"

/* A double literal or variable in one twin does not show among its parameters. */
static bool only_one_uses_doubles(const PreparedSide *own, const PreparedSide *other)
{
    if (!own->steps.count || !own->steps.items->job || !other->steps.count ||
        !other->steps.items->job)
        return false;
    const JobFacts *mine = prepared_facts(own, 0), *theirs = prepared_facts(other, 0);
    return mine->ptx && theirs->ptx && ptx_count_doubles(mine->ptx, mine->entry) &&
           !ptx_count_doubles(theirs->ptx, theirs->entry);
}

static void warn_of_precision(CaseRun *run, size_t a, size_t b)
{
    SideResult *first = &run->entry->sides[a], *second = &run->entry->sides[b];
    if (only_one_uses_doubles(&run->prepared[a], &run->prepared[b]))
        first->precision = "double";
    if (only_one_uses_doubles(&run->prepared[b], &run->prepared[a]))
        second->precision = "double";
    if (first->precision && second->precision && !same_string(first->precision, second->precision))
        strings_printf(&run->entry->notes, run->arena,
                       "Warning: the twins' precisions differ: the first computes in %s, and the "
                       "second in %s.",
                       first->precision, second->precision);
}

static bool are_comparable(const Side *a, const Side *b)
{
    bool has_outputs = false;
    for (size_t i = 0; i < a->buffer_count; i++) {
        if (buffer_is_output(&a->buffers[i]) && a->buffers[i].count != b->buffers[i].count)
            return false;
        has_outputs |= buffer_is_output(&a->buffers[i]);
    }
    return has_outputs;
}

/* Nothing says which of two sides is right, so neither is timed, and neither is blamed. */
static void refuse_both(CaseRun *run, const size_t pair[2], Status status, Error *error)
{
    if (status == STATUS_CHECK)
        error_prefix(error, "the two sides disagree: ");
    for (size_t i = 0; i < 2; i++) {
        SideResult *side = &run->entry->sides[pair[i]];
        Error unsaved;
        side_fail(side, status, error->message, run->arena);
        side->cause = status == STATUS_CHECK ? CAUSE_DISAGREEMENT : NULL;
        if (save_outputs(run, pair[i], STATUS_OK, &unsaved) != STATUS_OK)
            side_note(side, unsaved.message, run->arena);
    }
}

static bool outputs_agree(CaseRun *run, size_t a, size_t b)
{
    SideResult *sides = run->entry->sides;
    Error error;
    if (!is_live(run, a) || !is_live(run, b) ||
        !are_comparable(&run->model->sides[a], &run->model->sides[b]))
        return false;
    Status status = verify_agreement(&run->prepared[a], &run->prepared[b], &error);
    /* A tile's size should not change the answer, and a scale should. Only the user knows which. */
    if (status == STATUS_CHECK && !params_equal(&sides[a].params, &sides[b].params)) {
        strings_printf(
            &run->entry->notes, run->arena,
            "Warning: the two sides' outputs differ. Unless their parameters are meant to "
            "change them, one is wrong and the ratio means nothing: %s",
            error.message);
    } else if (status != STATUS_OK) {
        refuse_both(run, (size_t[]){a, b}, status, &error);
    }
    return status == STATUS_OK;
}

/* The tolerance of each output; said once, and with no name, where they all have the same. */
static const char *tolerances(const Side *side, Arena *arena)
{
    Strings named = {0}, distinct = {0};
    for (size_t i = 0; i < side->buffer_count; i++) {
        if (!buffer_is_output(&side->buffers[i]))
            continue;
        Label phrase = tolerance_phrase(&side->buffers[i], side->checks.tolerance);
        strings_printf(&named, arena, "%s %s", side->buffers[i].name, phrase.text);
        if (!strings_contain(&distinct, phrase.text))
            strings_add(&distinct, arena, phrase.text);
    }
    return distinct.count == 1 ? distinct.items[0]
                               : arena_printf(arena, "(%s)", strings_join(&named, ", ", arena));
}

static const char *what_was_checked(const Side *side, const char *alone, bool agreed, Arena *arena)
{
    if (agreed)
        return arena_printf(arena, "the two sides' outputs agree %s%s%s", tolerances(side, arena),
                            alone ? ", and " : "", alone ? alone : "");
    if (alone)
        return alone;
    Strings written = {0};
    for (size_t i = 0; i < side->buffer_count; i++)
        if (side->buffers[i].role == ROLE_OUT)
            strings_add(&written, arena, side->buffers[i].name);
    return arena_printf(arena,
                        "no values were compared, for lack of expected values or a twin with the "
                        "same parameters; %s%s%sthe guards next to each buffer were untouched",
                        written.count ? "every value of " : "", strings_join(&written, ", ", arena),
                        written.count ? " was written, and " : "");
}

void compare_sides(CaseRun *run)
{
    size_t count = run->model->side_count;
    bool *agreed = arena_allocate(run->arena, count, sizeof *agreed);
    for (size_t first = 0, i = 1; i < count; i++) {
        warn_of_precision(run, first, i);
        agreed[i] = outputs_agree(run, first, i);
        agreed[first] |= agreed[i];
        first = is_live(run, first) ? first : i;
    }
    for (size_t i = 0; i < count; i++) {
        SideResult *side = &run->entry->sides[i];
        if (!is_live(run, i))
            continue;
        side->verification =
            what_was_checked(&run->model->sides[i], side->verification, agreed[i], run->arena);
        warn_of_empty_checks(&run->prepared[i], agreed[i], &side->notes, run->arena);
    }
}
