/* A program's global variables, which outlive its launches. The host cannot reach them, so only a
 * new build has them as they were. */
#include "private.h"

/* PoCL gives equal builds in one process the same variables, so each has a flag of its own. */
Status opencl_rebuild(Program *program, Error *error)
{
    static unsigned builds;
    cl_program built;
    if (program->binary.bytes)
        TRY(opencl_load_binary(program, &built, error));
    else
        built =
            opencl_build_again(program, "", label_printf("-DTWINBENCH_BUILD=%u", ++builds).text);
    if (!built)
        return FAIL(error, STATUS_FAILED, "%s did not compile a second time", program->path);
    clReleaseProgram(program->built);
    program->built = built;
    return STATUS_OK;
}
