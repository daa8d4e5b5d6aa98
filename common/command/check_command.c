/* twinbench check */
#include "base/files.h"
#include "base/phrase.h"
#include "base/terminal.h"
#include "command/measuring.h"
#include "draft/tokens.h"
#include "draft/twin_sources.h"
#include "units/quantity.h"
#include "verify/bare_launch.h"
#include "verify/inspect.h"
#include "verify/limits.h"
#include "verify/sanitizer.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Platforms platforms;
    Math math;
    const Arguments *deep; /* the command line, with --deep; or NULL */
    bool watched;          /* a tool was run, of those for this case */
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

static bool is_passed(const KernelCall *call, size_t buffer)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].kind == ARGUMENT_BUFFER && call->arguments[i].buffer == buffer)
            return true;
    return false;
}

static void say_each(Checker *checker, const char *name, const Strings *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        say(checker, i ? "" : name, notes->items[i]);
}

static void check_side(Checker *checker, const Side *side, Inspection *found)
{
    const KernelCall *call = &side->steps->call;
    Error error;
    Status status = inspect_source(&checker->platforms, side->steps->source, call, checker->math,
                                   checker->arena, found, &error);
    judge(checker, side->name, status,
          arena_printf(checker->arena, "%s compiles, and takes the %zu arguments given",
                       call->kernel, call->argument_count),
          &error);
    if (found->flags && *found->flags)
        say(checker, "", arena_printf(checker->arena, "flags %s", found->flags));
    check_element_sizes(side, found, checker->arena, &found->notes);
    say_each(checker, "", &found->notes);
    for (size_t i = 0; i < side->buffer_count; i++)
        if (buffer_is_output(&side->buffers[i]) && !is_passed(call, i))
            say(checker, "",
                arena_printf(checker->arena, "Warning: the call does not pass the output %s.",
                             side->buffers[i].name));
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

/* Says nothing of twins that fit each other. */
static void compare_twins(Checker *checker, const Side *side, const Inspection twins[API_COUNT])
{
    Arena *arena = checker->arena;
    const char *cuda = twins[API_CUDA].precision, *opencl = twins[API_OPENCL].precision;
    if (cuda && opencl && !same_string(cuda, opencl))
        say(checker, "precision",
            arena_printf(arena,
                         "Warning: the twins' precisions differ: %s in CUDA, and %s in OpenCL.",
                         cuda, opencl));
    Strings notes = {0};
    Error error;
    Status status = check_twin_sizes(side, twins, arena, &notes, &error);
    if (status != STATUS_OK)
        judge(checker, "elements", status, NULL, &error);
    const Step *step = side->steps;
    const char *warnings[] = {twins_unequal_local(step->source, &step->call, arena),
                              twins_unlike_bindings(step->source, &step->call, arena)};
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i])
            strings_printf(&notes, arena, "Warning: %s.", warnings[i]);
    say_each(checker, "twins", &notes);
}

/* The same command line, but for one bare launch. */
static Strings launch_command(const Arguments *arguments, size_t index, Api api, Arena *arena)
{
    Strings words = {0};
    const char *self = path_real("/proc/self/exe", arena);
    strings_add(&words, arena, self ? self : "twinbench");
    strings_add(&words, arena, "check");
    for (size_t i = 0; i < arguments->names.count; i++)
        if (!same_string(arguments->names.items[i], "deep"))
            strings_printf(&words, arena, "--%s=%s", arguments->names.items[i],
                           arguments->values.items[i]);
    strings_printf(&words, arena, "--launch=%s,%zu", API_NAMES[api], index + 1);
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *operand = arguments->operands.items[i];
        strings_printf(&words, arena, "%s%s", *operand == '-' ? "./" : "", operand);
    }
    return words;
}

/* FILE:LINE, and the line itself if the file can be found. */
static const char *quote_place(Place place, const Source *source, Arena *arena)
{
    const char *path = path_join(path_folder(source->path, arena), place.file, arena);
    Text text = {0};
    Error unread;
    file_read(path, LARGEST_SOURCE, &text, &unread);
    const char *at = text_finish(&text, arena);
    for (unsigned long line = 1; line < place.line && *at; line++) {
        at += strcspn(at, "\n");
        at += *at != '\0';
    }
    return arena_printf(arena, "%s:%lu%s%s", path_name(place.file), place.line, *at ? ": " : "",
                        phrase_trim(at, at + strcspn(at, "\r\n"), arena));
}

static void say_faults(Checker *checker, Api api, const Faults *faults, const Source *source)
{
    for (const Fault *fault = faults->items; fault < faults->items + faults->count; fault++) {
        say(checker, "", arena_printf(checker->arena, "%s: %s", SANITIZER_NAMES[api], fault->what));
        for (size_t i = 0; i < fault->place_count; i++)
            text_add_wrapped(&checker->out, "              ",
                             quote_place(fault->places[i], source, checker->arena));
    }
}

/* One tool is enough to pass, so a missing one is only named. */
static void check_deeply(Checker *checker, size_t index, const Side *side)
{
    Arena *arena = checker->arena;
    Api api = side->target.api;
    const char *program;
    Faults faults = {0};
    Error error;
    if (sanitizer_find(api, &checker->platforms, arena, &program, &error) != STATUS_OK) {
        say(checker, "deep", arena_printf(arena, "not checked: %s", error.message));
        return;
    }
    checker->watched = true;
    output_text(&checker->out); /* what follows may be slow */
    fflush(stdout);
    Strings command = launch_command(checker->deep, index, api, arena);
    Status status = sanitizer_run(api, program, &command, arena, &faults, &error);
    if (faults.count)
        status = FAIL(&error, STATUS_CHECK, "%s found %zu fault%s in %s", SANITIZER_NAMES[api],
                      faults.count, faults.count == 1 ? "" : "s", side->steps->call.kernel);
    judge(checker, "deep", status,
          arena_printf(arena, "%s found no %s in one launch", SANITIZER_NAMES[api],
                       SANITIZER_SEEKS[api]),
          &error);
    say_faults(checker, api, &faults, side->steps->source);
}

static void check_case(Checker *checker, size_t index, const Case *model)
{
    Inspection twins[API_COUNT] = {0};
    text_add_wrapped(&checker->out, "", model->name);
    for (Api api = 0; api < API_COUNT; api++)
        if (model->sides[api].step_count)
            check_side(checker, &model->sides[api], &twins[api]);
    if (model->sides[API_CUDA].step_count && model->sides[API_OPENCL].step_count)
        compare_twins(checker, model->sides, twins);
    check_geometry(checker, model->sides);
    if (!checker->deep)
        return;
    checker->watched = false;
    for (Api api = 0; api < API_COUNT; api++)
        if (twins[api].call)
            check_deeply(checker, index, &model->sides[api]);
    if (!checker->watched)
        judge(checker, "deep", STATUS_UNAVAILABLE, NULL, &(Error){"no tool could run the case"});
}

/* --launch API[,CASE] */
static Status launch_one(const char *which, const Plan *plan, Math math, double timeout_ns,
                         Arena *arena, Error *error)
{
    char *number = arena_string(arena, which);
    const char *name = strsep(&number, ",");
    size_t api;
    uint64_t place = 1;
    TRY(option_blame(choose_name("API", name, API_NAMES, API_COUNT, &api, error), "launch", error));
    if (number)
        TRY(option_blame(parse_count(number, 1, plan->count, &place, error), "launch", error));
    const Case *model = &plan->cases[place - 1];
    if (!model->sides[api].step_count)
        return FAIL(error, STATUS_USAGE, "%s has no [%s] section", model->name, API_NAMES[api]);
    TRY(bare_launch(&model->sides[api], math, timeout_ns, arena, error));
    puts(BARE_LAUNCH_ENDED);
    return STATUS_OK;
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
    const char *launch = option_value(arguments, "launch");
    bool deep = option_value(arguments, "deep");
    double timeout_ns;
    TRY(option_timeout(arguments, &timeout_ns, error));
    if (deep && launch)
        return FAIL(error, STATUS_USAGE, "--deep makes its own launches, so --launch cannot apply");
    TRY(targets_parse(NULL, arena, &plan.targets, error));
    TRY(plan_add(&plan, &arguments->operands, &sets, arena, error));
    for (size_t i = 0; i < plan.count; i++)
        if (!plan.cases[i].path)
            return FAIL(error, STATUS_USAGE, "%s is a workload, and check takes case files",
                        plan.cases[i].name);
    if (!plan.targets.by_default)
        return FAIL(error, STATUS_USAGE,
                    "check has no first and second side; use --set NAME=VALUE");
    if (launch)
        return launch_one(launch, &plan, (Math)math, timeout_ns, arena, error);
    Checker *checker = arena_allocate(arena, 1, sizeof *checker);
    *checker = (Checker){.arena = arena, .math = (Math)math, .deep = deep ? arguments : NULL};
    for (size_t i = 0; i < plan.count; i++) {
        check_case(checker, i, &plan.cases[i]);
        output_text(&checker->out);
    }
    error_set(error, "%s", text_finish(&checker->failures, arena));
    return checker->status;
}

const Command COMMAND_CHECK = {
    .name = "check",
    .operands = "CASE.ini...",
    .summary = "Compile a case's kernels, and check their arguments and geometry",
    .details = "It needs no GPU: nvcc compiles one side, and any OpenCL device the other.\n"
               "Only --deep and --launch run the case's code. compute-sanitizer needs a GPU, and "
               "Oclgrind none.",
    .example = "twinbench check port.ini\n"
               "twinbench check port.ini --deep --set n=1000",
    .options =
        (const Option[]){
            {"set", "NAME=VALUE", "override one of the case's values"},
            OPTION_MATH,
            {"deep", NULL, "seek bad accesses and races, with compute-sanitizer and Oclgrind"},
            {"launch", "API[,CASE]", "only launch one side once, for a debugger or another tool"},
            OPTION_TIMEOUT,
            {0}},
    .run = run,
};
