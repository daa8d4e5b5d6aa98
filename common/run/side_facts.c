#include "run/side_facts.h"

#include "base/files.h"
#include "base/random.h"
#include "workload/fft_reference.h"

#include <inttypes.h>
#include <string.h>

void side_fail(SideResult *side, Status status, const char *message, Arena *arena)
{
    side->status = status == STATUS_CHECK         ? SIDE_WRONG
                   : status == STATUS_UNAVAILABLE ? SIDE_UNSUPPORTED
                                                  : SIDE_FAILED;
    side->exit_code = status;
    side->message = arena_string(arena, message);
    side->verification = NULL;
    side->figures = (Figures){0};
    memset(side->clocks, 0, sizeof side->clocks);
}

void side_note(SideResult *side, const char *sentence, Arena *arena)
{
    strings_add(&side->notes, arena, sentence);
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

/* Where headers are found is no part of the code: what they hold is. */
static uint64_t hash_flags(uint64_t hash, const Strings *flags)
{
    for (size_t i = 0; i < flags->count; i++) {
        const char *flag = flags->items[i];
        if (strncmp(flag, "-I", 2) == 0)
            i += !flag[2];
        else
            hash = hash_bytes(hash, flag, strlen(flag) + 1);
    }
    return hash;
}

/* Two case files may have one name, and one file may change between runs. Older results end before
 * the +, and match what begins as they do. */
static const char *describe_code(const Step *step, const JobFacts *facts, Arena *arena)
{
    const KernelCall *call = &step->call;
    Text source = {0}, code = {0};
    Error unread;
    if (!step->source->path ||
        file_read(step->source->path, SIZE_MAX, &source, &unread) != STATUS_OK) {
        text_release(&source);
        return NULL;
    }
    text_printf(&code, "%s(", call->kernel);
    for (size_t i = 0; i < call->argument_count; i++)
        text_printf(&code, "%s%s", i ? ", " : "",
                    call->arguments[i].name ? call->arguments[i].name : "");
    text_printf(&code, ") %016" PRIx64 "+%016" PRIx64,
                hash_bytes(HASH_START, source.bytes, source.length),
                hash_flags(facts->files_hash, &step->source->flags));
    text_release(&source);
    return text_finish(&code, arena);
}

void side_set_job(SideResult *side, const PreparedSide *prepared, Math math, Arena *arena)
{
    const Step *step = prepared->steps.items->step;
    const JobFacts *facts = prepared_facts(prepared, 0);
    for (size_t i = 0; i < facts->notes.count; i++)
        side_note(side, facts->notes.items[i], arena);
    side_set_once(side, CLOCK_PREPARE, prepared->prepare_ns, arena);
    side->cached = facts->cached;
    side->library = arena_string(arena, facts->library);
    side->plan = arena_string(arena, facts->plan);
    if (step->kind == STEP_KERNEL)
        side_set_launch(side, &facts->launch, arena);
    else
        set_sizes(side, prepared->side->buffers, step, arena);
    if (!prepared->side->describes_code)
        return;
    side->code = describe_code(step, facts, arena);
    side->math = MATH_NAMES[math];
    side->flags = arena_string(arena, facts->flags);
    side->rounding = arena_string(arena, facts->rounding);
    side->precision = arena_string(arena, facts->precision);
    if (facts->registers) {
        set_exact(side, FIGURE_REGISTERS, (double)facts->registers, arena);
        set_exact(side, FIGURE_SHARED, (double)facts->shared_bytes, arena);
    }
}

void side_set_once(SideResult *side, Clock clock, double ns, Arena *arena)
{
    side->clocks[clock] = (Series){true, estimate_exact(ns), arena_copy(arena, &ns, sizeof ns), 1};
}
