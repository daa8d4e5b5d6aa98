/* What both programs do on the host: build a file of kernels, launch them, and print a sum. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 2048, GROUP = 64, STEPS = 4 };

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;

static void check(cl_int code, const char *doing)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "error %d while %s\n", code, doing);
        exit(1);
    }
}

/* A CPU if there is one, so that the gaps are the same with or without a GPU. */
static cl_device_id find_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count;
    cl_device_id device;
    check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
    for (cl_uint i = 0; i < count && i < 16; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    return device;
}

static void build(const char *path)
{
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(path, "rb");
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        perror(path);
        exit(1);
    }
    fclose(file);
    cl_device_id device = find_device();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "making a program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the kernels");
}

static cl_mem first_heat(void)
{
    static float values[CELLS];
    for (int i = 0; i < CELLS; i++)
        values[i] = 20 + (float)(i * 37 % 101);
    cl_mem heat = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    check(status, "making a buffer");
    return heat;
}

static cl_kernel kernel_of(const char *name, cl_mem from, cl_mem to)
{
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "making a kernel");
    check(clSetKernelArg(kernel, 0, sizeof from, &from), "setting an argument");
    check(clSetKernelArg(kernel, 1, sizeof to, &to), "setting an argument");
    return kernel;
}

static void launch(cl_kernel kernel)
{
    size_t global = CELLS, local = GROUP;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
          "launching");
}

static void print_mean(cl_mem heat)
{
    static float values[CELLS];
    check(clEnqueueReadBuffer(queue, heat, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL),
          "reading");
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += values[i];
    printf("mean %.2f\n", sum / CELLS);
}
