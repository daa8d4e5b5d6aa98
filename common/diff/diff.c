#include "diff/diff.h"

LaunchPair diff_launch_pair(const Diff *diff, uint32_t number)
{
    const Event *first = diff_launch(diff, 0, number);
    return (LaunchPair){kernel_of(&diff->kernels[0], first)->pair,
                        .launches = {first, diff_launch(diff, 1, diff->partners[0][number])}};
}

const char *diff_bytes(Diff *diff, const Content *content, uint64_t offset)
{
    const void *bytes = NULL;
    if (content && diff->status == STATUS_OK)
        diff->status = content_bytes(content, &bytes, diff->error);
    return bytes && diff->status == STATUS_OK ? (const char *)bytes + offset : NULL;
}

Availability regions_compare(Diff *diff, const BufferPair *buffer, const Region regions[2],
                             Moment moment, Arrays *arrays)
{
    const Region *a = &regions[0], *b = &regions[1];
    if (!a->allocation || !b->allocation)
        return VALUES_EQUAL; /* a null pointer has no values */
    if (!a->before || !b->before)
        return VALUES_UNKNOWN;
    const Content *contents[2] = {moment == BEFORE ? a->before : a->after,
                                  moment == BEFORE ? b->before : b->after};
    bool laid_out_alike = a->offset == b->offset && a->allocation->size == b->allocation->size;
    if ((laid_out_alike && same_content(contents[0], contents[1])) ||
        (moment == AFTER && same_content(a->before, a->after) && same_content(b->before, b->after)))
        return VALUES_EQUAL;
    if (!region_is_stored(a) || !region_is_stored(b))
        return laid_out_alike ? VALUES_UNEQUAL : VALUES_UNKNOWN;
    const char *values[2], *earlier[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        values[side] = diff_bytes(diff, contents[side], regions[side].offset);
        if (moment == AFTER)
            earlier[side] = diff_bytes(diff, regions[side].before, regions[side].offset);
    }
    if (diff->status != STATUS_OK)
        return VALUES_UNKNOWN;
    *arrays =
        arrays_of(values, (uint64_t[]){a->size, b->size},
                  (Scalar[]){buffer->operands[0]->type.scalar, buffer->operands[1]->type.scalar});
    arrays->earlier[0] = earlier[0];
    arrays->earlier[1] = earlier[1];
    return VALUES_AVAILABLE;
}

Availability buffer_compare(Diff *diff, const BufferPair *buffer, const LaunchPair *pair,
                            Moment moment, Region regions[2], Arrays *arrays)
{
    for (size_t side = 0; side < 2; side++)
        regions[side] = operand_region(buffer->operands[side], pair->launches[side]);
    return buffer->is_ignored ? VALUES_EQUAL
                              : regions_compare(diff, buffer, regions, moment, arrays);
}

Agreement launches_agree(Diff *diff, const LaunchPair *pair)
{
    Agreement agreement = THEY_AGREE;
    for (size_t i = 0; i < pair->kernels->buffer_count; i++) {
        Region regions[2];
        Arrays arrays;
        Availability values =
            buffer_compare(diff, &pair->kernels->buffers[i], pair, AFTER, regions, &arrays);
        if (values == VALUES_AVAILABLE &&
            arrays_gap(&arrays, rounding_allowed(arrays_scalar(&arrays), diff->rtol)).beyond)
            return THEY_DIFFER;
        if (values == VALUES_UNKNOWN || values == VALUES_UNEQUAL)
            agreement = AGREEMENT_UNKNOWN;
    }
    return agreement;
}

const char *kernels_name(const KernelPair *pair, Arena *arena)
{
    const char *first = pair->kernels[0]->name, *second = pair->kernels[1]->name;
    return same_string(first, second) ? arena_string(arena, first)
                                      : arena_printf(arena, "%s / %s", first, second);
}

const char *buffer_name(const BufferPair *buffer)
{
    return buffer->operands[!buffer->operands[0]->is_named && buffer->operands[1]->is_named]->name;
}
