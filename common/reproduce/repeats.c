/* Running a launch again on the same inputs, and choosing the launches for that. */
#include "reproduce/stepper.h"

#include <math.h>

/* Where the downloads were reproduced bit for bit, a few early launches of each kernel run twice.
 * Otherwise something is known to vary, or may, and the search goes on to the end. */
typedef struct {
    size_t times;
    size_t last;      /* of a kernel's launches */
    double every_ns;  /* until this has been spent, every launch is due; then ever fewer */
    double budget_ns; /* as launch_cost_ns counts */
    double first_ns;  /* a kernel's first launch is due at any cost, until this has been spent */
} Effort;

static const Effort QUICK = {1, 16, 0, 0.25e9, 0}, THOROUGH = {4, SIZE_MAX, 0.5e9, 4e9, 20e9};

static void note_variation(Variation *variation, const Event *launch, const BufferGap *found)
{
    const Difference *difference = &found->difference;
    size_t changed = arrays_compare(&difference->arrays, (Tolerance){0}).count;
    double gap = difference->gap.largest;
    if (gap > variation->gap || (gap == variation->gap && changed > variation->changed))
        *variation = (Variation){launch->launch.number,
                                 found->buffer,
                                 changed,
                                 arrays_length(&difference->arrays),
                                 gap,
                                 arrays_scalar(&difference->arrays)};
}

static void measure_spread(Stepper *stepper, size_t side, Copies *own)
{
    if (memcmp(own->again, own->after[side], own->allocation->size) == 0)
        return;
    BufferGap found =
        buffer_gap(&stepper->types, own->allocation, (const char *[]){own->after[side], own->again},
                   own->before, &stepper->arena);
    own->is_unsettled = true;
    own->spread = fmax(own->spread, found.difference.gap.largest);
    if (found.difference.gap.largest > 0)
        note_variation(&stepper->request->variations[side][stepper_kernel(stepper)],
                       stepper->launch, &found);
}

Status launch_repeat(Stepper *stepper, size_t index, size_t times, Error *error)
{
    const ReplaySide *side = &stepper->request->sides[index];
    Copies *end = stepper->copies + stepper->copy_count;
    if (times && stepper->last_repeated != stepper->launch) {
        stepper->last_repeated = stepper->launch;
        stepper->steps->repeated++;
    }
    for (size_t run = 0; run < times; run++) {
        for (Copies *own = stepper->copies; own < end; own++)
            if (own->is_unsettled ||
                memcmp(own->before, own->after[index], own->allocation->size) != 0)
                TRY(replay_write(side->replay, side->queue, own->allocation, own->before, error));
        TRY(replay_command(side->replay, side->queue, stepper->launch, NULL, error));
        TRY(replay_wait(side->replay, side->queue, error));
        for (Copies *own = stepper->copies; own < end; own++) {
            TRY(replay_read(side->replay, side->queue, own->allocation, own->again, error));
            measure_spread(stepper, index, own);
        }
    }
    return STATUS_OK;
}

size_t repeats_due(Stepper *stepper)
{
    const StepRequest *request = stepper->request;
    const Effort *effort = request->is_decided ? &QUICK : &THOROUGH;
    size_t kernel = stepper_kernel(stepper), nth = ++stepper->histories[kernel].seen;
    double cost_ns = (double)effort->times * launch_cost_ns(stepper->launch);
    bool is_known = request->variations[stepper->last_side][kernel].launch;
    bool is_due = (nth & (nth - 1)) == 0 || (!is_known && stepper->repeating_ns < effort->every_ns);
    bool is_needed = nth == 1 && stepper->repeating_ns < effort->first_ns;
    if (request->keeps_state[kernel] || !is_due || nth > effort->last ||
        (!is_needed && stepper->repeating_ns + cost_ns > effort->budget_ns))
        return 0;
    stepper->repeating_ns += cost_ns;
    return effort->times;
}

uint32_t repeats_end(const StepRequest *request)
{
    const Effort *effort = request->is_decided ? &QUICK : &THOROUGH;
    const Recording *recording = request->sides->recording;
    uint32_t end = 0;
    for (size_t i = 0; i < request->kernels->count; i++) {
        const Kernel *kernel = &request->kernels->items[i];
        uint32_t last = kernel->launches[least(kernel->launch_count, effort->last) - 1];
        bool is_affordable = !request->is_decided ||
                             launch_cost_ns(recording->launches[last - 1]) <= effort->budget_ns;
        if (is_affordable && !request->keeps_state[i] && last > end)
            end = last;
    }
    return end;
}
