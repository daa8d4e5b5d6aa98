#include "diff/downloads.h"

#include "diff/matching.h"

#include <math.h>

enum { MOST_DOWNLOADS = 64 }; /* of each program, since each is set against all of the other's */

typedef struct {
    const Event *events[MOST_DOWNLOADS];
    const char *bytes[MOST_DOWNLOADS];
    size_t count;
} Downloads;

/* The last ones, with no launch between them. */
static Downloads last_downloads(Diff *diff, size_t side)
{
    const Recording *recording = diff->recordings[side];
    Downloads found = {0};
    for (size_t i = recording->event_count; i-- > 0 && found.count < MOST_DOWNLOADS;) {
        const Event *event = &recording->events[i];
        if (event->kind == EVENT_LAUNCH && found.count)
            break;
        if (event->kind != EVENT_TRANSFER || event->transfer->direction != DIRECTION_DOWNLOAD ||
            !event->transfer->from)
            continue;
        found.bytes[found.count] = diff_bytes(diff, event->transfer->content, 0);
        found.events[found.count++] = event;
    }
    return found;
}

static size_t count_of_size(const Downloads *downloads, uint64_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < downloads->count; i++)
        count += downloads->events[i]->transfer->size == size;
    return count;
}

/* What a launch takes the downloaded memory for, if it may write that; or NULL. */
static const Operand *operand_for(const Kernel *kernel, const Event *launch,
                                  const RecordedTransfer *transfer)
{
    for (size_t i = 0; i < kernel->operand_count; i++) {
        Region region = operand_region(&kernel->operands[i], launch);
        if (region.allocation == transfer->from && region.offset <= transfer->from_offset &&
            transfer->from_offset - region.offset < region.size && !kernel->operands[i].is_const)
            return &kernel->operands[i];
    }
    return NULL;
}

/* The type of what is downloaded, as the last such launch has it. Sets its buffer, if that is
 * paired. */
static Scalar identify(const Diff *diff, size_t side, const Event *download,
                       const BufferPair **buffer)
{
    for (const Event *event = download; event > diff->recordings[side]->events;) {
        const Kernel *kernel =
            (--event)->kind == EVENT_LAUNCH ? kernel_of(&diff->kernels[side], event) : NULL;
        const Operand *operand = kernel ? operand_for(kernel, event, download->transfer) : NULL;
        if (!operand)
            continue;
        for (size_t i = 0; kernel->pair && i < kernel->pair->buffer_count; i++)
            if (kernel->pair->buffers[i].operands[side] == operand)
                *buffer = &kernel->pair->buffers[i];
        return operand->type.scalar;
    }
    return SCALAR_UNKNOWN;
}

static bool differ(Search *search, const char *const bytes[2], size_t *agreed, Divergence *found)
{
    Difference *own = &found->output;
    Region regions[2];
    Scalar scalars[2];
    uint64_t sizes[2];
    for (size_t side = 0; side < 2; side++) {
        const RecordedTransfer *transfer = found->events[side]->transfer;
        regions[side] = (Region){transfer->from, .offset = transfer->from_offset};
        scalars[side] = identify(search->diff, side, found->events[side], &own->buffer);
        sizes[side] = transfer->size;
    }
    if (own->buffer && own->buffer->is_ignored)
        return false;
    own->arrays = arrays_of(bytes, sizes, scalars);
    if (!difference_measure(own, regions,
                            search_drift_allowed(search, arrays_scalar(&own->arrays)))) {
        ++*agreed;
        search->tally.download_drift = fmax(search->tally.download_drift, own->gap.largest);
        return false;
    }
    found->input = *own;
    origins_trace(search->diff, found);
    return found->cause != CULPRIT_UNINITIALISED; /* as padding is */
}

Divergence downloads_compare(Search *search)
{
    const Downloads first = last_downloads(search->diff, 0),
                    second = last_downloads(search->diff, 1);
    Arena arena = {0};
    Matches matches = {0};
    for (size_t i = 0; i < first.count; i++) {
        uint64_t size = first.events[i]->transfer->size;
        /* Where one reads more buffers of a size, only their contents tell which is which. */
        double by_size = count_of_size(&first, size) == count_of_size(&second, size) ? 1 : -ALIKE;
        for (size_t j = 0; j < second.count; j++)
            if (first.bytes[i] && second.bytes[j] && second.events[j]->transfer->size == size)
                matches_add(&matches, i, j,
                            by_size + likeness(first.bytes[i], second.bytes[j], size), &arena);
    }
    matches_choose(&matches, &arena);
    Divergence found = {0};
    size_t agreed = 0;
    for (size_t i = matches.count; i-- > 0 && !found.events[0];) {
        const size_t *at = matches.items[i].items;
        Divergence own = {.events = {first.events[at[0]], second.events[at[1]]}};
        if (differ(search, (const char *[]){first.bytes[at[0]], second.bytes[at[1]]}, &agreed,
                   &own))
            found = own;
    }
    if (agreed > search->tally.downloads)
        search->tally.downloads = agreed;
    arena_release(&arena);
    return found;
}
