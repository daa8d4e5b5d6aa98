/* Launches. OpenCL sets the arguments beforehand, one at a time, so they are remembered. */
#include "capture.h"

#include <string.h>

static cl_int set_argument(cl_int code, cl_kernel handle, cl_uint index, Form form, size_t size,
                           const void *bytes)
{
    log_lock();
    Kernel *kernel = find_kernel(handle);
    if (code == CL_SUCCESS && kernel && index < kernel->argument_count) {
        Argument *argument = &kernel->arguments[index];
        argument->form = form;
        argument->size = size;
        argument->bytes.length = 0;
        if (bytes)
            text_append(&argument->bytes, bytes, size);
    }
    log_unlock();
    return code;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    return set_argument(driver()->clSetKernelArg(kernel, arg_index, arg_size, arg_value), kernel,
                        arg_index, arg_value ? FORM_BYTES : FORM_SIZE, arg_size, arg_value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    return set_argument(driver()->clSetKernelArgSVMPointer(kernel, arg_index, arg_value), kernel,
                        arg_index, FORM_SVM, sizeof arg_value, NULL);
}

static void add_opaque(CapturedLaunch *launch, const Argument *argument, Feature feature)
{
    launch_other(launch, PASSED_OPAQUE, argument->size);
    launch_uses(launch, feature);
}

static void add_argument(CapturedLaunch *launch, const Argument *argument)
{
    bool is_memory = argument->space == SPACE_GLOBAL || argument->space == SPACE_CONSTANT;
    const void *handle = NULL;
    if (argument->bytes.length == sizeof handle && argument->space != SPACE_PRIVATE)
        memcpy((void *)&handle, argument->bytes.bytes, sizeof handle);
    Memory memory;
    bool known = handle && find_memory(handle, &memory);
    if (argument->form == FORM_SVM)
        add_opaque(launch, argument, FEATURE_SVM);
    else if (known && memory.opaque)
        add_opaque(launch, argument, memory.feature);
    else if (known)
        launch_pointer(launch, memory.place, memory.size);
    else if (argument->form == FORM_UNSEEN || (is_memory && handle))
        add_opaque(launch, argument, FEATURE_UNSEEN_ARGUMENTS);
    else if (is_memory)
        launch_other(launch, PASSED_NULL, 0);
    else if (argument->form == FORM_SIZE)
        launch_other(launch, PASSED_LOCAL, argument->size);
    else
        launch_value(launch, argument->bytes.bytes, argument->size);
}

static void describe_kernel(CapturedLaunch *launch, cl_kernel handle)
{
    log_lock();
    const Kernel *kernel = find_kernel(handle);
    launch->kernel =
        kernel ? kernel->captured : capture_kernel("(unknown)", (CapturedCode){0}, &(Text){0}, 0);
    for (cl_uint i = 0; kernel && i < kernel->argument_count; i++)
        add_argument(launch, &kernel->arguments[i]);
    log_unlock();
}

/* False for a launch of no work-items, which OpenCL 2.1 accepts and skips. */
static bool describe_geometry(CapturedLaunch *launch, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local)
{
    if (!global || dimensions < 1 || dimensions > AXES)
        return false;
    CallRecord *call = &launch->call;
    call->dimensions = dimensions;
    for (cl_uint axis = 0; axis < AXES; axis++) {
        bool given = axis < dimensions;
        call->extent[axis] = given ? global[axis] : 1;
        call->group[axis] = !local ? 0 : given ? local[axis] : 1;
        call->global_offset[axis] = given && offset ? offset[axis] : 0;
        if (call->global_offset[axis])
            launch_uses(launch, FEATURE_GLOBAL_OFFSET);
    }
    return call->extent[0] && call->extent[1] && call->extent[2];
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, WAITS)
{
    CapturedLaunch launch = {0};
    if (!recording() || !describe_geometry(&launch, work_dim, global_work_offset, global_work_size,
                                           local_work_size))
        return driver()->clEnqueueNDRangeKernel(command_queue, kernel, work_dim, global_work_offset,
                                                global_work_size, local_work_size, THEIR_WAITS);
    describe_kernel(&launch, kernel);
    Enqueue enqueue;
    enqueue_begin(&enqueue, EVENT_LAUNCH, command_queue, THEIR_WAITS);
    enqueue_sample(&enqueue, &launch);
    launch_before(&launch, &enqueue.capture);
    cl_int code =
        driver()->clEnqueueNDRangeKernel(command_queue, kernel, work_dim, global_work_offset,
                                         global_work_size, local_work_size, OUR_WAITS);
    if (code != CL_SUCCESS)
        launch_failed(code);
    launch_after(&launch, &enqueue.capture, enqueue_end(&enqueue, code));
    return code;
}

/* The standard defines it as this launch. */
cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, WAITS)
{
    return clEnqueueNDRangeKernel(command_queue, kernel, 1, NULL, &(size_t){1}, &(size_t){1},
                                  THEIR_WAITS);
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc, WAITS)
{
    Enqueue enqueue;
    enqueue_begin(&enqueue, EVENT_OTHER, command_queue, THEIR_WAITS);
    cl_int code =
        driver()->clEnqueueNativeKernel(command_queue, user_func, args, cb_args, num_mem_objects,
                                        mem_list, args_mem_loc, OUR_WAITS);
    if (enqueue_end(&enqueue, code)) {
        capture_write(&enqueue.capture, 0);
        capture_feature(FEATURE_NATIVE_KERNELS);
    }
    return code;
}
