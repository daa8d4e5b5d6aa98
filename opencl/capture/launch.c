/* Launches. */
#include "capture.h"

bool describe_launch(DescribedLaunch *described, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local)
{
    if (!global || dimensions < 1 || dimensions > AXES || !recording())
        return false;
    CallRecord *call = &described->launch.call;
    call->dimensions = dimensions;
    for (cl_uint axis = 0; axis < AXES; axis++) {
        bool given = axis < dimensions;
        call->extent[axis] = given ? global[axis] : 1;
        call->group[axis] = !local ? 0 : given ? local[axis] : 1;
        call->global_offset[axis] = given && offset ? offset[axis] : 0;
    }
    if (!call->extent[0] || !call->extent[1] || !call->extent[2])
        return false;
    describe_kernel(described, kernel);
    return true;
}

uint8_t prepare_launch(const DescribedLaunch *described, Capture *capture)
{
    uint8_t flags = 0;
    for (size_t i = 0; i < described->uses.length / sizeof(Use); i++)
        flags |= note_use(((const Use *)described->uses.bytes)[i], false);
    launch_before(&described->launch, capture);
    return flags;
}

void release_launch(DescribedLaunch *described)
{
    launch_release(&described->launch);
    text_release(&described->uses);
}

static Enqueue begin_launch(const DescribedLaunch *described, cl_command_queue queue, WAITS)
{
    bool runs = described->launch.kernel;
    Enqueue enqueue = enqueue_begin(runs ? EVENT_LAUNCH : EVENT_MARK, 0, queue, THEIR_WAITS);
    if (runs) {
        enqueue_sample(&enqueue, &described->launch);
        enqueue.capture.record.flags = prepare_launch(described, &enqueue.capture);
    }
    return enqueue;
}

static cl_int write_launch(DescribedLaunch *described, Enqueue *enqueue, cl_int code)
{
    if (code == CL_SUCCESS && !described->launch.kernel)
        return write_mark(enqueue, code);
    if (enqueue_end(enqueue, code))
        enqueue_written(enqueue, launch_after(&described->launch, &enqueue->capture, CL_SUCCESS));
    else if (code != CL_SUCCESS)
        launch_after(&described->launch, &enqueue->capture, code);
    release_launch(described);
    return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, WAITS)
{
    DescribedLaunch described = {0};
    describe_launch(&described, kernel, work_dim, global_work_offset, global_work_size,
                    local_work_size);
    Enqueue enqueue = begin_launch(&described, command_queue, THEIR_WAITS);
    return write_launch(&described, &enqueue,
                        driver()->clEnqueueNDRangeKernel(command_queue, kernel, work_dim,
                                                         global_work_offset, global_work_size,
                                                         local_work_size, OUR_WAITS));
}

/* The standard defines it as a launch of one work-item. */
cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, WAITS)
{
    DescribedLaunch described = {0};
    describe_launch(&described, kernel, 1, NULL, &(size_t){1}, &(size_t){1});
    Enqueue enqueue = begin_launch(&described, command_queue, THEIR_WAITS);
    return write_launch(&described, &enqueue,
                        driver()->clEnqueueTask(command_queue, kernel, OUR_WAITS));
}
