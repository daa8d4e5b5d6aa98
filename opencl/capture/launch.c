/* Launches. OpenCL sets the arguments beforehand, one at a time, so they are remembered. */
#include "capture.h"

#include <string.h>

static cl_int set_argument(cl_int code, cl_kernel handle, cl_uint index, Form form, size_t size,
                           const void *bytes)
{
    HOLD_LOCK();
    KnownKernel *kernel = find_kernel(handle);
    if (code == CL_SUCCESS && kernel && index < kernel->argument_count) {
        KernelArgument *argument = &kernel->arguments[index];
        argument->form = form;
        argument->size = size;
        argument->bytes.length = 0;
        if (bytes)
            text_append(&argument->bytes, bytes, size);
    }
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

static void pass_opaque(CapturedLaunch *launch, const KernelArgument *argument, Feature feature)
{
    launch_other(launch, PASSED_OPAQUE, argument->size);
    launch_uses(launch, feature);
}

/* Returns the flags that it gives the launch's event. */
static uint8_t add_argument(CapturedLaunch *launch, const KernelArgument *argument)
{
    bool is_memory = argument->space == SPACE_GLOBAL || argument->space == SPACE_CONSTANT;
    const void *handle = NULL;
    if (argument->bytes.length == sizeof handle && argument->space != SPACE_PRIVATE)
        memcpy((void *)&handle, argument->bytes.bytes, sizeof handle);
    KnownMemory memory = find_memory(handle);
    bool known = memory.references > 0;
    if (argument->form == FORM_SVM)
        pass_opaque(launch, argument, FEATURE_SVM);
    else if (memory.opaque)
        pass_opaque(launch, argument, memory.feature);
    else if (known)
        launch_pointer(launch, memory.place, memory.size);
    else if (argument->form == FORM_UNSEEN || (is_memory && handle))
        pass_opaque(launch, argument, FEATURE_UNSEEN_ARGUMENTS);
    else if (is_memory)
        launch_other(launch, PASSED_NULL, 0);
    else if (argument->form == FORM_SIZE)
        launch_other(launch, PASSED_LOCAL, argument->size);
    else
        launch_value(launch, argument->bytes.bytes, argument->size);
    if (!known || memory.read_only || argument->read_only)
        return 0;
    if (memory.opaque && memory.feature == FEATURE_IMAGES)
        capture_feature(FEATURE_IMAGE_OUTPUTS);
    return note_device_write(memory.place, memory.size);
}

static uint8_t describe_kernel(CapturedLaunch *launch, cl_kernel handle)
{
    uint8_t flags = 0;
    HOLD_LOCK();
    const KnownKernel *kernel = find_kernel(handle);
    launch->kernel =
        kernel ? kernel->captured : capture_kernel("(unknown)", (CapturedCode){0}, &(Text){0}, 0);
    for (cl_uint i = 0; kernel && i < kernel->argument_count; i++)
        flags |= add_argument(launch, &kernel->arguments[i]);
    if (!kernel)
        launch_uses(launch, FEATURE_UNSEEN_ARGUMENTS);
    return flags;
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
    uint8_t flags = describe_kernel(&launch, kernel);
    Enqueue enqueue = enqueue_begin(EVENT_LAUNCH, flags, command_queue, THEIR_WAITS);
    enqueue_sample(&enqueue, &launch);
    launch_before(&launch, &enqueue.capture);
    cl_int code =
        driver()->clEnqueueNDRangeKernel(command_queue, kernel, work_dim, global_work_offset,
                                         global_work_size, local_work_size, OUR_WAITS);
    enqueue_end(&enqueue, code);
    launch_after(&launch, &enqueue.capture, code);
    launch_release(&launch);
    return code;
}

/* The standard defines it as this launch. */
cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, WAITS)
{
    return clEnqueueNDRangeKernel(command_queue, kernel, 1, NULL, &(size_t){1}, &(size_t){1},
                                  THEIR_WAITS);
}
