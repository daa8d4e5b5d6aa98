/* Contexts, queues and waits. */
#include "capture.h"

#include <stdlib.h>

static Table profiled_by_us; /* the queues whose program did not ask for profiling */

typedef void CL_CALLBACK Notify(const char *, const void *, size_t, void *);

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, Notify *pfn_notify, void *user_data,
                           cl_int *errcode_ret)
{
    return TIMED(
        EVENT_SETUP, 0,
        clCreateContext(properties, num_devices, devices, pfn_notify, user_data, errcode_ret));
}

cl_context clCreateContextFromType(const cl_context_properties *properties,
                                   cl_device_type device_type, Notify *pfn_notify, void *user_data,
                                   cl_int *errcode_ret)
{
    return TIMED(
        EVENT_SETUP, 0,
        clCreateContextFromType(properties, device_type, pfn_notify, user_data, errcode_ret));
}

cl_int clReleaseContext(cl_context context)
{
    collect_spans();
    return TIMED(EVENT_SETUP, 0, clReleaseContext(context));
}

static cl_command_queue add_queue(cl_command_queue queue, cl_device_id device, bool added_profiling)
{
    char name[1024];
    if (queue &&
        driver()->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) == CL_SUCCESS)
        capture_device((uintptr_t)device, name);
    capture_mark(&profiled_by_us, (uintptr_t)queue, added_profiling);
    return queue;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    cl_command_queue_properties ours = properties | (recording() ? CL_QUEUE_PROFILING_ENABLE : 0);
    return add_queue(
        TIMED(EVENT_SETUP, 0, clCreateCommandQueue(context, device, ours, errcode_ret)), device,
        ours != properties);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    Text ours = {0};
    cl_queue_properties flags = 0;
    for (const cl_queue_properties *at = properties; at && *at; at += 2)
        if (*at == CL_QUEUE_PROPERTIES)
            flags = at[1];
        else
            text_append(&ours, (const char *)at, 2 * sizeof *at);
    cl_queue_properties end[] = {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0};
    text_append(&ours, (const char *)end, sizeof end);
    bool adds = recording() && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    properties = adds ? (const void *)ours.bytes : properties;
    cl_command_queue queue =
        TIMED(EVENT_SETUP, 0,
              clCreateCommandQueueWithProperties(context, device, properties, errcode_ret));
    text_release(&ours);
    return add_queue(queue, device, adds);
}

/* Libraries print timings when they find that a queue has profiling. */
cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    cl_int code = driver()->clGetCommandQueueInfo(command_queue, param_name, param_value_size,
                                                  param_value, param_value_size_ret);
    if (code == CL_SUCCESS && param_name == CL_QUEUE_PROPERTIES && param_value &&
        capture_is_marked(&profiled_by_us, (uintptr_t)command_queue))
        *(cl_bitfield *)param_value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return code;
}

cl_int clReleaseCommandQueue(cl_command_queue command_queue)
{
    collect_spans();
    return TIMED(EVENT_SETUP, 0, clReleaseCommandQueue(command_queue));
}

cl_int clFinish(cl_command_queue command_queue)
{
    Capture capture = capture_begin(EVENT_WAIT, (uintptr_t)command_queue);
    cl_int code = driver()->clFinish(command_queue);
    if (recording())
        capture_write(&capture, 0);
    collect_spans();
    return code;
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    cl_int code = TIMED(EVENT_WAIT, 0, clWaitForEvents(num_events, event_list));
    collect_spans();
    return code;
}

