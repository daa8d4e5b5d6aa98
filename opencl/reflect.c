/* A user's kernel's parameters. OpenCL tells them if the program was built with
 * -cl-kernel-arg-info, but only as the source spells them: a typedef stays unknown. */
#include "private.h"

#include <string.h>

static KernelParameter describe_parameter(cl_kernel kernel, cl_uint index, Error *error)
{
    KernelParameter parameter = {0};
    cl_kernel_arg_address_qualifier space;
    char name[256] = "";
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           NULL) != CL_SUCCESS)
        return parameter;
    parameter.kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? TAKES_VALUE
                     : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? TAKES_LOCAL
                                                            : TAKES_POINTER;
    clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof name - 1, name, NULL);
    name[strcspn(name, "*")] = '\0';
    /* Only OpenCL C's own names are trusted, since any other may be a typedef of anything. */
    if (element_parse(name, &parameter.type, error) != STATUS_OK ||
        !same_string(element_name(parameter.type).text, name))
        parameter.type = (ElementType){SCALAR_UNKNOWN, 0};
    return parameter;
}

Status opencl_reflect(Job *job, KernelParameters *parameters, Error *error)
{
    cl_uint count;
    TRY_OPENCL(clGetKernelInfo(job->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), error);
    *parameters = (KernelParameters){0};
    for (cl_uint i = 0; i < count; i++)
        *ARENA_PUSH(&job->arena, parameters->items, parameters->count) =
            describe_parameter(job->kernel, i, error);
    return STATUS_OK;
}
