#include "draft/draft.h"

#include "draft/writing.h"

#include <string.h>

enum { COMMENT_COLUMN = 44 };

void draft_line(Draft *draft, const char *key, const char *value, const char *comment)
{
    int padding = COMMENT_COLUMN - (int)(strlen(key) + strlen(value) + strlen(" = "));
    text_printf(draft->out, "%s = %s", key, value);
    if (*comment)
        text_printf(draft->out, "%*s ; %s", padding > 0 ? padding : 0, "", comment);
    text_add(draft->out, "\n");
    draft->open_lines += strchr(value, '?') != NULL;
}

/* The integer parameter of that name, or NULL. */
static const Slot *integer_named(const Pairing *pairing, Api api, const char *name)
{
    for (const Slot *slot = pairing->slots; slot < pairing->slots + pairing->slot_count; slot++)
        if (slot->sides[api] && same_string(slot->sides[api]->name, name) && slot_is_integer(slot))
            return slot;
    return NULL;
}

/* The items can be counted if no side has a bound but the one parameter. */
static void count_items(Draft *draft)
{
    const Pairing *pairing = &draft->pairing;
    bool sees_groups = false;
    for (Api api = 0; api < API_COUNT; api++) {
        if (!pairing->signatures[api])
            continue;
        const Indexing *indexing = &pairing->signatures[api]->indexing;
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

size_t draft_write(const TextSignature *const signatures[API_COUNT],
                   const char *const paths[API_COUNT], Text *out)
{
    Arena arena = {0};
    Draft draft = {.pairing = pairing_make(signatures, &arena), .arena = &arena, .out = out};
    count_items(&draft);
    text_add(out, "; Drafted from the kernels' text. Fill in each ?, which that does not show, and "
                  "change the\n; sample data as you like. Then try `twinbench check` and "
                  "`twinbench run` on this file.\n");
    draft_data(&draft);
    for (Api api = 0; api < API_COUNT; api++)
        if (signatures[api])
            draft_side(&draft, api, paths[api]);
    text_add(out, "\n[verify]\n; The sides' outputs are compared with each other. To say more:\n"
                  "; rtol = 1e-4\n; atol = 1e-6\n; BUFFER = constant(0)\n");
    arena_release(&arena);
    return draft.open_lines;
}
