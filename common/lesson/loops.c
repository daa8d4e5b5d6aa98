#include "lesson/loops.h"

#include "base/host.h"
#include "workload/recurrence.h"

const char *const LOOP_NAMES[LOOP_COUNT] = {"count", "j", "i", "zero", "recurrence"};
const char *const OPTIMISER_NAMES[2] = {"on", "off"};

static Status build(Builder *builder, Error *error)
{
    size_t loop = 0, unoptimised = 0;
    uint64_t outer;
    TRY(take_choice(builder, "store", LOOP_NAMES, LOOP_COUNT, &loop, error));
    TRY(take_choice(builder, "optimiser", OPTIMISER_NAMES, COUNT_OF(OPTIMISER_NAMES), &unoptimised,
                    error));
    TRY(take_count(builder, "outer", UINT32_MAX / LOOP_INNER, &outer, error));
    uint32_t bounds[] = {(uint32_t)outer, LOOP_INNER};
    uint64_t stored[LOOP_COUNT] = {outer * LOOP_INNER, LOOP_INNER, outer, 0,
                                   recurrence_after(0, outer * LOOP_INNER)};
    BufferSpec out = {"out", ROLE_OUT, .type = type_of(SCALAR_UINT, 1),
                      .expected = {FILL_CONSTANT, .low = stored[loop]}};
    TRY(add_buffer(builder, out, 1, 1, error));

    const char *kernel = arena_printf(builder->arena, "store_%s", LOOP_NAMES[loop]);
    Launch launch = launch_cuda((Shape){{1, 1, 1}}, (Shape){{1, 1, 1}});
    Argument arguments[] = {argument_buffer(0), argument_value(&bounds[0], sizeof bounds[0]),
                            argument_value(&bounds[1], sizeof bounds[1])};
    TRY(add_kernel(builder, "dead_code", kernel, &launch, arguments, COUNT_OF(arguments), error));
    Source *source = builder->side->steps->source;
    if (unoptimised && builder->side->target.api == API_CUDA)
        *source = source_embedded(API_CUDA, "dead_code.unoptimised");
    else if (unoptimised)
        strings_add(&source->flags, builder->arena, "-cl-opt-disable");
    return STATUS_OK;
}

const Builtin BUILTIN_LOOPS = {
    "loops", {{"store", "count"}, {"optimiser", "on"}, {"outer", "232"}}, build};

static Status run_on_host(PreparedSide *prepared, double *ns, Error *error)
{
    const Params *params = &prepared->side->params;
    size_t loop;
    TRY(choose_name("store", params_text(params, "store"), LOOP_NAMES, LOOP_COUNT, &loop, error));
    bool optimised = same_string(params_text(params, "optimiser"), OPTIMISER_NAMES[0]);
    HostLoop *run = (optimised ? HOST_LOOPS_OPTIMISED : HOST_LOOPS_UNOPTIMISED)[loop];
    uint32_t outer = (uint32_t)params_number(params, "outer");
    uint64_t start = host_now_ns();
    uint32_t stored = run(outer, LOOP_INNER);
    *ns = host_since_ns(start);
    if (stored != (uint32_t)prepared->side->buffers[0].expected.low)
        return FAIL(error, STATUS_CHECK, "the host's loop stored %u", stored);
    return STATUS_OK;
}

Status loops_time_host(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    return lesson_sample(prepared, run_on_host, "host_ns", side, arena, error);
}
