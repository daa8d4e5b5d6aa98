#include "diff/search.h"

#include <math.h>

Search search_begin(Diff *diff)
{
    size_t count = diff->recordings[0]->launch_count + 1;
    Search search = {diff, .drift = arena_allocate(&diff->arena, count, sizeof(float)),
                     .cleared =
                         arena_allocate(&diff->arena, diff->kernels[0].count, sizeof(double))};
    for (size_t i = 0; i < count; i++)
        search.drift[i] = -1;
    return search;
}

const uint32_t *search_unsettled(const Search *search, const Kernel *kernel)
{
    const Diff *diff = search->diff;
    const uint32_t *found = kernel->launches + kernel->launch_count;
    for (size_t i = kernel->launch_count; kernel->pair && kernel->pair->buffer_count && i-- > 0;) {
        uint32_t number = kernel->launches[i];
        if (!diff->partners[0][number])
            continue;
        LaunchPair pair = diff_launch_pair(diff, number);
        if (search_agreed(search, number) ||
            (launch_is_stored(pair.launches[0]) && launch_is_stored(pair.launches[1])))
            break;
        found = &kernel->launches[i];
    }
    return found;
}

/* Over launches that were not seen, drift may have grown at twice its rate so far. */
double search_drift_allowed(const Search *search, Scalar scalar)
{
    const Tally *tally = &search->tally;
    double growth = fmax(MAGNIFICATION, 2 * (double)tally->reached / fmax(tally->last_agreed, 1));
    return fmax(rounding_allowed(scalar, search->diff->rtol), growth * tally->drift);
}

bool difference_measure(Difference *difference, const Region regions[2], double allowed)
{
    difference->allowed = allowed;
    difference->gap = arrays_gap(&difference->arrays, allowed);
    for (size_t side = 0; side < 2; side++) {
        const Region *region = &regions[side];
        size_t size = scalar_size(difference->arrays.scalars[side]);
        difference->places[side] =
            (Bytes){region->allocation, region->offset + difference->gap.first * size, size};
        difference->is_written |= region->before && !same_content(region->before, region->after);
    }
    return difference->gap.beyond > 0;
}

void origins_trace(const Diff *diff, Divergence *found)
{
    for (size_t side = 0; side < 2; side++)
        found->origins[side] =
            origin_find(diff, side, found->events[side], found->input.places[side]);
    found->has_origins = true;
    found->cause = origins_blame(diff, found->origins);
}

uint32_t divergence_launch(const Diff *diff, const Divergence *found, size_t side)
{
    const Event *event = found->events[side];
    while (event->kind != EVENT_LAUNCH && event > diff->recordings[side]->events)
        event--;
    return event->kind == EVENT_LAUNCH ? event->launch.number : 0;
}
