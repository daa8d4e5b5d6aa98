#include "explain/explain.h"

#include "backend/parameters.h"
#include "base/host.h"
#include "explain/ptx.h"
#include "run/supervisor.h"

#include <string.h>

typedef struct {
    const Schedule *schedule;
    const Case *model; /* the worker changes its own copy of the steps */
    ProgressLine *progress;
} Explanation;

/* A case's own flags for math would override --math precise. */
static void drop_math_flags(Strings *flags)
{
    static const char *const MATH[] = {"use_fast_math", "-prec-div=",    "-prec-sqrt=",
                                       "-ftz=",         "-relaxed-math", "-unsafe-math",
                                       "-cl-denorms",   "-finite-math"};
    size_t kept = 0;
    for (size_t i = 0; i < flags->count; i++) {
        bool is_math = false;
        for (size_t j = 0; j < COUNT_OF(MATH); j++)
            is_math |= strstr(flags->items[i], MATH[j]) != NULL;
        if (!is_math)
            flags->items[kept++] = flags->items[i];
    }
    flags->count = kept;
}

static Status count_doubles(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    (void)error;
    const JobFacts *facts = prepared_facts(prepared, 0);
    const char *ptx = facts->ptx ? facts->ptx : prepared->side->steps->source->code;
    figures_set(&side->figures, arena, FIGURE_DOUBLES,
                estimate_exact((double)ptx_count_doubles(ptx, facts->entry)));
    return STATUS_OK;
}

/* Turns the OpenCL side into one that CUDA runs from OpenCL's PTX. */
static Status borrow_ptx(DeviceSet *devices, Side *side, Result *part, Error *error)
{
    Arena *arena = &part->arena;
    Step *step = side->steps;
    OpenDevice *device;
    PreparedSide prepared;
    TRY(device_set_open(devices, side->target, part, &device, error));
    Status status = prepared_build(&prepared, device, side, MATH_PRECISE, error);
    if (status == STATUS_OK)
        status = prepared_open(&prepared, false, error);
    const char *ptx = status ? NULL : arena_string(arena, prepared_facts(&prepared, 0)->ptx);
    prepared_close(&prepared);
    TRY(status);
    if (!ptx)
        return FAIL(error, STATUS_UNAVAILABLE, "only NVIDIA's OpenCL compiles to PTX");
    const KernelCall *opencl = arena_copy(arena, &step->call, sizeof step->call);
    TRY(ptx_call_for_cuda(&ptx, opencl, step->twin->group, arena, &step->call, error));
    *step->source = (Source){.code = ptx};
    step->twin = &opencl->launch;
    return STATUS_OK;
}

static Status swap_code(DeviceSet *devices, const Case *model, CaseOptions options, Result *part,
                        Error *error)
{
    size_t opencl = model->sides[0].target.api == API_OPENCL ? 0 : 1;
    if (model->sides[0].target.api == model->sides[1].target.api)
        return FAIL(error, STATUS_UNAVAILABLE, "it takes CUDA on one side and OpenCL on the other");
    TRY(borrow_ptx(devices, &model->sides[opencl], part, error));
    model->sides[opencl].target = model->sides[1 - opencl].target;
    options.afterwards = count_doubles;
    case_run(devices, model, &options, NULL, part);
    return STATUS_OK;
}

static Status experiment(void *context, Error *error)
{
    const Explanation *explanation = context;
    const Schedule *schedule = explanation->schedule;
    const Case *model = explanation->model;
    Arena arena = {0};
    Result part;
    DeviceSet *devices = device_set_for(&schedule->plan.targets, &arena);
    CaseOptions options = {schedule->options.rule, MATH_PRECISE, .cold = schedule->options.cold};
    for (size_t i = 0; i < model->side_count; i++)
        drop_math_flags(&model->sides[i].steps->source->flags);
    result_begin(&part, NULL);
    case_run(devices, model, &options, NULL, &part);
    worker_send(&part);
    result_begin(&part, NULL);
    Status status = swap_code(devices, model, options, &part, error);
    worker_send(&part);
    device_set_close(devices);
    arena_release(&arena);
    return status;
}

static void show_progress(void *context, const Watch *watch)
{
    (void)watch;
    progress_show(((Explanation *)context)->progress, "explaining the gap");
}

Status explain_case(const Schedule *schedule, const Case *model, ProgressLine *progress,
                    Result *result)
{
    CaseResult *entry = &result->cases[result->case_count - 1];
    if (entry->comparison_count == 0) {
        strings_add(&entry->notes, &result->arena,
                    "There is no gap to explain: that takes two sides that are both ok.");
        return STATUS_OK;
    }
    if (model->side_count > 2 || side_is_sequence(&model->sides[0]) ||
        side_is_sequence(&model->sides[1])) {
        strings_add(&entry->notes, &result->arena,
                    "The gap is not explained: that takes two sides, with one kernel each.");
        return STATUS_OK;
    }
    Explanation explanation = {schedule, model, progress};
    Result found;
    uint64_t start = host_now_ns();
    result_begin(&found, NULL);
    Ending ending =
        supervise(&(Task){experiment, show_progress, &explanation, schedule->timeout_ns}, &found);
    Experiments experiments = {.matched = found.case_count > 0 ? &found.cases[0] : NULL,
                               .swapped = found.case_count > 1 ? &found.cases[1] : NULL,
                               .cause = ending.status ? ending.cause.message : NULL};
    if (ending.status != STATUS_INTERRUPTED)
        gap_divide(entry, &experiments, &result->arena);
    result_release(&found);
    result_spend(result, "explain", start);
    return ending.status == STATUS_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
}
