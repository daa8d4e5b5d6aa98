/* Preloaded behind the recorder, it gives each command a scripted time, whatever the device's
 * speed: 1 us, or 1 ms for the SLOW_COMMAND-th that the recorder asks about. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdlib.h>

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    (void)event, (void)param_value_size, (void)param_value_size_ret;
    static long commands;
    const char *slow = getenv("SLOW_COMMAND");
    cl_ulong ns = 1;
    if (param_name == CL_PROFILING_COMMAND_END)
        ns += slow && ++commands == strtol(slow, NULL, 10) ? 1000000 : 1000;
    *(cl_ulong *)param_value = ns;
    return CL_SUCCESS;
}
