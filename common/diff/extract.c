#include "diff/extract.h"

#include "base/files.h"
#include "base/phrase.h"
#include "case/case_writer.h"
#include "source/binary.h"
#include "source/mangled.h"

#include <ctype.h>
#include <string.h>

/* Where the files of a case in memory seem to be. */
static const char FOLDER[] = "/recorded";

static bool holds_address(const RecordedLaunch *launch, const void *bytes, uint64_t size)
{
    for (uint64_t at = 0, word; bytes && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        for (size_t i = 0; i < launch->snapshot_count; i++) {
            const Allocation *target = launch->snapshots[i].allocation;
            if (target->address && word - target->address <= target->size)
                return true;
        }
    }
    return false;
}

/* What the launch uses that a case would leave out; or NULL. */
static const char *left_out(const RecordedLaunch *launch)
{
    const RecordedCall *call = launch->call;
    if (call->global_offset[0] || call->global_offset[1] || call->global_offset[2])
        return FEATURE_NAMES[FEATURE_GLOBAL_OFFSET];
    if (call->attributes.is_cooperative || call->attributes.cluster[0])
        return FEATURE_NAMES[FEATURE_COOPERATIVE];
    if (call->kernel->code && call->kernel->code->kind == CODE_LINKED)
        return "a program that was linked from parts";
    for (size_t i = 0; i < call->argument_count; i++) {
        if (call->arguments[i].kind == PASSED_VIEW)
            return FEATURE_NAMES[FEATURE_IMAGES];
        if (holds_address(launch, call->arguments[i].bytes, call->arguments[i].size))
            return FEATURE_NAMES[FEATURE_POINTERS_IN_STRUCTS];
    }
    for (size_t i = 0; i < call->reached_count; i++)
        if (!call->reached[i]->symbol)
            return FEATURE_NAMES[FEATURE_POINTERS_IN_STRUCTS];
    for (const Snapshot *at = launch->snapshots; at < launch->snapshots + launch->snapshot_count;
         at++)
        if (holds_address(launch, at->before->stored, at->before->size) ||
            holds_address(launch, at->after->stored, at->after->size))
            return FEATURE_NAMES[FEATURE_POINTERS_IN_BUFFERS];
    return NULL;
}

static Status check_launch(const Event *launch, Error *error)
{
    const RecordedCall *call = launch->launch.call;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (call->unreplayable >> feature & 1)
            return FAIL(error, STATUS_UNAVAILABLE, "it uses %s, which a case cannot hold",
                        FEATURE_NAMES[feature]);
    const char *missing = left_out(&launch->launch);
    if (missing)
        return FAIL(error, STATUS_UNAVAILABLE, "it uses %s, which a case cannot hold", missing);
    if (!call->kernel->code)
        return FAIL(error, STATUS_UNAVAILABLE, "its code was not seen");
    bool has_memory = false;
    for (size_t i = 0; i < call->argument_count; i++)
        has_memory |= call->arguments[i].kind == PASSED_POINTER;
    return has_memory && !launch_is_stored(launch)
               ? FAIL(error, STATUS_UNAVAILABLE, "its data was not kept")
               : STATUS_OK;
}

Status extract_check(const Diff *diff, const LaunchPair *pair, Error *error)
{
    for (size_t side = 0; side < 2 && pair->launches[side]; side++)
        TRY(error_within(check_launch(pair->launches[side], error), error, "launch %u of %s: ",
                         pair->launches[side]->launch.number, diff->titles[side]));
    return STATUS_OK;
}

static bool is_null(const RecordedArgument *argument)
{
    static const char ZEROS[sizeof(uint64_t)];
    return argument->kind == PASSED_NULL ||
           (argument->kind == PASSED_POINTER && argument->size == 0) ||
           (argument->kind == PASSED_VALUE && argument->size == sizeof ZEROS &&
            memcmp(argument->bytes, ZEROS, sizeof ZEROS) == 0);
}

/* The source's name lets the case be pointed at that source. An overloaded one would not do. */
static const char *name_for_call(const RecordedKernel *kernel, Arena *arena)
{
    const char *name = demangle(kernel->name, arena).name, *symbol;
    Binary binary = {kernel->code->bytes, kernel->code->size};
    Error unknown;
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_:<>,*&+-() ", *at))
            return kernel->name;
    return binary_find_kernel(binary, name, arena, &symbol, &unknown) == STATUS_OK &&
                   same_string(symbol, kernel->name)
               ? name
               : kernel->name;
}

/* The headers get a folder for each side and names that do not tell the side, so that two equal
 * sources stay equal. */
static Status make_source(const Code *code, const char *name, Arena *arena, Source *source,
                          Error *error)
{
    const char *headers = arena_printf(arena, "%s-headers", name);
    TRY(code_source(code, path_join(FOLDER, headers, arena), "header", arena, source, error));
    SourceFile *files = arena_copy(arena, source->files, source->file_count * sizeof *files);
    source->path = files->path =
        arena_printf(arena, "%s/%s%s", FOLDER, name, strrchr(files->path, '.'));
    source->folder = FOLDER;
    source->files = files;
    if (source->file_count > 1)
        strings_printf(&source->flags, arena, "-I%s", headers);
    return STATUS_OK;
}

static Status make_call(const CaseData *data, size_t side, KernelCall *call, Error *error)
{
    static const uint64_t NOWHERE = 0;
    const RecordedCall *recorded = data->pair->launches[side]->launch.call;
    const Kernel *kernel = data->pair->kernels->kernels[side];
    *call = (KernelCall){
        recorded->kernel->code->kind == CODE_CUBIN ? name_for_call(recorded->kernel, data->arena)
                                                   : recorded->kernel->name,
        recorded->launch, data->passed[side], .argument_count = recorded->argument_count};
    for (size_t i = 0; i < call->argument_count; i++) {
        const RecordedArgument *argument = &recorded->arguments[i];
        if (call->arguments[i].name)
            continue;
        if (argument->kind != PASSED_LOCAL && !is_null(argument))
            return FAIL(error, STATUS_UNAVAILABLE, "argument %zu of %s was not recorded", i + 1,
                        kernel->name);
        call->arguments[i] =
            argument->kind == PASSED_LOCAL
                ? (Argument){ARGUMENT_LOCAL, "local", type_of(SCALAR_UNKNOWN, 1),
                             .size = argument->size}
                : (Argument){ARGUMENT_NULL, "NULL", .bytes = &NOWHERE, .size = sizeof NOWHERE};
    }
    /* A variable whose name is no identifier is one of the compiler's own constants. */
    for (size_t i = 0; i < kernel->operand_count; i++) {
        Argument symbol = data->passed[side][i];
        if (kernel->operands[i].kind != OPERAND_SYMBOL || !symbol.name ||
            !is_identifier(kernel->operands[i].symbol))
            continue;
        symbol.name = kernel->operands[i].symbol;
        symbol.size = buffer_bytes(&data->shared.buffers[symbol.buffer]);
        *ARENA_PUSH(data->arena, call->symbols, call->symbol_count) = symbol;
    }
    return STATUS_OK;
}

static Status make_side(const CaseData *data, size_t index, Side *side, Error *error)
{
    Arena *arena = data->arena;
    const RecordedCall *recorded = data->pair->launches[index]->launch.call;
    Step *step = arena_allocate(arena, 1, sizeof *step);
    step->source = arena_allocate(arena, 1, sizeof *step->source);
    *side = data->shared;
    side->target.api = recorded->launch.api;
    side->name = API_NAMES[side->target.api];
    side->steps = step;
    side->step_count = 1;
    TRY(make_source(recorded->kernel->code, data->diff->names[index], arena, step->source, error));
    TRY(make_call(data, index, &step->call, error));
    strings_add(&step->source->kernels, arena, step->call.kernel);
    return STATUS_OK;
}

/* In one API the sides are variants, and in two they are twins. */
static void relate_sides(const Diff *diff, Side sides[2], Arena *arena)
{
    for (size_t i = 0; i < 2; i++) {
        Step *own = sides[i].steps, *other = sides[!i].steps;
        if (!shape_equal(launch_items(&own->call.launch), launch_items(&other->call.launch)))
            sides[i].checks.geometry = ANY_GEOMETRY;
        if (sides[0].target.api == sides[1].target.api) {
            sides[i].variant = diff->names[i];
            sides[i].name = arena_printf(arena, "%s-%s", sides[i].name, sides[i].variant);
        } else {
            own->twin = &other->call.launch;
            own->call.twin = &other->call;
            own->call.twin_source = other->source;
        }
    }
}

Status extract_case(CaseData *data, Case *model, Error *error)
{
    TRY(extract_check(data->diff, data->pair, error));
    TRY(case_data_make(data, error));
    *model = (Case){.name = "replay",
                    .stem = "replay",
                    .sides = arena_allocate(data->arena, 2, sizeof(Side)),
                    .side_count = data->pair->launches[1] ? 2 : 1,
                    .isolated = true};
    for (size_t i = 0; i < model->side_count; i++)
        TRY(make_side(data, i, &model->sides[i], error));
    if (model->side_count == 2)
        relate_sides(data->diff, model->sides, data->arena);
    return STATUS_OK;
}

static const char *introduction(const Diff *diff, const LaunchPair *pair, Arena *arena)
{
    uint32_t number = pair->launches[0]->launch.number;
    const char *what =
        pair->launches[1]
            ? arena_printf(
                  arena,
                  "Launch %u of %s and launch %u of %s, as recorded. Both get the inputs of %s.",
                  number, diff->titles[0], pair->launches[1]->launch.number, diff->titles[1],
                  diff->titles[0])
            : arena_printf(
                  arena,
                  "Launch %u as it was recorded, with its inputs and the outputs that it gave.",
                  number);
    return arena_printf(
        arena, "; %s\n; To try a fix, edit the code here, or set `file` to your own source.\n",
        what);
}

Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error)
{
    Arena arena = {0};
    CaseData data = {diff, pair, .for_file = true, .arena = &arena};
    Case model;
    Status status = extract_case(&data, &model, error);
    if (status == STATUS_OK && data.uncompared)
        status = FAIL(error, STATUS_UNAVAILABLE,
                      "%s differs, but the two kernels hold it in different types or places, so a "
                      "case of both would not compare it; extract each recording alone",
                      data.uncompared);
    if (status == STATUS_OK)
        status = case_write(&model, introduction(diff, pair, &arena),
                            path_join(folder, EXTRACTED_CASE, &arena), error);
    arena_release(&arena);
    return status;
}
