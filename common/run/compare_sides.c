/* What is checked and said about a case's sides together: each against the first. */
#include "run/phases.h"

#include "backend/parameters.h"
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

/* Where two sides disagree, nothing says which is right, so both are wrong. */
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
        error_prefix(&error, "the two sides disagree: ");
        side_fail(&sides[a], status, error.message, run->arena);
        side_fail(&sides[b], status, error.message, run->arena);
    }
    return status == STATUS_OK;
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
        const char *alone = side->verification;
        if (is_live(run, i) && agreed[i])
            side->verification = arena_printf(run->arena, "the two sides' outputs agree%s%s",
                                              alone ? ", and " : "", alone ? alone : "");
        else if (is_live(run, i) && !alone)
            side->verification =
                "no values were compared, for lack of expected values or a twin with the same "
                "parameters; writes were complete and in bounds";
    }
}
