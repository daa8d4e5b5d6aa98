/* Calls libtwinbench wrongly, and with no memory. It prints each expectation that does not hold. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <twinbench.h>

static twinbench *bench;
static cl_command_queue yours;
static int failures, has_no_memory;

#define EXPECT(holds) (failures += !(holds) && printf("%s: %s\n", #holds, twinbench_error(bench)))
#define REFUSED(call, status, words)                                                               \
    EXPECT((call) == (status) && strstr(twinbench_error(bench), words))

/* The library's arenas format their strings with one of these two. */
int vasprintf(char **made, const char *format, va_list arguments)
{
    enum { ROOM = 4096 };
    return has_no_memory ? -1 : vsnprintf(*made = malloc(ROOM), ROOM, format, arguments);
}

int __vasprintf_chk(char **made, int flag, const char *format, va_list arguments)
{
    (void)flag;
    return vasprintf(made, format, arguments);
}

static int mark(cl_command_queue queue, void *reenters)
{
    if (reenters)
        REFUSED(twinbench_run(bench), TWINBENCH_USAGE, "a callback cannot");
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL);
}

static void renew(const char *name)
{
    twinbench_destroy(bench);
    bench = twinbench_create(name);
}

static void a_failed_set_up_fails_the_run(void)
{
    REFUSED(twinbench_run(bench), TWINBENCH_FAILED, "out of memory"); /* on NULL */
    renew(NULL);
    REFUSED(twinbench_run(bench), TWINBENCH_USAGE, "no name");
    renew("x");
    REFUSED(twinbench_run(bench), TWINBENCH_USAGE, "no work");
    REFUSED(twinbench_save(bench, "none.json"), TWINBENCH_USAGE, "no results");
    twinbench_add_opencl(bench, "a", yours, NULL, NULL, NULL, NULL);
    twinbench_add_opencl(bench, "b", yours, mark, NULL, NULL, NULL);
    REFUSED(twinbench_run(bench), TWINBENCH_USAGE, "a: `enqueue` is NULL");
    EXPECT(strcmp(twinbench_report(bench), "a: `enqueue` is NULL\n") == 0);
    renew("x");
    REFUSED(twinbench_add_opencl(bench, "a", NULL, mark, NULL, NULL, NULL), TWINBENCH_USAGE,
            "NULL");
    renew("x");
    REFUSED(twinbench_uses_events(bench, 0), TWINBENCH_USAGE, "no OpenCL work 0");
    const double rules[][3] = {{NAN, 0, 0}, {5, 0, 0},   {0, -1, 0},
                               {0, 0, 1},   {0, 0, 1e6}, {.1, 0, 9}};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        renew("x");
        EXPECT(twinbench_stop_at(bench, rules[i][0], rules[i][1], (size_t)rules[i][2]) ==
               TWINBENCH_USAGE);
    }
}

static void a_bad_question_leaves_the_results(void)
{
    twinbench_estimate ns;
    renew("x");
    twinbench_stop_at(bench, 0, 0, 2);
    twinbench_add_opencl(bench, "a", yours, mark, NULL, NULL, &bench);
    for (int run = 0; run < 2; run++)
        EXPECT(twinbench_run(bench) == TWINBENCH_OK && !*twinbench_error(bench));
    REFUSED(twinbench_time(bench, 1, TWINBENCH_WALL, &ns), TWINBENCH_USAGE, "no work 1");
    EXPECT(isnan(ns.median) && isnan(ns.low) && isnan(ns.high));
    REFUSED(twinbench_time(bench, 0, (twinbench_clock)99, &ns), TWINBENCH_USAGE, "no clock");
    REFUSED(twinbench_compare(bench, 0, NULL, NULL), TWINBENCH_USAGE, "work 0");
    REFUSED(twinbench_save(bench, "no/folder.json"), TWINBENCH_USAGE, "cannot write no/folder");
    EXPECT(twinbench_time(bench, 0, TWINBENCH_WALL, &ns) == TWINBENCH_OK && ns.median > 0);
}

int main(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    yours = clCreateCommandQueue(context, device, 0, NULL);
    a_failed_set_up_fails_the_run();
    a_bad_question_leaves_the_results();
    has_no_memory = 1;
    REFUSED(twinbench_save(bench, "none.json"), TWINBENCH_FAILED, "out of memory");
    has_no_memory = 0;
    twinbench_destroy(bench);
    return failures;
}
