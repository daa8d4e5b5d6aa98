/* Another order for a replay. The earlier command of each conflict, and all that waits for it, is
 * held back until the later has run. Where those delays block each other, the oldest gives way. */
#include "replay/unordered.h"

typedef struct Follower {
    uint32_t place;
    struct Follower *next;
} Follower;

typedef struct {
    uint32_t lacking, turn; /* its turn counts from 1, and is 0 until it has run */
    Follower *followers;
} Delayed;

typedef struct {
    const Event *const *events;
    Arena arena;
    Delayed *delayed;
    uint32_t *order, *ready, *frees; /* frees come once nothing is held, since it may use them */
    uint32_t count, free_count, turns;
    uint32_t reached,
        oldest;         /* the places before `reached` are in play; those before `oldest` ran */
    bool frees_address; /* a free that is still to come gives an address back */
} Swapper;

static void follow(Swapper *swapper, uint32_t place, uint32_t earlier)
{
    Follower follower = {place, swapper->delayed[earlier].followers};
    swapper->delayed[earlier].followers = arena_copy(&swapper->arena, &follower, sizeof follower);
    swapper->delayed[place].lacking++;
}

/* Runs it, and then whatever lacked only that. */
static void run(Swapper *swapper, uint32_t first)
{
    size_t count = 0;
    swapper->ready[count++] = first;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = swapper->ready[i];
        swapper->delayed[place].turn = ++swapper->turns;
        if (swapper->events[place]->kind == EVENT_FREE)
            swapper->frees[swapper->free_count++] = place;
        else
            swapper->order[swapper->count++] = place;
        for (const Follower *at = swapper->delayed[place].followers; at; at = at->next) {
            Delayed *next = &swapper->delayed[at->place];
            if (--next->lacking == 0 && !next->turn && at->place < swapper->reached)
                swapper->ready[count++] = at->place;
        }
    }
    while (swapper->oldest < swapper->reached && swapper->delayed[swapper->oldest].turn)
        swapper->oldest++;
    if (swapper->oldest < swapper->reached)
        return;
    for (size_t i = 0; i < swapper->free_count; i++)
        swapper->order[swapper->count++] = swapper->frees[i];
    swapper->free_count = 0;
    swapper->frees_address = false;
}

static void run_all_held(Swapper *swapper)
{
    while (swapper->oldest < swapper->reached)
        run(swapper, swapper->oldest);
}

static bool has_address(const Event *event, EventKind kind)
{
    return event->kind == kind && event->allocation && event->allocation->address;
}

static void reach(Swapper *swapper, uint32_t place)
{
    const Event *event = swapper->events[place];
    if (swapper->frees_address && has_address(event, EVENT_ALLOCATE))
        run_all_held(swapper);
    swapper->frees_address |= has_address(event, EVENT_FREE);
    swapper->reached = place + 1;
    if (!swapper->delayed[place].lacking)
        run(swapper, place);
    while (holds_host(event) && !swapper->delayed[place].turn)
        run(swapper, swapper->oldest);
}

const Conflict *unordered_swap(Unordered *unordered, uint32_t *order)
{
    size_t count = unordered->events.count;
    Conflict *conflicts = unordered->conflicts, *first = NULL;
    Swapper swapper = {.events = unordered->events.items};
    swapper.order = order;
    swapper.delayed = arena_allocate(&swapper.arena, count, sizeof(Delayed));
    swapper.ready = arena_allocate(&swapper.arena, count, sizeof(uint32_t));
    swapper.frees = arena_allocate(&swapper.arena, count, sizeof(uint32_t));
    for (uint32_t place = 0; place < count; place++)
        for (size_t i = 0; i < swapper.events[place]->wait_count; i++)
            follow(&swapper, place, unordered_place(unordered, swapper.events[place]->waits[i]));
    for (const Conflict *at = conflicts; at < conflicts + unordered->conflict_count; at++)
        if (!at->is_swapped)
            follow(&swapper, at->earlier, at->later);
    for (uint32_t place = 0; place < count; place++)
        reach(&swapper, place);
    run_all_held(&swapper);
    for (Conflict *at = conflicts; at < conflicts + unordered->conflict_count; at++)
        if (!at->is_swapped &&
            swapper.delayed[at->later].turn < swapper.delayed[at->earlier].turn) {
            at->is_swapped = true;
            first = first ? first : at;
        }
    arena_release(&swapper.arena);
    return first;
}
