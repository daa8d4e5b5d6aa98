#include "run/side_facts.h"

#include "backend/platform.h"
#include "base/random.h"
#include "source/binary.h"
#include "source/files.h"
#include "source/parameters.h"
#include "workload/fft_reference.h"

#include <inttypes.h>
#include <string.h>

size_t result_add_target(Result *result, TargetName name, const DeviceInfo *info)
{
    Target target = {.name = result_keep(result, target_label(name)),
                     .api = API_NAMES[name.api],
                     .device = TARGET_UNAVAILABLE};
    if (*info->name.text) {
        target.device = result_keep(result, info->name);
        target.kind = DEVICE_KIND_NAMES[info->kind];
        target.identity = result_keep(result, *info->uuid.text ? info->uuid : info->pci);
        target.driver = result_keep(result, info->driver);
        target.toolkit = result_keep(result, info->toolkit);
        target.l2_bytes = (double)info->l2_bytes;
    }
    return result_target(result, &target);
}

void side_fail(SideResult *side, Status status, const char *message, Arena *arena)
{
    side->status = status == STATUS_CHECK         ? SIDE_WRONG
                   : status == STATUS_UNAVAILABLE ? SIDE_UNSUPPORTED
                                                  : SIDE_FAILED;
    side->exit_code = status;
    side->message = arena_string(arena, message);
    side->verification = NULL;
    side->matched = MATCHED_UNSET;
    side->figures = (Figures){0};
    side->step_count = 0;
    memset(side->clocks, 0, sizeof side->clocks);
}

static void add_once(Strings *strings, const char *string, Arena *arena)
{
    if (string && !strings_contain(strings, string))
        strings_add(strings, arena, string);
}

const char *of_first_launch(const Step *step, const char *text, Arena *arena)
{
    return step->name ? arena_printf(arena, "%s%s: %s", step->name,
                                     step->launch_varies ? ", at first" : "", text)
                      : text;
}

void side_set_launch(SideResult *side, const Launch *launch, Arena *arena)
{
    side->launch = arena_string(arena, launch_format(launch).text);
    side->items = arena_string(arena, shape_format(launch_items(launch)).text);
    side->group =
        launch->group_auto ? "auto" : arena_string(arena, shape_format(launch->group).text);
}

static void set_exact(SideResult *side, const char *name, double value, Arena *arena)
{
    figures_set(&side->figures, arena, name, estimate_exact(value));
}

/* A transfer moves its bytes once. On the device they are read and then written. */
static void set_sizes(SideResult *side, const BufferSpec *buffers, const Step *step, Arena *arena)
{
    const BufferSpec *from = &buffers[step->from], *to = &buffers[step->to];
    bool on_device = from->memory == MEMORY_DEVICE && to->memory == MEMORY_DEVICE;
    double bytes = (double)(buffer_bytes(from) + (on_device ? buffer_bytes(to) : 0));
    set_exact(side, FIGURE_TRAFFIC, bytes, arena);
    if (on_device)
        set_exact(side, FIGURE_FOOTPRINT, bytes, arena);
    if (step->kind != STEP_FFT)
        return;
    set_exact(side, FIGURE_FLOPS, fft_flops(&step->fft), arena);
    side->precision = step->fft.is_double ? "double" : "single";
}

/* Leaves out -I: the contents of headers identify the code, and their folders do not. */
static uint64_t hash_flags(uint64_t hash, const Strings *flags)
{
    for (size_t i = 0; i < flags->count; i++)
        if (!flag_value(flags, &i, "-I"))
            hash = hash_bytes(hash, flags->items[i], strlen(flags->items[i]) + 1);
    return hash;
}

/* The call, with checksums of the file and then of its headers and flags. Results that have only
 * the first checksum are matched on that. */
static const char *describe_code(const Step *step, const JobFacts *facts, Arena *arena)
{
    const KernelCall *call = &step->call;
    Text text = {0};
    bool has_file = step->source->path && source_read(step->source, step->source->path, SIZE_MAX,
                                                      &text, &(Error){""}) == STATUS_OK;
    uint64_t hash = hash_bytes(HASH_START, text.bytes, text.length);
    text_release(&text);
    Strings names = {0};
    for (size_t i = 0; i < call->argument_count; i++)
        strings_add(&names, arena, call->arguments[i].name ? call->arguments[i].name : "");
    return has_file ? arena_printf(arena, "%s(%s) %016" PRIx64 "+%016" PRIx64, call->kernel,
                                   strings_join(&names, ", ", arena), hash,
                                   hash_flags(facts->files_hash, &step->source->flags))
                    : NULL;
}

static const char *joined(const Strings *parts, Arena *arena)
{
    return parts->count ? strings_join(parts, "; ", arena) : NULL;
}

static void set_code(SideResult *side, const PreparedSide *prepared, Math math, Arena *arena)
{
    Strings code = {0}, flags = {0}, rounding = {0};
    bool is_compiled = true; /* and so has whatever math its compiler was asked for */
    if (side_is_sequence(prepared->side))
        strings_printf(&code, arena, "%zu launches", prepared->steps.count);
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const JobFacts *facts = prepared_facts(prepared, i);
        add_once(&code, describe_code(prepared->firsts.items[i].step, facts, arena), arena);
        add_once(&flags, facts->flags, arena);
        add_once(&rounding, rounding_that_matters(facts->rounding, facts->ptx, facts->entry),
                 arena);
        const Source *source = prepared->firsts.items[i].step->source;
        is_compiled &= source && source->path && path_is_binary(source->path);
        if (facts->precision && !same_string(side->precision, "double"))
            side->precision = arena_string(arena, facts->precision);
    }
    side->code = joined(&code, arena);
    side->math = is_compiled ? NULL : MATH_NAMES[math];
    side->flags = joined(&flags, arena);
    side->rounding = joined(&rounding, arena);
    const JobFacts *facts = prepared_facts(prepared, 0);
    if (facts->registers && prepared->firsts.count == 1) {
        set_exact(side, FIGURE_REGISTERS, (double)facts->registers, arena);
        set_exact(side, FIGURE_SHARED, (double)facts->shared_bytes, arena);
    }
}

/* Each step's first launch, and the items of them all. */
static void set_sequence(SideResult *side, const PreparedSide *prepared, Arena *arena)
{
    Strings launches = {0}, items = {0}, groups = {0};
    bool any_auto = false;
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const Step *step = prepared->firsts.items[i].step;
        side_set_launch(side, &prepared_facts(prepared, i)->launch, arena);
        strings_add(&launches, arena, of_first_launch(step, side->launch, arena));
        strings_printf(&items, arena, "%s: %s", step->name, side->items);
        strings_printf(&groups, arena, "%s: %s", step->name, side->group);
        any_auto |= step->call.launch.group_auto;
    }
    uint64_t total = 0;
    side->step_count = prepared->side->step_names.count;
    side->steps = arena_allocate(arena, side->step_count, sizeof *side->steps);
    for (size_t i = 0; i < side->step_count; i++)
        side->steps[i].name = arena_string(arena, prepared->side->step_names.items[i]);
    for (size_t i = 0; i < prepared->steps.count; i++) {
        const Step *step = prepared->steps.items[i].step;
        side->steps[step->id].launches++;
        total += step->kind == STEP_KERNEL ? shape_total(launch_items(&step->call.launch)) : 0;
    }
    strings_printf(&items, arena, "%" PRIu64 " in all", total);
    side->launch = joined(&launches, arena);
    side->items = joined(&items, arena);
    side->group = any_auto ? "auto" : joined(&groups, arena);
}

void side_set_job(SideResult *side, const PreparedSide *prepared, Math math, Arena *arena)
{
    const Step *step = prepared->firsts.items->step;
    const JobFacts *facts = prepared_facts(prepared, 0);
    side->cached = true;
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        notes_append(&side->notes, arena, &prepared_facts(prepared, i)->notes);
        side->cached &= prepared_facts(prepared, i)->cached;
    }
    notes_append(&side->notes, arena, &prepared->side->notes);
    notes_append(&side->notes, arena, &prepared->notes);
    side_set_once(side, CLOCK_PREPARE, prepared->prepare_ns, arena);
    side->library = arena_string(arena, facts->library);
    side->plan = arena_string(arena, facts->plan);
    if (side_is_sequence(prepared->side))
        set_sequence(side, prepared, arena);
    else if (step->kind == STEP_KERNEL)
        side_set_launch(side, &facts->launch, arena);
    else
        set_sizes(side, prepared->side->buffers, step, arena);
    if (prepared->side->describes_code)
        set_code(side, prepared, math, arena);
}

void side_set_once(SideResult *side, Clock clock, double ns, Arena *arena)
{
    side->clocks[clock] = (Series){true, estimate_exact(ns), arena_copy(arena, &ns, sizeof ns), 1};
}
