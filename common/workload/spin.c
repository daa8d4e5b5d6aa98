/* `spin`: a kernel of known length, which proves the clocks. */
#include "units/quantity.h"
#include "units/units.h"
#include "workload/builtin.h"

#include <math.h>

static const double LONGEST_NS = 1e9; /* a display's watchdog ends a kernel after a few seconds */

/* Running over is no fault: the GPU may have been lent to another process. */
static Status verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    double elapsed_ns = (double)*(const uint64_t *)contents[0];
    double duration_ns = params_number(&side->params, "duration");
    if (elapsed_ns < duration_ns || elapsed_ns > duration_ns + 10 * LONGEST_NS)
        return FAIL(error, STATUS_CHECK, "the kernel's own timer says %s, not %s",
                    format_time(elapsed_ns).text, format_time(duration_ns).text);
    text_printf(&finding->summary, "the kernel's own timer confirms its length");
    return STATUS_OK;
}

static Status build(Builder *builder, Error *error)
{
    const char *value = builder_value(builder, "duration");
    PastedTime time = {0};
    if (!same_string(value, "0")) /* which is the same in every unit */
        TRY(error_within(parse_time(value, 0, &time, error), error, "duration: "));
    if (time.ns < 0 || time.ns > LONGEST_NS)
        return FAIL(error, STATUS_USAGE, "duration: '%s' is not from 0 to 1 s", value);
    uint64_t duration_ns = (uint64_t)llround(time.ns);
    params_set_number(&builder->side->params, builder->arena, "duration", (double)duration_ns);

    BufferSpec elapsed = {.name = "elapsed", .role = ROLE_OUT, .type = type_of(SCALAR_ULONG, 1)};
    TRY(add_buffer(builder, elapsed, 1, 1, error));
    Launch launch = launch_cuda((Shape){{1, 1, 1}}, (Shape){{1, 1, 1}});
    Argument arguments[] = {argument_buffer(0), argument_value(&duration_ns, sizeof duration_ns),
                            argument_value(&(uint32_t){0}, sizeof(uint32_t))};
    builder->side->records_on_request = true;
    builder->side->needs_kernel_timer = true;
    builder->side->checks.verify = verify;
    return add_kernel(builder, "spin", "spin", &launch, arguments, COUNT_OF(arguments), error);
}

const Builtin BUILTIN_SPIN = {"spin", {{"duration", "100us"}}, build};
