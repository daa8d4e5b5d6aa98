/* Programs and kernels. OpenCL builds from source at run time, so the source is there to keep, and
 * the runtime can name and type the parameters. */
#include "capture.h"

#include <stdlib.h>
#include <string.h>

static Table programs, known_kernels; /* a handle that is used again replaces its entry */

static void set_code(cl_program program, CapturedCode code)
{
    HOLD_LOCK();
    table_put_copy(&programs, (uintptr_t)program, &code, sizeof code);
}

static CapturedCode code_of(cl_program program)
{
    HOLD_LOCK();
    const CapturedCode *known = table_get(&programs, (uintptr_t)program).pointer;
    return known ? *known : (CapturedCode){.kind = CODE_BINARY};
}

/* What a clGet...Info call gives as a string, or "". */
#define STRING_FROM(arena, call, ...)                                                              \
    __extension__({                                                                                \
        size_t length = 0;                                                                         \
        driver()->call(__VA_ARGS__, 0, NULL, &length);                                             \
        char *string = arena_allocate(arena, length + 1, 1);                                       \
        driver()->call(__VA_ARGS__, length, string, NULL);                                         \
        string;                                                                                    \
    })

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    cl_program program =
        driver()->clCreateProgramWithSource(context, count, strings, lengths, errcode_ret);
    if (program && recording())
        set_code(program, (CapturedCode){.kind = CODE_SOURCE});
    return program;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    cl_program program = TIMED(EVENT_BUILD, 0,
                               clCreateProgramWithBinary(context, num_devices, device_list, lengths,
                                                         binaries, binary_status, errcode_ret));
    if (program && recording())
        set_code(program, capture_code(CODE_BINARY, binaries[0], lengths[0], NULL));
    return program;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    cl_program program =
        TIMED(EVENT_BUILD, 0, clCreateProgramWithIL(context, il, length, errcode_ret));
    if (program && recording())
        set_code(program, capture_code(CODE_BINARY, il, length, NULL));
    return program;
}

/* Before the build, whose callback may already make kernels. Returns the flags to build with. */
static const char *keep_source(cl_program program, CodeBuild build, Arena *arena)
{
    if (code_of(program).kind != CODE_SOURCE)
        return build.flags;
    const char *source = STRING_FROM(arena, clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    build.flags = build.flags ? build.flags : "";
    set_code(program, capture_code(CODE_SOURCE, source, strlen(source), &build));
    return arena_printf(arena, "-cl-kernel-arg-info %s", build.flags);
}

typedef void CL_CALLBACK Built(cl_program, void *);

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, Built *pfn_notify, void *user_data)
{
    Arena arena = {0};
    const char *flags = keep_source(program, (CodeBuild){.flags = options}, &arena);
    cl_int code =
        TIMED(EVENT_BUILD, code_of(program).number,
              clBuildProgram(program, num_devices, device_list, flags, pfn_notify, user_data));
    arena_release(&arena);
    return code;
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
    CodeBuild build = {options, header_include_names, texts, .given_count = count};
    const char *flags = keep_source(program, build, &arena);
    cl_int code =
        TIMED(EVENT_BUILD, code_of(program).number,
              clCompileProgram(program, num_devices, device_list, flags, num_input_headers,
                               input_headers, header_include_names, pfn_notify, user_data));
    arena_release(&arena);
    return code;
}

/* What is linked from several parts has no one source. Its hash still tells it from others. */
cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, Built *pfn_notify, void *user_data,
                         cl_int *errcode_ret)
{
    cl_program program =
        TIMED(EVENT_BUILD, 0,
              clLinkProgram(context, num_devices, device_list, options, num_input_programs,
                            input_programs, pfn_notify, user_data, errcode_ret));
    if (!program || !recording())
        return program;
    CapturedCode code = code_of(input_programs[0]);
    for (cl_uint i = 1; i < num_input_programs; i++)
        code = (CapturedCode){
            0, content_hash(code_of(input_programs[i]).hash, &code.hash, sizeof code.hash),
            CODE_BINARY};
    set_code(program, code);
    return program;
}

KnownKernel *find_kernel(cl_kernel handle)
{
    return table_get(&known_kernels, (uintptr_t)handle).pointer;
}

static KernelArgument describe_parameter(cl_kernel handle, cl_uint index, Text *parameters,
                                         Arena *arena)
{
    cl_kernel_arg_address_qualifier address = 0;
    cl_kernel_arg_access_qualifier access = 0;
    cl_kernel_arg_type_qualifier qualifiers = 0;
#define ASK(name, value)                                                                           \
    driver()->clGetKernelArgInfo(handle, index, name, sizeof(value), &(value), NULL)
    ASK(CL_KERNEL_ARG_ADDRESS_QUALIFIER, address);
    ASK(CL_KERNEL_ARG_ACCESS_QUALIFIER, access);
    ASK(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers);
    AddressSpace space = address == CL_KERNEL_ARG_ADDRESS_PRIVATE    ? SPACE_PRIVATE
                         : address == CL_KERNEL_ARG_ADDRESS_GLOBAL   ? SPACE_GLOBAL
                         : address == CL_KERNEL_ARG_ADDRESS_CONSTANT ? SPACE_CONSTANT
                         : address == CL_KERNEL_ARG_ADDRESS_LOCAL    ? SPACE_LOCAL
                                                                     : SPACE_UNKNOWN;
    const char *name = STRING_FROM(arena, clGetKernelArgInfo, handle, index, CL_KERNEL_ARG_NAME);
    const char *type =
        STRING_FROM(arena, clGetKernelArgInfo, handle, index, CL_KERNEL_ARG_TYPE_NAME);
    bool is_const = qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    capture_parameter(parameters, space, is_const, name, type);
    return (KernelArgument){space, .read_only = is_const || space == SPACE_CONSTANT ||
                                                access == CL_KERNEL_ARG_ACCESS_READ_ONLY};
}

static void replace_kernel(cl_kernel handle, KnownKernel *kernel)
{
    HOLD_LOCK();
    KnownKernel *old = find_kernel(handle);
    table_place(&known_kernels, (uintptr_t)handle)->pointer = kernel;
    for (cl_uint i = 0; old && i < old->argument_count; i++)
        text_release(&old->arguments[i].bytes);
    free(old);
}

static cl_kernel add_kernel(cl_kernel handle)
{
    if (!handle || !recording())
        return handle;
    uint64_t start_ns = host_now_ns();
    cl_program program = NULL;
    cl_uint count = 0;
    driver()->clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof program, (void *)&program, NULL);
    driver()->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    KnownKernel *kernel = reallocate(NULL, 1, sizeof *kernel + count * sizeof(KernelArgument));
    Arena arena = {0};
    Text parameters = {0};
    for (cl_uint i = 0; i < count; i++)
        kernel->arguments[i] = describe_parameter(handle, i, &parameters, &arena);
    const char *name = STRING_FROM(&arena, clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
    kernel->captured = capture_kernel(name, code_of(program), &parameters, count);
    kernel->argument_count = count;
    replace_kernel(handle, kernel);
    text_release(&parameters);
    arena_release(&arena);
    capture_pause(start_ns);
    return handle;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    return add_kernel(driver()->clCreateKernel(program, kernel_name, errcode_ret));
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    cl_uint own_count = 0, *count = num_kernels_ret ? num_kernels_ret : &own_count;
    cl_int code = driver()->clCreateKernelsInProgram(program, num_kernels, kernels, count);
    for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < *count; i++)
        add_kernel(kernels[i]);
    return code;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    cl_kernel handle = add_kernel(driver()->clCloneKernel(source_kernel, errcode_ret));
    HOLD_LOCK();
    KnownKernel *source = find_kernel(source_kernel), *clone = find_kernel(handle);
    for (cl_uint i = 0; source && clone && i < clone->argument_count; i++) {
        const KernelArgument *argument = &source->arguments[i];
        clone->arguments[i] = *argument;
        clone->arguments[i].bytes = (Text){0};
        text_append(&clone->arguments[i].bytes, text_string(&argument->bytes),
                    argument->bytes.length);
    }
    return handle;
}
