#include "case/reader.h"

#include <string.h>

typedef struct {
    SideReader *own, *twin;
    const Entry *entry;
    Variables variables;
    Step *firsts; /* of each name, once it has been read */
} Reader;

/* Opens a loop's variable, at 0. A while has none that can be named. */
static Status enter(Reader *reader, const Written *loop, uint64_t *turns, Error *error)
{
    Variables *variables = &reader->variables;
    TRY(error_within(expression_size(values_scope(&reader->own->values), loop->turns, turns, error),
                     error, "the %s of the loop on %s: ",
                     loop->step.kind == STEP_WHILE ? "bound" : "count", loop->step.name));
    variables->used &= ~(1U << variables->count);
    variables->items[variables->count++] =
        (struct Variable){loop->step.kind == STEP_LOOP ? loop->step.name : NULL, 0};
    return STATUS_OK;
}

/* Goes on to the next turn. False if that would be like the first, or there is none. */
static bool next_turn(Variables *variables, uint64_t turns)
{
    size_t depth = variables->count - 1;
    return (variables->used & 1U << depth) && (uint64_t)++variables->items[depth].turn < turns;
}

/* Before any call is read, so that a loop that is too large is refused at once. A turn counts as a
 * step if it has none. */
static Status count_steps(Reader *reader, const Written *list, uint64_t *total, Error *error)
{
    for (size_t i = 0; i < list->length; i++) {
        const Written *at = &list->body[i];
        uint64_t turns = 0, before = *total;
        if (at->step.kind >= STEP_LOOP) {
            TRY(enter(reader, at, &turns, error));
            for (bool more = turns > 0; more; more = next_turn(&reader->variables, turns))
                TRY(count_steps(reader, at, total, error));
            bool alike = reader->variables.items[--reader->variables.count].turn == 0;
            if (alike)
                *total +=
                    (*total - before) * ((turns < MOST_RUN_STEPS ? turns : MOST_RUN_STEPS + 1) - 1);
        }
        *total += *total == before;
        if (*total > MOST_RUN_STEPS)
            return FAIL(error, STATUS_USAGE,
                        "too many steps would run: the limit is %d, with each loop at its count or "
                        "its bound",
                        MOST_RUN_STEPS);
    }
    return STATUS_OK;
}

static Status read_kernel(Reader *reader, Step *step, Error *error)
{
    Variables *variables = &reader->variables;
    Step *first = &reader->firsts[step->id];
    if (first->source && !first->varies) {
        *step = *first;
        return STATUS_OK;
    }
    unsigned used = variables->used;
    variables->used = 0;
    Status status = kernel_step_read(reader->own, reader->twin, step->name,
                                     first->source ? first : NULL, step, error);
    for (size_t i = 0; status != STATUS_OK && i < variables->count; i++)
        if (variables->used & 1U << i)
            error_set(error, "%s, where %s is %d", error->message, variables->items[i].name,
                      variables->items[i].turn);
    step->varies = variables->used != 0;
    variables->used |= used;
    if (!first->source)
        *first = *step;
    return status;
}

static Status read_list(Reader *reader, const Written *list, Step **steps, size_t *count,
                        Error *error);

static Status read_loop(Reader *reader, const Written *written, Step *loop, Error *error)
{
    uint64_t turns;
    size_t count = 0;
    TRY(enter(reader, written, &turns, error));
    for (bool more = turns > 0; more; more = next_turn(&reader->variables, turns))
        TRY(read_list(reader, written, &loop->body, &count, error));
    reader->variables.count--;
    loop->turns = turns;
    loop->length = turns ? written->length : 0;
    loop->varies = count > loop->length;
    if (loop->kind == STEP_WHILE && turns && !steps_may_change(loop->body, count, loop->to))
        return entry_blame(FAIL(error, STATUS_USAGE,
                                "the loop on %s is endless, since none of its steps is given %s",
                                loop->name, loop->name),
                           reader->own->name.file, reader->entry, error);
    return STATUS_OK;
}

static Status read_list(Reader *reader, const Written *list, Step **steps, size_t *count,
                        Error *error)
{
    for (size_t i = 0; i < list->length; i++) {
        const Written *at = &list->body[i];
        Step step = at->step;
        if (step.kind == STEP_KERNEL)
            TRY(read_kernel(reader, &step, error));
        if (step.kind >= STEP_LOOP)
            TRY(read_loop(reader, at, &step, error));
        *ARENA_PUSH(reader->own->name.file->arena, *steps, *count) = step;
    }
    return STATUS_OK;
}

static Status read_steps(Reader *reader, Error *error)
{
    const CaseFile *file = reader->own->name.file;
    Side *side = reader->own->side;
    Written top;
    TRY(entry_blame(sequence_parse(reader->own, reader->twin, reader->entry, &top, error), file,
                    reader->entry, error));
    TRY(entry_blame(count_steps(reader, &top, &(uint64_t){0}, error), file, reader->entry, error));
    reader->firsts = arena_allocate(file->arena, side->step_names.count, sizeof *reader->firsts);
    TRY(read_list(reader, &top, &side->steps, &side->step_count, error));
    for (size_t i = 0; i < side->step_names.count; i++)
        if (reader->firsts[i].source)
            return STATUS_OK;
    return entry_blame(FAIL(error, STATUS_USAGE, "they launch no kernel"), file, reader->entry,
                       error);
}

Status sequence_read(SideReader *own, SideReader *twin, const Entry *entry, Error *error)
{
    Reader reader = {own, twin, .entry = entry};
    own->values.variables = (twin ? twin : own)->values.variables = &reader.variables;
    Status status = read_steps(&reader, error);
    own->values.variables = (twin ? twin : own)->values.variables = NULL;
    return status;
}
