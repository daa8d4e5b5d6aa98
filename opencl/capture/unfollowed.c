/* Calls that are not recorded in full: pipes, native kernels, memory of other APIs, and extensions.
 * The log notes each that could hide a result, so that silence is never agreement. */
#include "capture.h"

void unfollowed(const char *name)
{
    if (recording())
        capture_unfollowed(name);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    cl_mem pipe = driver()->clCreatePipe(context, flags, pipe_packet_size, pipe_max_packets,
                                         properties, errcode_ret);
    if (pipe && recording()) {
        add_memory(pipe, (KnownMemory){.is_opaque = true});
        capture_feature(FEATURE_PIPES);
    }
    return pipe;
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc, WAITS)
{
    if (recording())
        capture_feature(FEATURE_NATIVE_KERNELS);
    return ORDERED(EVENT_OTHER, 0, clEnqueueNativeKernel, user_func, args, cb_args, num_mem_objects,
                   mem_list, args_mem_loc);
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, WAITS)
{
    unfollowed(__func__);
    return ORDERED(EVENT_OTHER, 0, clEnqueueAcquireGLObjects, num_objects, mem_objects);
}

cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
                                     const cl_mem *mem_objects, WAITS)
{
    unfollowed(__func__);
    return ORDERED(EVENT_OTHER, 0, clEnqueueAcquireEGLObjectsKHR, num_objects, mem_objects);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    unfollowed(__func__);
    return driver()->clSetProgramSpecializationConstant(program, spec_id, spec_size, spec_value);
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    unfollowed(__func__);
    return driver()->clSetCommandQueueProperty(command_queue, properties, enable, old_properties);
}

void *extension_function(cl_device_id device, const char *name)
{
    cl_platform_id platform = NULL;
    driver()->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL);
    return platform ? driver()->clGetExtensionFunctionAddressForPlatform(platform, name) : NULL;
}

static void *own_function(const char *name)
{
    if (same_string(name, "clCreateCommandQueueWithPropertiesKHR"))
        return __extension__(void *) create_queue_by_extension;
    if (same_string(name, "clCreateProgramWithILKHR"))
        return __extension__(void *) create_program_by_extension;
    return command_buffer_function(name);
}

/* A call through the runtime's address does not reach the recorder, so asking for one that we have
 * no function for counts as a use. */
static void *note_extension(const char *name, void *address)
{
    static const char *const HARMLESS[] = {
        "cl@(Get|Icd|Retain|Release|CreateSubDevices|TerminateContext|FinalizeCommandBuffer)*",
        NULL};
    if (!address || !name || !recording())
        return address;
    void *own = own_function(name);
    if (!own && !name_matches(name, HARMLESS))
        capture_unfollowed(name);
    return own ? own : address;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return note_extension(func_name, driver()->clGetExtensionFunctionAddress(func_name));
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return note_extension(func_name,
                          driver()->clGetExtensionFunctionAddressForPlatform(platform, func_name));
}
