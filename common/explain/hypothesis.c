/* The change that a hypothesis stands for, and the words for it. */
#include "explain/hypothesis.h"

/* Experiments on geometry need no source. */
static bool is_known(const Experiment *experiment, const SideCode *side)
{
    return !side->unreadable || same_string(experiment->part, PART_GEOMETRY);
}

Change experiment_propose(const GapSearch *search, const Experiment *experiment,
                          const SideCode pair[2], size_t side)
{
    Change change = {search->arena, &pair[side], &pair[1 - side], experiment->subject,
                     .is_slower = side == slower_side(search)};
    if (is_known(experiment, &pair[side]))
        change_propose(&change, experiment->propose);
    return change;
}

void side_code_adopt(SideCode *code, const Change *change, Arena *arena)
{
    const char *name = code->side.name;
    code->side = change->side;
    code->side.name = name;
    side_code_read(code, arena);
}

const char *texts_joined(const char *first, const char *between, const char *second, Arena *arena)
{
    return !first || !second || same_string(first, second)
               ? first ? first : second
               : arena_printf(arena, "%s%s%s", first, between, second);
}

Change hypothesis_propose(const GapSearch *search, const Hypothesis *hypothesis)
{
    Arena *arena = search->arena;
    size_t side = hypothesis->side;
    Change first = experiment_propose(search, hypothesis->experiment, search->changed, side);
    if (!hypothesis->partner || !first.action)
        return first;
    SideCode *pair = arena_copy(arena, search->changed, sizeof search->changed);
    side_code_adopt(&pair[side], &first, arena);
    Change both = experiment_propose(search, hypothesis->partner, pair, side);
    both.own = first.own;
    both.action = both.action ? texts_joined(first.action, "; and ", both.action, arena) : NULL;
    both.trade = texts_joined(first.trade, " ", both.trade, arena);
    both.in_words = texts_joined(first.in_words, "; ", both.in_words, arena);
    both.files = both.files.count ? both.files : first.files;
    both.terms.fixed_values |= first.terms.fixed_values;
    both.terms.fixes_group |= first.terms.fixes_group;
    both.terms.rounds_up |= first.terms.rounds_up;
    return both;
}

bool experiment_knows_other(const Experiment *experiment, const Change *change)
{
    return change->other_is_known || is_known(experiment, change->other);
}

Cause experiment_describe(const Experiment *experiment, const Change *change, Arena *arena)
{
    const char *others = experiment_knows_other(experiment, change) ? change->other_fact
                                                                    : "has no source to compare";
    Cause cause = {experiment->name,       STANDING_SUSPECT,       experiment->part,
                   .lines = change->lines, .files = change->files, .side = change->own->name};
    cause.evidence = arena_printf(arena, "%s %s, and %s %s", change->own->name, change->own_fact,
                                  change->other->name, others);
    if (change->action)
        cause.change = arena_printf(arena, "in %s, %s", change->own->name, change->action);
    return cause;
}

Cause cause_of_both(const Cause *a, const Cause *b, Arena *arena)
{
    Cause both = {texts_joined(a->name, " together with ", b->name, arena), .part = a->part,
                  .evidence = texts_joined(a->evidence, "; also, ", b->evidence, arena),
                  .side = a->side};
    for (size_t i = 0; i < a->lines.count + b->lines.count; i++) {
        const char *line =
            i < a->lines.count ? a->lines.items[i] : b->lines.items[i - a->lines.count];
        if (!strings_contain(&both.lines, line))
            strings_add(&both.lines, arena, line);
    }
    return both;
}

const char *change_obstacle(const Change *change, Arena *arena)
{
    const Side *side = &change->own->side;
    bool has_output = false;
    for (size_t i = 0; i < side->buffer_count; i++)
        has_output |= buffer_is_output(&side->buffers[i]);
    if (!change->action)
        return arena_printf(arena, "no safe experiment, since %s", change->obstacle);
    return has_output ? NULL
                      : "no safe experiment, since it changes no output that could be verified";
}
