/* OpenCL's and clFFT's error codes, by name and with a hint. OpenCL has no call that names them. */
#include "private.h"

#include <string.h>

#define NAMED(code) code, #code

enum { NVIDIA_ILLEGAL_ADDRESS = -9999 };

static const char NO_MEMORY[] = "the device has too little free memory";
static const char BAD_ACCESS[] = "a kernel may have read or written outside its buffers";
static const char BAD_ARGUMENT[] = "an argument does not fit the kernel's parameter";
static const char BAD_GROUP[] = "the local size is not one that this kernel allows";

static const struct {
    cl_int code;
    const char *name;
    Status status;
    const char *hint;
} CODES[] = {
    {NAMED(CL_DEVICE_NOT_AVAILABLE), STATUS_UNAVAILABLE, "another program may hold the device"},
    {NAMED(CL_COMPILER_NOT_AVAILABLE), STATUS_UNAVAILABLE, "the driver has no compiler"},
    {NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE), STATUS_UNAVAILABLE, NO_MEMORY},
    {NAMED(CL_INVALID_BUFFER_SIZE), STATUS_UNAVAILABLE, NO_MEMORY},
    {NAMED(CL_OUT_OF_HOST_MEMORY), STATUS_FAILED, "the host has too little free memory"},
    {NAMED(CL_OUT_OF_RESOURCES), STATUS_FAILED,
     "a kernel left its buffers, or its group needs more registers than there are"},
    {NAMED(CL_INVALID_COMMAND_QUEUE), STATUS_FAILED, BAD_ACCESS},
    {NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), STATUS_FAILED, BAD_ACCESS},
    {NAMED(NVIDIA_ILLEGAL_ADDRESS), STATUS_FAILED, BAD_ACCESS},
    {NAMED(CL_INVALID_ARG_SIZE), STATUS_USAGE, BAD_ARGUMENT},
    {NAMED(CL_INVALID_ARG_VALUE), STATUS_USAGE, BAD_ARGUMENT},
    {NAMED(CL_INVALID_MEM_OBJECT), STATUS_USAGE, BAD_ARGUMENT},
    {NAMED(CL_INVALID_WORK_GROUP_SIZE), STATUS_CHECK, BAD_GROUP},
    {NAMED(CL_INVALID_WORK_ITEM_SIZE), STATUS_CHECK, BAD_GROUP},
    {NAMED(CL_INVALID_GLOBAL_WORK_SIZE), STATUS_CHECK, "the global size is too large"},
    {NAMED(CL_INVALID_BUILD_OPTIONS), STATUS_USAGE, "the compiler does not know one of the flags"},
    {NAMED(CL_BUILD_PROGRAM_FAILURE), STATUS_FAILED, "the driver could not compile the code"},
    {NAMED(CL_PROFILING_INFO_NOT_AVAILABLE), STATUS_UNAVAILABLE, "the driver gives no time stamps"},
    {NAMED(CL_INVALID_VALUE), STATUS_FAILED, "the driver refused one of the call's values"},
    {NAMED(CL_INVALID_OPERATION), STATUS_FAILED, "the driver does not allow this"},
    {NAMED(CLFFT_NOTIMPLEMENTED), STATUS_UNAVAILABLE, "clFFT cannot do this; try library=vkfft"},
    {NAMED(CLFFT_DEVICE_NO_DOUBLE), STATUS_UNAVAILABLE, "the device has no double precision"},
};

Status opencl_status(cl_int code, const char *call, Error *error)
{
    if (code == CL_SUCCESS)
        return STATUS_OK;
    int length = (int)strcspn(call, "(");
    for (size_t i = 0; i < COUNT_OF(CODES); i++)
        if (CODES[i].code == code)
            return FAIL(error, CODES[i].status, "%.*s failed with %s: %s", length, call,
                        CODES[i].name, CODES[i].hint);
    return FAIL(error, STATUS_FAILED, "%.*s failed with code %d, which CL/cl.h names", length, call,
                code);
}
