#include "diff/extract.h"

#include "base/files.h"
#include "base/phrase.h"
#include "diff/case_code.h"
#include "diff/case_data.h"

#include <inttypes.h>
#include <string.h>

static Status check_launch(const Event *launch, Error *error)
{
    const RecordedCall *call = launch->launch.call;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (call->unreplayable >> feature & 1)
            return FAIL(error, STATUS_UNAVAILABLE, "it uses %s, which a case cannot hold",
                        FEATURE_NAMES[feature]);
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

static Status spell_arguments(const CaseData *data, const LaunchPair *pair, size_t side,
                              Strings *arguments, Error *error)
{
    const RecordedCall *call = pair->launches[side]->launch.call;
    for (size_t i = 0; i < call->argument_count; i++) {
        const RecordedArgument *argument = &call->arguments[i];
        if (data->names[side][i])
            strings_add(arguments, data->arena, data->names[side][i]);
        else if (argument->kind == PASSED_LOCAL)
            strings_printf(arguments, data->arena, "local(%" PRIu64 ")", argument->size);
        else if (is_null(argument))
            strings_add(arguments, data->arena, "NULL");
        else
            return FAIL(error, STATUS_UNAVAILABLE,
                        "argument %zu of %s is nothing that was recorded", i + 1,
                        pair->kernels->kernels[side]->name);
    }
    return STATUS_OK;
}

static const char *spell_sizes(Shape shape, int rank, Arena *arena)
{
    Strings sizes = {0};
    for (int i = 0; i < rank; i++)
        strings_printf(&sizes, arena, "%" PRIu64, shape.axis[i]);
    return strings_join(&sizes, ", ", arena);
}

static void add_launch(const Launch *launch, Strings *lines, Arena *arena)
{
    if (launch->api == API_CUDA) {
        strings_printf(lines, arena, "launch = %s", launch_format(launch).text);
        return;
    }
    int rank = launch_rank(launch);
    strings_printf(lines, arena, "global = %s", spell_sizes(launch->extent, rank, arena));
    strings_printf(lines, arena, "local = %s",
                   launch->group_auto ? "auto" : spell_sizes(launch->group, rank, arena));
}

static Status spell_side(const CaseData *data, const LaunchPair *pair, size_t side, Strings *lines,
                         Error *error)
{
    Arena *arena = data->arena;
    const RecordedCall *call = pair->launches[side]->launch.call;
    const Kernel *kernel = pair->kernels->kernels[side];
    Strings arguments = {0}, symbols = {0};
    CaseCode code;
    TRY(case_code_write(call->kernel, data->folder, data->diff->names[side], arena, &code, error));
    TRY(spell_arguments(data, pair, side, &arguments, error));
    strings_printf(lines, arena, "file = %s", code.file);
    if (*code.flags)
        strings_printf(lines, arena, "flags = %s", code.flags);
    strings_printf(lines, arena, "call = %s(%s)", code.kernel,
                   strings_join(&arguments, ", ", arena));
    add_launch(&call->launch, lines, arena);
    for (size_t i = 0; i < kernel->operand_count; i++)
        if (kernel->operands[i].kind == OPERAND_SYMBOL && data->names[side][i] &&
            is_identifier(kernel->operands[i].symbol))
            strings_printf(&symbols, arena, "%s=%s", kernel->operands[i].symbol,
                           data->names[side][i]);
    if (symbols.count)
        strings_printf(lines, arena, "symbols = %s", strings_join(&symbols, ", ", arena));
    return STATUS_OK;
}

static void add_section(Strings *parts, const char *heading, const Strings *lines, Arena *arena)
{
    if (lines->count)
        strings_printf(parts, arena, "[%s]\n%s\n", heading, strings_join(lines, "\n", arena));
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

static Status write_case(CaseData *data, const LaunchPair *pair, Error *error)
{
    Arena *arena = data->arena;
    const Diff *diff = data->diff;
    const Launch *first = &pair->launches[0]->launch.call->launch;
    const Launch *second = pair->launches[1] ? &pair->launches[1]->launch.call->launch : NULL;
    Strings parts = {0};
    TRY(case_data_write(data, pair, error));
    strings_add(&parts, arena, introduction(diff, pair, arena));
    add_section(&parts, "values", &data->values, arena);
    add_section(&parts, "buffers", &data->buffers, arena);
    for (size_t side = 0; side < 2 && pair->launches[side]; side++) {
        Strings lines = {0};
        const char *api = API_NAMES[diff->recordings[side]->api];
        TRY(spell_side(data, pair, side, &lines, error));
        add_section(&parts,
                    second && second->api == first->api
                        ? arena_printf(arena, "%s:%s", api, diff->names[side])
                        : api,
                    &lines, arena);
    }
    if (second && !shape_equal(launch_items(first), launch_items(second)))
        strings_add(&data->verify, arena, "geometry = free");
    add_section(&parts, "verify", &data->verify, arena);
    const char *text = strings_join(&parts, "\n", arena);
    return file_write(path_join(data->folder, EXTRACTED_CASE, arena), text, strlen(text), error);
}

Status extract_write(Diff *diff, const LaunchPair *pair, const char *folder, Error *error)
{
    TRY(extract_check(diff, pair, error));
    Arena arena = {0};
    Status status = write_case(&(CaseData){diff, folder, .arena = &arena}, pair, error);
    arena_release(&arena);
    return status;
}
