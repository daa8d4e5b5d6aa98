/* `count`: the counting loop, checked against the same loop on the host. */
#include "workload/builtin.h"
#include "workload/recurrence.h"

#include <inttypes.h>

enum { SEEDS = 16 }; /* as in the kernel: few, so that the host need not repeat every thread */

static Status verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    const uint32_t *out = contents[0];
    size_t threads = side->buffers[0].count / 2;
    uint32_t steps =
        (uint32_t)(params_number(&side->params, "outer") * params_number(&side->params, "inner"));
    uint32_t states[SEEDS] = {0};
    for (size_t i = 0; i < threads; i++) {
        if (i < SEEDS)
            states[i] = recurrence_after((uint32_t)i, steps);
        if (out[2 * i] != steps)
            return FAIL(error, STATUS_CHECK, "thread %zu counted to %" PRIu32 ", not %" PRIu32, i,
                        out[2 * i], steps);
        if (out[2 * i + 1] != states[i % SEEDS])
            return FAIL(error, STATUS_CHECK,
                        "thread %zu's recurrence is %" PRIu32 ", and the host's %" PRIu32, i,
                        out[2 * i + 1], states[i % SEEDS]);
    }
    text_printf(&finding->summary, "the count, %" PRIu32 ", and the recurrence match the host's",
                steps);
    return STATUS_OK;
}

static Status build(Builder *builder, Error *error)
{
    uint64_t outer, inner;
    Launch launch;
    TRY(take_count(builder, "outer", UINT32_MAX, &outer, error));
    TRY(take_count(builder, "inner", UINT32_MAX, &inner, error));
    if (outer * inner > UINT32_MAX)
        return FAIL(error, STATUS_USAGE, "outer x inner is %" PRIu64 ", which overflows %s",
                    outer * inner, "the 32-bit count");
    TRY(take_launch(builder, &launch, error));
    BufferSpec out = {.name = "out", .role = ROLE_OUT, .type = type_of(SCALAR_UINT, 1)};
    TRY(add_buffer(builder, out, shape_total(launch_items(&launch)), 2, error));
    uint32_t bounds[] = {(uint32_t)outer, (uint32_t)inner};
    Argument arguments[] = {argument_buffer(0), argument_value(&bounds[0], sizeof bounds[0]),
                            argument_value(&bounds[1], sizeof bounds[1])};
    builder->side->checks.verify = verify;
    return add_kernel(builder, "count", "count", &launch, arguments, COUNT_OF(arguments), error);
}

const Builtin BUILTIN_COUNT = {
    "count", {{"outer", "232"}, {"inner", "512"}, {"grid", "1"}, {"block", "1"}}, build};
