/* Calls whose data is not recorded: images, pipes, SVM, native kernels, memory of other APIs, and
 * extensions. The log notes each that could hide a result, so that silence is never agreement. */
#include "capture.h"

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image =
        driver()->clCreateImage(context, flags, image_format, image_desc, host_ptr, errcode_ret);
    return add_opaque(image, flags, FEATURE_IMAGES);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    cl_mem image = driver()->clCreateImageWithProperties(context, properties, flags, image_format,
                                                         image_desc, host_ptr, errcode_ret);
    return add_opaque(image, flags, FEATURE_IMAGES);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    cl_mem image = driver()->clCreateImage2D(context, flags, image_format, image_width,
                                             image_height, image_row_pitch, host_ptr, errcode_ret);
    return add_opaque(image, flags, FEATURE_IMAGES);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    cl_mem image = driver()->clCreateImage3D(context, flags, image_format, image_width,
                                             image_height, image_depth, image_row_pitch,
                                             image_slice_pitch, host_ptr, errcode_ret);
    return add_opaque(image, flags, FEATURE_IMAGES);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    cl_mem pipe = driver()->clCreatePipe(context, flags, pipe_packet_size, pipe_max_packets,
                                         properties, errcode_ret);
    return add_opaque(pipe, flags, FEATURE_PIPES);
}

static void uses(Feature feature)
{
    if (recording())
        capture_feature(feature);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr, WAITS)
{
    return write_other(ENQUEUE(blocks(blocking_write), clEnqueueWriteImage, image, blocking_write,
                               origin, region, input_row_pitch, input_slice_pitch, ptr));
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, WAITS)
{
    uses(FEATURE_IMAGE_OUTPUTS);
    return write_other(ENQUEUE(blocks(blocking_read), clEnqueueReadImage, image, blocking_read,
                               origin, region, row_pitch, slice_pitch, ptr));
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, WAITS)
{
    uses(FEATURE_IMAGE_OUTPUTS);
    return write_other(ENQUEUE(0, clEnqueueCopyImageToBuffer, src_image, dst_buffer, src_origin,
                               region, dst_offset));
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch, WAITS,
                        cl_int *errcode_ret)
{
    if (!(map_flags & CL_MAP_WRITE_INVALIDATE_REGION) && map_flags != CL_MAP_WRITE)
        uses(FEATURE_IMAGE_OUTPUTS);
    return driver()->clEnqueueMapImage(command_queue, image, blocking_map, map_flags, origin,
                                       region, image_row_pitch, image_slice_pitch, THEIR_WAITS,
                                       errcode_ret);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    uses(FEATURE_SVM);
    return driver()->clSVMAlloc(context, flags, size, alignment);
}

/* It lets a kernel reach SVM, or any of the host's memory, through no argument. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
                           size_t param_value_size, const void *param_value)
{
    uses(FEATURE_SVM);
    return driver()->clSetKernelExecInfo(kernel, param_name, param_value_size, param_value);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void *dst_ptr,
                          const void *src_ptr, size_t size, WAITS)
{
    uses(FEATURE_SVM);
    return write_other(
        ENQUEUE(blocks(blocking_copy), clEnqueueSVMMemcpy, blocking_copy, dst_ptr, src_ptr, size));
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc, WAITS)
{
    uses(FEATURE_NATIVE_KERNELS);
    return write_other(ENQUEUE(0, clEnqueueNativeKernel, user_func, args, cb_args, num_mem_objects,
                               mem_list, args_mem_loc));
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, WAITS)
{
    if (recording())
        capture_unfollowed(__func__);
    return write_other(ENQUEUE(0, clEnqueueAcquireGLObjects, num_objects, mem_objects));
}

cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
                                     const cl_mem *mem_objects, WAITS)
{
    if (recording())
        capture_unfollowed(__func__);
    return write_other(ENQUEUE(0, clEnqueueAcquireEGLObjectsKHR, num_objects, mem_objects));
}

/* A call through such an address does not reach the recorder, so asking for it counts as a use. */
static void *note_extension(const char *name, void *address)
{
    static const char *const HARMLESS[] = {
        "cl@(Get|Icd|Retain|Release|CreateSubDevices|TerminateContext)*",
        "clCreate@(CommandQueueWithProperties|ProgramWithIL)?*", NULL};
    if (address && name && !name_matches(name, HARMLESS) && recording())
        capture_unfollowed(name);
    return address;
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
