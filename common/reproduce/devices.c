#include "reproduce/summary.h"

#include "backend/platform.h"
#include "run/side_facts.h"

#include <stdlib.h>

static Downloads downloads_of(const PartSide *side)
{
    static const Downloads OF_VERDICT[] = {[REPRODUCED_UNKNOWN] = DOWNLOADS_UNCHECKED,
                                           [REPRODUCED_EXACTLY] = DOWNLOADS_EXACT,
                                           [REPRODUCED_WITHIN_SPREAD] = DOWNLOADS_WITHIN_SPREAD,
                                           [REPRODUCED_NOT] = DOWNLOADS_UNEQUAL};
    Downloads downloads = OF_VERDICT[side->check.verdict];
    return downloads == DOWNLOADS_EXACT && !side_reproduces(side) ? DOWNLOADS_UNCHECKED : downloads;
}

static ReplayedDevice *device_for(const Part *part, size_t side, Result *result)
{
    Replayed *replayed = result->program->replayed;
    const PartSide *own = &part->sides[side];
    size_t index = result_add_target(result, own->target, &own->info);
    const char *target = result->targets[index].name;
    const char *against = side ? result_keep(result, target_label(part->sides->target)) : NULL;
    for (ReplayedDevice *device = replayed->devices;
         device < replayed->devices + replayed->device_count; device++)
        if (same_string(device->target, target) && same_string(device->against, against))
            return device;
    ReplayedDevice *device = ARENA_PUSH(&result->arena, replayed->devices, replayed->device_count);
    *device = (ReplayedDevice){target, .against = against};
    return device;
}

static ReplayedTime time_of(const KernelTime *time, size_t side, const char *name, size_t launches)
{
    ReplayedTime own = {name, launches, .ns = time->ns[side]};
    own.has_ratio = side && time->ns[0].median > 0 && time->ns[1].median > 0;
    own.ratio = time->ratio;
    own.verdict = verdict_for(time->ratio, time->margin);
    return own;
}

/* The ratio of two sums is that of their parts, weighted by the first side's times. */
static ReplayedTime time_sum(ReplayedTime sum, ReplayedTime part, double margin)
{
    bool has_ratio = sum.has_ratio && part.has_ratio;
    if (has_ratio) {
        double earlier_ns = sum.ns.median / sum.ratio.median,
               own_ns = part.ns.median / part.ratio.median, share = own_ns / (earlier_ns + own_ns);
        sum.ratio =
            estimate_sum(estimate_scale(sum.ratio, 1 - share), estimate_scale(part.ratio, share));
    }
    return (ReplayedTime){
        NULL,      sum.launches + part.launches,  estimate_sum(sum.ns, part.ns), has_ratio,
        sum.ratio, verdict_for(sum.ratio, margin)};
}

static void add_times(const Part *part, size_t side, ReplayedDevice *device, Arena *arena)
{
    const KernelTime *whole = &part->times[part->kernels.count];
    ReplayedTime own = time_of(whole, side, NULL, part->recording->launch_count);
    device->whole = device->samples ? time_sum(device->whole, own, whole->margin) : own;
    device->samples = device->samples ? least(device->samples, whole->samples) : whole->samples;
    device->clock = device->clock == CLOCK_WALL ? CLOCK_WALL : part->timing.clock;
    for (size_t i = 0; i < part->kernels.count; i++) {
        const Kernel *kernel = &part->kernels.items[i];
        if (part->times[i].samples >= FEWEST_SAMPLES)
            *ARENA_PUSH(arena, device->kernels, device->kernel_count) = time_of(
                &part->times[i], side,
                arena_printf(arena, "%s%s", kernel->name, part_suffix(part->recording).text),
                kernel->launch_count);
    }
}

static void add_varying(const Part *part, size_t side, const char *target, Result *result)
{
    Replayed *replayed = result->program->replayed;
    Arena *arena = &result->arena;
    for (size_t i = 0; i < part->kernels.count; i++) {
        const Variation *own = &part->variations[side][i];
        if (own->launch)
            *ARENA_PUSH(arena, replayed->varying, replayed->varying_count) =
                (VaryingKernel){arena_printf(arena, "%s%s", part->kernels.items[i].name,
                                             part_suffix(part->recording).text),
                                target,
                                result_keep(result, own->buffer),
                                own->launch,
                                own->changed,
                                own->values,
                                scalar_is_real(own->scalar) ? own->gap : 0,
                                own->scalar == SCALAR_UNKNOWN};
    }
}

static void note_timing(const Part *part, Notes *notes, Arena *arena)
{
    if (!part_has_time(part))
        notes_add(notes, arena, NOTE_REMARK, "no-device-time",
                  "There is no time, since too many readings of the device's timer were lost. A "
                  "longer --max-time may help.");
    if (part->timing.is_disturbed)
        notes_add(
            notes, arena, NOTE_WARNING, "replay-disturbed",
            "Other work shared the processors during the timing, so do not trust a small gap.");
    if (part->timing.is_sampled)
        notes_add(notes, arena, NOTE_REMARK, "times-estimated",
                  "The launches are so many that each replay timed a random sample of them.");
}

void devices_add_part(const Part *part, Result *result)
{
    if (part->is_timed)
        note_timing(part, &result->program->notes, &result->arena);
    for (size_t side = 0; side < part->side_count; side++) {
        const PartSide *own = &part->sides[side];
        if (!*own->info.name.text)
            continue;
        ReplayedDevice *device = device_for(part, side, result);
        if (downloads_of(own) > device->downloads)
            device->downloads = downloads_of(own);
        device->pass_ns += own->check.pass_ns;
        add_varying(part, side, device->target, result);
        if (part_has_time(part))
            add_times(part, side, device, &result->arena);
    }
}

static int longest_first(const void *first, const void *second)
{
    const ReplayedTime *a = first, *b = second;
    return (a->ns.median < b->ns.median) - (a->ns.median > b->ns.median);
}

void devices_conclude(Replayed *replayed, bool is_timed)
{
    for (ReplayedDevice *device = replayed->devices;
         device < replayed->devices + replayed->device_count; device++) {
        device->samples = is_timed ? device->samples : 0;
        if (device->kernel_count)
            qsort(device->kernels, device->kernel_count, sizeof *device->kernels, longest_first);
    }
}
