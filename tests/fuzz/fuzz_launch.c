/* A launch that is read must print as itself, and convert to an equal one and back. */
#include "fuzz/fuzz.h"
#include "geometry/launch_parse.h"

static void check_launch(const Launch *cuda)
{
    Error error = {""};
    Launch again, opencl;
    LaunchLimits limits = launch_default_limits(API_CUDA);
    accepted(launch_check(cuda, &limits, &error), &error);
    MUST(launch_parse(PLAIN_SIZES, launch_format(cuda).text, &again, &error) == STATUS_OK);
    MUST(shape_equal(again.extent, cuda->extent) && shape_equal(again.group, cuda->group));
    MUST(again.shared_bytes == cuda->shared_bytes);
    if (!accepted(launch_convert(cuda, API_OPENCL, &opencl, &error), &error))
        return;
    MUST(launch_compare(cuda, &opencl, true, &error) == STATUS_OK);
    MUST(launch_convert(&opencl, API_CUDA, &again, &error) == STATUS_OK);
    MUST(shape_equal(again.extent, cuda->extent));
}

static void check_global_size(Shape global)
{
    Error error = {""};
    Launch opencl = {.api = API_OPENCL, .extent = global, .group_auto = true}, cuda;
    LaunchLimits limits = launch_default_limits(API_CUDA);
    if (!accepted(launch_convert(&opencl, API_CUDA, &cuda, &error), &error))
        return;
    MUST(launch_check(&cuda, &limits, &error) == STATUS_OK);
    MUST(shape_equal(launch_items(&cuda), global));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Error error = {""};
    const char *text = arena_copy(&arena, data, size);
    Launch launch;
    Shape shape;
    if (accepted(launch_parse(PLAIN_SIZES, text, &launch, &error), &error))
        check_launch(&launch);
    if (accepted(shape_parse(PLAIN_SIZES, text, &shape, &error), &error))
        check_global_size(shape);
    arena_release(&arena);
    return 0;
}
