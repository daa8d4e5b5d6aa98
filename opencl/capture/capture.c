/* Contexts and queues. */
#include "capture.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 256 };

/* For each queue whose program did not ask for profiling: the list of properties that it gave. */
static Table asked;

typedef struct {
    size_t size;
    cl_queue_properties list[];
} Properties;

bool is_profiled_by_us(cl_command_queue queue)
{
    return capture_is_marked(&asked, (uintptr_t)queue);
}

cl_device_id first_device(cl_context context)
{
    cl_device_id devices[MOST_DEVICES] = {0};
    driver()->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, (void *)devices, NULL);
    return devices[0];
}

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

/* `list` has `size` bytes. */
static cl_command_queue add_queue(cl_command_queue queue, cl_device_id device, cl_bitfield flags,
                                  const cl_queue_properties *list, size_t size)
{
    if (!queue || !recording())
        return queue;
    char name[1024] = "";
    driver()->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    if (flags & CL_QUEUE_ON_DEVICE)
        capture_unfollowed("a queue on the device");
    capture_queue((uintptr_t)queue,
                  flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? QUEUE_OUT_OF_ORDER
                                                                 : QUEUE_IN_ORDER,
                  0, capture_device((uintptr_t)device, name));
    Properties *given = NULL;
    if (!(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))) {
        given = reallocate(NULL, 1, sizeof *given + size);
        given->size = size;
        if (size)
            memcpy(given->list, list, size);
    }
    HOLD_LOCK();
    TableValue *place = table_place(&asked, (uintptr_t)queue);
    free(place->pointer);
    place->pointer = given;
    return queue;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    cl_command_queue_properties ours = properties | (recording() ? CL_QUEUE_PROFILING_ENABLE : 0);
    return add_queue(
        TIMED(EVENT_SETUP, 0, clCreateCommandQueue(context, device, ours, errcode_ret)), device,
        properties, NULL, 0);
}

static cl_command_queue create_queue(MakeQueue *make, cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *errcode_ret)
{
    Text ours = {0};
    cl_queue_properties flags = 0;
    size_t count = 0;
    for (; properties && properties[count]; count += 2)
        if (properties[count] == CL_QUEUE_PROPERTIES)
            flags = properties[count + 1];
        else
            text_append(&ours, (const char *)&properties[count], 2 * sizeof *properties);
    cl_queue_properties end[] = {CL_QUEUE_PROPERTIES, flags | CL_QUEUE_PROFILING_ENABLE, 0};
    text_append(&ours, (const char *)end, sizeof end);
    bool adds = recording() && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    Capture capture = capture_begin(EVENT_SETUP, 0);
    cl_command_queue queue =
        make(context, device, adds ? (const void *)ours.bytes : properties, errcode_ret);
    capture_write(&capture, 0);
    text_release(&ours);
    return add_queue(queue, device, flags, properties,
                     properties ? (count + 1) * sizeof *properties : 0);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    return create_queue(driver()->clCreateCommandQueueWithProperties, context, device, properties,
                        errcode_ret);
}

cl_command_queue create_queue_by_extension(cl_context context, cl_device_id device,
                                           const cl_queue_properties *properties,
                                           cl_int *errcode_ret)
{
    MakeQueue *make;
    *(void **)&make = extension_function(device, "clCreateCommandQueueWithPropertiesKHR");
    return create_queue(make ? make : driver()->clCreateCommandQueueWithProperties, context, device,
                        properties, errcode_ret);
}

static cl_int give_properties(cl_command_queue queue, size_t room, void *value, size_t *size)
{
    cl_int code =
        driver()->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &(size_t){0});
    HOLD_LOCK();
    const Properties *given = table_get(&asked, (uintptr_t)queue).pointer;
    if (code != CL_SUCCESS || (value && room < given->size))
        return code != CL_SUCCESS ? code : CL_INVALID_VALUE;
    if (value)
        memcpy(value, given->list, given->size);
    if (size)
        *size = given->size;
    return CL_SUCCESS;
}

/* Libraries print timings when they find that a queue has profiling. */
cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    if (param_name == CL_QUEUE_REFERENCE_COUNT)
        collect_spans(); /* our events count among its references */
    if (param_name == CL_QUEUE_PROPERTIES_ARRAY && is_profiled_by_us(command_queue))
        return give_properties(command_queue, param_value_size, param_value, param_value_size_ret);
    cl_int code = driver()->clGetCommandQueueInfo(command_queue, param_name, param_value_size,
                                                  param_value, param_value_size_ret);
    if (code == CL_SUCCESS && param_name == CL_QUEUE_PROPERTIES && param_value &&
        is_profiled_by_us(command_queue))
        *(cl_bitfield *)param_value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return code;
}

cl_int clReleaseCommandQueue(cl_command_queue command_queue)
{
    collect_spans();
    return TIMED(EVENT_SETUP, 0, clReleaseCommandQueue(command_queue));
}
