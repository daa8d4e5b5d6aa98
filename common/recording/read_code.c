/* The records of what is launched: code, kernels and calls. */
#include "recording/reader.h"

#include <string.h>

/* A content with a NUL after it, copied once however often a program builds it. */
static const char *text_of(Reader *reader, uint32_t number, size_t *size)
{
    const Content *content = find_required(reader, RECORD_CONTENT, number);
    TableValue *text = table_place(&reader->texts, number);
    const void *bytes;
    Error damaged;
    if (!text->pointer && content && content_bytes(content, &bytes, &damaged) == STATUS_OK && bytes)
        text->pointer = arena_copy(reader->arena, bytes, content->size);
    require(reader, text->pointer != NULL, "has code that fails its check");
    *size = content ? content->size : 0;
    return text->pointer;
}

/* Libraries nest, so the parts are counted with their own parts: a walk through all stays short. */
static void read_parts(Reader *reader, Code *code, size_t count)
{
    enum { MOST_PARTS = 4096 };
    uint64_t total = 0;
    code->parts = list_for(reader, count, sizeof(uint32_t), sizeof(Code *));
    while (!reader->fault && code->part_count < count) {
        uint32_t number = take_number(reader);
        code->parts[code->part_count++] = find_required(reader, RECORD_CODE, number);
        total += 1 + table_get(&reader->part_totals, number).number;
    }
    require(reader, total <= MOST_PARTS && (code->kind == CODE_LINKED) == (count > 0),
            "has an impossible number of parts");
    table_place(&reader->part_totals, code->index + 1)->number = total;
}

static IncludedFile *read_files(Reader *reader, size_t count)
{
    IncludedFile *files = list_for(reader, count, sizeof(uint32_t), sizeof *files);
    for (size_t i = 0; !reader->fault && i < count; i++) {
        files[i].text = text_of(reader, take_number(reader), &(size_t){0});
        files[i].name = take_string(reader);
    }
    return files;
}

void read_code(Reader *reader)
{
    const CodeRecord *record = take(reader, sizeof *record);
    require(reader,
            record->kind < CODE_KIND_COUNT &&
                (record->kind == CODE_CUBIN) == (reader->recording->api == API_CUDA),
            UNKNOWN_TERM);
    Code code = {reader->known[RECORD_CODE].count, record->kind, .hash = record->hash};
    code.bytes = code.kind == CODE_LINKED ? "" : text_of(reader, record->content, &code.size);
    read_parts(reader, &code, record->part_count);
    code.flags = take_string(reader);
    code.folder = take_string(reader);
    code.headers = read_files(reader, record->header_count);
    code.header_count = reader->fault ? 0 : record->header_count;
    add_numbered(reader, RECORD_CODE, &code, sizeof code);
}

void read_nvrtc(Reader *reader)
{
    const NvrtcRecord *record = take(reader, sizeof *record);
    Code *code = find_required(reader, RECORD_CODE, record->code);
    const IncludedFile *program = read_files(reader, 1);
    NvrtcInput input = {.headers = read_files(reader, record->header_count),
                        .header_count = record->header_count};
    while (!reader->fault && input.options.count < record->option_count)
        strings_add(&input.options, reader->arena, take_string(reader));
    while (!reader->fault && input.name_expressions.count < record->expression_count)
        strings_add(&input.name_expressions, reader->arena, take_string(reader));
    if (!require(reader, code && code->kind == CODE_CUBIN, UNKNOWN_TERM))
        return;
    input.program = *program;
    code->nvrtc = arena_copy(reader->arena, &input, sizeof input);
}

void read_kernel(Reader *reader)
{
    enum { SPACE, IS_CONST, MARKS };
    const KernelRecord *record = take(reader, sizeof *record);
    RecordedKernel kernel = {.code = find_optional(reader, RECORD_CODE, record->code)};
    kernel.name = take_string(reader);
    kernel.parameters = list_for(reader, record->parameter_count, MARKS, sizeof *kernel.parameters);
    while (!reader->fault && kernel.parameter_count < record->parameter_count) {
        const uint8_t *marks = take(reader, MARKS);
        require(reader, marks[SPACE] < SPACE_COUNT, UNKNOWN_TERM);
        const char *name = take_string(reader), *type = take_string(reader);
        kernel.parameters[kernel.parameter_count++] = (RecordedParameter){
            *name ? name : NULL, *type ? type : NULL, marks[SPACE], marks[IS_CONST]};
    }
    add_numbered(reader, RECORD_KERNEL, &kernel, sizeof kernel);
}

/* A value is copied to `*values`, which then moves past it. */
static RecordedArgument read_argument(Reader *reader, char **values)
{
    const ArgumentRecord *record = take(reader, sizeof *record);
    require(reader, record->kind < PASSED_KIND_COUNT, UNKNOWN_TERM);
    RecordedArgument argument = {.kind = record->kind, .size = record->size};
    if (record->kind == PASSED_POINTER) {
        argument.allocation = find_required(reader, RECORD_ALLOCATION, record->allocation);
        argument.offset = record->offset;
        require(reader,
                argument.allocation && argument.allocation->kind != ALLOCATION_IMAGE &&
                    fits(record->offset, record->size, argument.allocation->size),
                OUT_OF_RANGE);
    } else if (record->kind == PASSED_VIEW) {
        argument.view = find_required(reader, RECORD_VIEW, record->allocation);
    } else if (record->kind == PASSED_VALUE &&
               require(reader, record->size <= LARGEST_RECORD, WRONG_SIZE)) {
        size_t padded = round_up(record->size, 8);
        const void *bytes = take(reader, padded);
        argument.bytes = reader->fault ? bytes : memcpy(*values, bytes, padded);
        *values += reader->fault ? 0 : padded;
    }
    return argument;
}

/* The arguments and their values share one block, since a recording may have millions. */
static void read_arguments(Reader *reader, RecordedCall *call, size_t count)
{
    size_t left = (size_t)(reader->end - reader->at);
    if (!count || !require(reader, count <= left / sizeof(ArgumentRecord), TOO_SHORT))
        return;
    call->arguments = spill_allocate(reader->recording, 1, count * sizeof *call->arguments + left);
    char *values = (char *)(call->arguments + count);
    while (!reader->fault && call->argument_count < count)
        call->arguments[call->argument_count++] = read_argument(reader, &values);
}

static Launch read_geometry(Reader *reader, const CallRecord *record)
{
    static const char IMPOSSIBLE[] = "has an impossible geometry";
    Launch launch = {.api = reader->recording->api,
                     .dimensions = (int)record->dimensions,
                     .group_auto = !record->group[0] || !record->group[1] || !record->group[2],
                     .shared_bytes = record->shared_bytes};
    for (size_t axis = 0; axis < AXES; axis++) {
        require(reader, record->extent[axis] != 0, IMPOSSIBLE);
        launch.extent.axis[axis] = record->extent[axis];
        launch.group.axis[axis] = launch.group_auto ? 1 : record->group[axis];
    }
    require(reader,
            record->dimensions <= AXES &&
                (DIALECTS[launch.api].has_auto_group || !launch.group_auto),
            IMPOSSIBLE);
    return launch;
}

void read_call(Reader *reader)
{
    CallRecord record = {0};
    take_into(reader, &record, reader->layout->call);
    RecordedCall call = {.kernel = find_required(reader, RECORD_KERNEL, record.kernel),
                         .launch = read_geometry(reader, &record),
                         .code = find_optional(reader, RECORD_CODE, record.code),
                         .attributes = record.attributes,
                         .unreplayable = record.unreplayable};
    if (!call.kernel)
        return;
    call.code = call.code ? call.code : call.kernel->code;
    memcpy(call.global_offset, record.global_offset, sizeof call.global_offset);
    size_t count = record.argument_count;
    bool unseen = !count && call.unreplayable >> FEATURE_UNSEEN_ARGUMENTS & 1;
    require(reader, call.unreplayable < 1U << FEATURE_COUNT, UNKNOWN_TERM);
    require(reader, unseen || count == call.kernel->parameter_count,
            "has the wrong number of arguments");
    read_arguments(reader, &call, count);
    call.reached = list_for(reader, record.reached_count, sizeof(uint32_t), sizeof(Allocation *));
    while (!reader->fault && call.reached_count < record.reached_count)
        call.reached[call.reached_count++] =
            find_required(reader, RECORD_ALLOCATION, take_number(reader));
    add_numbered(reader, RECORD_CALL, &call, sizeof call);
}
