/* twinbench check */
#include "base/terminal.h"
#include "command/measuring.h"
#include "verify/limits.h"

typedef struct {
    Arena *arena;
    Platforms platforms;
    Math math;
    Text out;
    Status status; /* the worst so far */
    Text failures;
} Checker;

static void say(Checker *checker, const char *name, const char *text)
{
    text_add_wrapped(&checker->out, label_printf("  %-10s", name).text, text);
}

static void judge(Checker *checker, const char *name, Status status, const char *fine,
                  const Error *error)
{
    say(checker, name,
        status == STATUS_OK            ? fine
        : status == STATUS_UNAVAILABLE ? "not checked"
                                       : "not ok");
    if (status == STATUS_OK)
        return;
    text_printf(&checker->failures, "%s%s: %s", checker->status ? "\n" : "", name, error->message);
    checker->status = status_worst(checker->status, status);
}

/* nvcc needs no device. OpenCL's compiler belongs to one, and any will do. */
static Status open_compiler(Checker *checker, Api api, const Backend **backend, Device **device,
                            Error *error)
{
    const Platform *platform = platform_get(&checker->platforms, api);
    *backend = platform->backend;
    if (api == API_CUDA ? !platform->backend : platform->status != STATUS_OK)
        return FAIL(error, STATUS_UNAVAILABLE, "%s", platform->error.message);
    return api == API_CUDA ? STATUS_OK : platform->backend->open(0, device, error);
}

static bool is_passed(const KernelCall *call, size_t buffer)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].kind == ARGUMENT_BUFFER && call->arguments[i].buffer == buffer)
            return true;
    return false;
}

/* Gives the precision of the kernel's parameters, or NULL. */
static const char *check_side(Checker *checker, const Side *side)
{
    const KernelCall *call = &side->steps->call;
    const Backend *backend;
    Device *device = NULL;
    JobSpec spec = {.call = call};
    Job *job = NULL;
    Error error;
    side->steps->source->math = checker->math;
    Status status = open_compiler(checker, side->target.api, &backend, &device, &error);
    if (status == STATUS_OK)
        status = backend->build(device, side->steps->source, &spec.program, &error);
    if (status == STATUS_OK)
        status = backend->prepare(device, &spec, NULL, &job, &error);
    judge(checker, side->name, status,
          arena_printf(checker->arena, "%s compiles, and takes the %zu arguments given",
                       call->kernel, call->argument_count),
          &error);
    const char *precision = NULL;
    if (status == STATUS_OK) {
        const JobFacts *facts = backend->describe(job);
        precision = arena_string(checker->arena, facts->precision);
        if (*facts->flags)
            say(checker, "", arena_printf(checker->arena, "flags %s", facts->flags));
        for (size_t i = 0; i < facts->notes.count; i++)
            say(checker, "", facts->notes.items[i]);
    }
    if (job)
        backend->release(job);
    if (spec.program)
        backend->release_program(spec.program);
    if (device)
        backend->close(device);
    for (size_t i = 0; i < side->buffer_count; i++)
        if (buffer_is_output(&side->buffers[i]) && !is_passed(call, i))
            say(checker, "",
                arena_printf(checker->arena, "Warning: the call does not pass the output %s.",
                             side->buffers[i].name));
    return precision;
}

static void check_geometry(Checker *checker, const Side sides[API_COUNT])
{
    Error error;
    Status status = STATUS_OK;
    for (Api api = 0; api < API_COUNT && status == STATUS_OK; api++) {
        const Step *step = sides[api].steps;
        LaunchLimits limits = launch_default_limits(api);
        if (sides[api].step_count)
            status = check_launch(&sides[api], step, &step->call.launch, &limits, &error);
    }
    const Launch *cuda = sides[API_OPENCL].steps->twin, *opencl = sides[API_CUDA].steps->twin;
    const char *fine = "legal";
    if (cuda && opencl && status == STATUS_OK)
        fine = launch_compare(cuda, opencl, true, &error) == STATUS_OK ? "equal"
               : launch_compare(cuda, opencl, false, &error) == STATUS_OK
                   ? "equal totals, in other groups"
                   : "unequal, which the case allows";
    judge(checker, "geometry", status, fine, &error);
    for (Api api = 0; api < API_COUNT; api++)
        if (sides[api].step_count)
            say(checker, "", launch_format(&sides[api].steps->call.launch).text);
}

static void check_case(Checker *checker, const Case *model)
{
    const char *precisions[API_COUNT] = {NULL};
    text_add_wrapped(&checker->out, "", model->name);
    for (Api api = 0; api < API_COUNT; api++)
        if (model->sides[api].step_count)
            precisions[api] = check_side(checker, &model->sides[api]);
    if (precisions[0] && precisions[1] && !same_string(precisions[0], precisions[1]))
        say(checker, "precision",
            arena_printf(checker->arena,
                         "Warning: the twins' precisions differ: %s in CUDA, and %s in OpenCL.",
                         precisions[API_CUDA], precisions[API_OPENCL]));
    check_geometry(checker, model->sides);
}

static Status run(Arguments *arguments, Error *error)
{
    Arena *arena = &arguments->arena;
    Strings sets = option_values(arguments, "set");
    Plan plan = {0};
    size_t math = MATH_DEFAULT;
    if (arguments->operands.count == 0)
        return FAIL(error, STATUS_USAGE, "check needs a case file; twinbench draft writes one");
    TRY(option_choice(arguments, "math", MATH_NAMES, MATH_COUNT, &math, error));
    TRY(targets_parse(NULL, arena, &plan.targets, error));
    TRY(plan_add(&plan, &arguments->operands, &sets, arena, error));
    for (size_t i = 0; i < plan.count; i++)
        if (!plan.cases[i].path)
            return FAIL(error, STATUS_USAGE, "%s is a workload, and check takes case files",
                        plan.cases[i].name);
    if (!plan.targets.by_default)
        return FAIL(error, STATUS_USAGE,
                    "check has no first and second side; use --set NAME=VALUE");
    Checker *checker = arena_allocate(arena, 1, sizeof *checker);
    *checker = (Checker){.arena = arena, .math = (Math)math};
    for (size_t i = 0; i < plan.count; i++) {
        check_case(checker, &plan.cases[i]);
        output_text(&checker->out);
    }
    error_set(error, "%s", text_finish(&checker->failures, arena));
    return checker->status;
}

const Command COMMAND_CHECK = {
    .name = "check",
    .operands = "CASE.ini...",
    .summary = "Compile a case's kernels, and check their arguments and geometry",
    .details = "It runs no kernel, and needs no GPU: nvcc compiles one side, and any OpenCL device "
               "the other.",
    .example = "twinbench check port.ini",
    .options = (const Option[]){{"set", "NAME=VALUE", "override one of the case's values"},
                                OPTION_MATH,
                                {0}},
    .run = run,
};
