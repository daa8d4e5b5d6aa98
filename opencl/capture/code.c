/* Programs. OpenCL builds them at run time, so what they are built from is there to keep. */
#include "capture.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    CapturedCode code;
    Text binary; /* or SPIR-V; the runtime need not give back what it was given */
} KnownProgram;

static Table programs; /* a handle that is used again replaces its entry */

static cl_program add_program(cl_program handle, CapturedCode code, const void *binary, size_t size)
{
    if (!handle || !recording())
        return handle;
    KnownProgram *program = reallocate(NULL, 1, sizeof *program);
    *program = (KnownProgram){.code = code};
    if (binary)
        text_append(&program->binary, binary, size);
    HOLD_LOCK();
    TableValue *place = table_place(&programs, (uintptr_t)handle);
    KnownProgram *old = place->pointer;
    place->pointer = program;
    if (old)
        text_release(&old->binary);
    free(old);
    return handle;
}

/* It lasts as long as the program does. */
static KnownProgram *find_program(cl_program handle)
{
    HOLD_LOCK();
    return table_get(&programs, (uintptr_t)handle).pointer;
}

/* Before the build, whose callback may already make kernels. */
static uint32_t keep_code(cl_program handle, const CodeBuild *build)
{
    KnownProgram *program = find_program(handle);
    if (!program)
        return 0;
    CapturedCode code = program->code;
    Arena arena = {0};
    if (code.kind == CODE_SOURCE) {
        const char *source = STRING_FROM(&arena, clGetProgramInfo, handle, CL_PROGRAM_SOURCE);
        code = capture_code(CODE_SOURCE, source, strlen(source), build);
    } else if (program->binary.length) {
        code = capture_code(CODE_BINARY, program->binary.bytes, program->binary.length, build);
    }
    arena_release(&arena);
    HOLD_LOCK();
    program->code = code;
    return code.number;
}

/* A binary may be used with no build. */
CapturedCode code_of(cl_program program)
{
    const KnownProgram *known = find_program(program);
    if (known && !known->code.number && known->binary.length)
        keep_code(program, NULL);
    HOLD_LOCK();
    return known ? known->code : (CapturedCode){.kind = CODE_BINARY};
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    return add_program(
        driver()->clCreateProgramWithSource(context, count, strings, lengths, errcode_ret),
        (CapturedCode){.kind = CODE_SOURCE}, NULL, 0);
}

static cl_program add_binary(cl_program handle, const void *binary, size_t size)
{
    return add_program(handle, (CapturedCode){.kind = CODE_BINARY}, binary, size);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    cl_program program = TIMED(EVENT_BUILD, 0,
                               clCreateProgramWithBinary(context, num_devices, device_list, lengths,
                                                         binaries, binary_status, errcode_ret));
    return program ? add_binary(program, binaries[0], lengths[0]) : NULL;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    return add_binary(
        TIMED(EVENT_BUILD, 0, clCreateProgramWithIL(context, il, length, errcode_ret)), il, length);
}

cl_program create_program_by_extension(cl_context context, const void *il, size_t length,
                                       cl_int *errcode_ret)
{
    MakeProgram *make;
    *(void **)&make = extension_function(first_device(context), "clCreateProgramWithILKHR");
    return make ? add_binary(make(context, il, length, errcode_ret), il, length)
                : clCreateProgramWithIL(context, il, length, errcode_ret);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    return add_binary(driver()->clCreateProgramWithBuiltInKernels(context, num_devices, device_list,
                                                                  kernel_names, errcode_ret),
                      NULL, 0);
}

typedef void CL_CALLBACK Built(cl_program, void *);

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, Built *pfn_notify, void *user_data)
{
    uint32_t code = keep_code(program, &(CodeBuild){.flags = options});
    return TIMED(EVENT_BUILD, code,
                 clBuildProgram(program, num_devices, device_list, options, pfn_notify, user_data));
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        Built *pfn_notify, void *user_data)
{
    Arena arena = {0};
    size_t count = input_headers && header_include_names ? num_input_headers : 0;
    const char **texts = arena_allocate(&arena, count, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        texts[i] = STRING_FROM(&arena, clGetProgramInfo, input_headers[i], CL_PROGRAM_SOURCE);
    uint32_t code = keep_code(
        program, &(CodeBuild){options, header_include_names, texts, .given_count = count});
    arena_release(&arena);
    return TIMED(EVENT_BUILD, code,
                 clCompileProgram(program, num_devices, device_list, options, num_input_headers,
                                  input_headers, header_include_names, pfn_notify, user_data));
}

static CapturedCode keep_link(const char *flags, cl_uint count, const cl_program *inputs)
{
    if (!inputs || !count || !recording())
        return (CapturedCode){.kind = CODE_LINKED};
    CapturedCode *parts = reallocate(NULL, count, sizeof *parts);
    for (cl_uint i = 0; i < count; i++)
        parts[i] = code_of(inputs[i]);
    CapturedCode code =
        capture_code(CODE_LINKED, "", 0, &(CodeBuild){flags, .parts = parts, .part_count = count});
    free(parts);
    return code;
}

/* The callback may see the linked program, and make its kernels, before the call returns it. */
typedef struct {
    Built *notify;
    void *user_data;
    CapturedCode code;
} Link;

static cl_program add_linked(cl_program handle, CapturedCode code)
{
    HOLD_LOCK();
    const KnownProgram *known = find_program(handle);
    bool is_added = known && known->code.kind == CODE_LINKED && known->code.number == code.number;
    return is_added ? handle : add_program(handle, code, NULL, 0);
}

static void CL_CALLBACK linked(cl_program program, void *context)
{
    Link link = *(Link *)context;
    free(context);
    link.notify(add_linked(program, link.code), link.user_data);
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, Built *pfn_notify, void *user_data,
                         cl_int *errcode_ret)
{
    CapturedCode code = keep_link(options, num_input_programs, input_programs);
    if (pfn_notify) {
        Link *link = reallocate(NULL, 1, sizeof *link);
        *link = (Link){pfn_notify, user_data, code};
        pfn_notify = linked;
        user_data = link;
    }
    return add_linked(
        TIMED(EVENT_BUILD, code.number,
              clLinkProgram(context, num_devices, device_list, options, num_input_programs,
                            input_programs, pfn_notify, user_data, errcode_ret)),
        code);
}
