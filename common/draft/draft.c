#include "draft/draft.h"

#include "draft/parts.h"

/* The integer parameter of that name, or NULL. */
static const Slot *integer_named(const Pairing *pairing, Api api, const char *name)
{
    for (const Slot *slot = pairing->slots; slot < pairing->slots + pairing->slot_count; slot++)
        if (slot->sides[api] && same_string(slot->sides[api]->declared.name, name) &&
            slot_is_integer(slot))
            return slot;
    return NULL;
}

/* The items can be counted if no side has a bound but the one parameter. */
static void count_items(Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    bool sees_groups = false;
    for (Api api = 0; api < API_COUNT; api++) {
        if (!pairing->kernels[api])
            continue;
        const Indexing *indexing = &pairing->kernels[api]->indexing;
        const Slot *bound = indexing->bound.count
                                ? integer_named(pairing, api, indexing->bound.items[0])
                                : draft->bound;
        if (indexing->is_unclear || (indexing->bound.count && !bound) ||
            (draft->bound && bound != draft->bound)) {
            draft->bound = NULL;
            return;
        }
        draft->bound = bound;
        sees_groups |= indexing->sees_groups;
    }
    draft->items =
        draft->bound ? draft->bound->name : pairing_free_name(pairing, "n", draft->arena);
    draft->takes_any_launch = !sees_groups;
}

static size_t write_case(const DraftKernel *const kernels[API_COUNT],
                         const DraftSide sides[API_COUNT], Arena *arena, Text *out)
{
    Draft draft = {.pairing = pairing_make(kernels, arena), .arena = arena, .out = out};
    count_items(&draft);
    text_add(out, "; Drafted from the kernels' text. Fill in each ?, which that does not show, and "
                  "change the\n; sample data as you like. Then try `twinbench check` and "
                  "`twinbench run` on this file.\n");
    draft_data(&draft);
    for (Api api = 0; api < API_COUNT; api++)
        if (kernels[api])
            draft_side(&draft, api, sides[api].path);
    text_add(out, "\n[verify]\n; The sides' outputs are compared with each other. To say more:\n"
                  "; rtol = 1e-4\n; atol = 1e-6\n; BUFFER = constant(0)\n");
    return draft.open_lines;
}

Status draft_write(const DraftSide sides[API_COUNT], Text *out, size_t *open_lines, Error *error)
{
    Arena arena = {0};
    DraftKernel read[API_COUNT];
    const DraftKernel *kernels[API_COUNT] = {0};
    Status status = STATUS_OK;
    for (Api api = 0; api < API_COUNT && status == STATUS_OK; api++)
        if (sides[api].kernel) {
            status = draft_kernel_read(&sides[api].parsed, sides[api].kernel, api, &arena,
                                       &read[api], error);
            kernels[api] = &read[api];
        }
    if (status == STATUS_OK)
        *open_lines = write_case(kernels, sides, &arena, out);
    arena_release(&arena);
    return status;
}
