/* The rarer uses of OpenCL's objects. usage: objects_opencl WORD */
#include "ways.h"

static cl_mem new_image(cl_mem_flags flags, cl_image_format pixel, cl_image_desc shape, void *host)
{
    cl_mem image = clCreateImage(context, flags, &pixel, &shape, host, NULL);
    require(image);
    return image;
}

static const cl_image_format WORDS = {CL_R, CL_SIGNED_INT32};

/* A square from rows of three, and two layers of two pixels from layers of three. */
static void padded_images(void)
{
    int padded[] = {1, 2, -1, 3, 4, -1};
    cl_mem square = new_image(
        CL_MEM_COPY_HOST_PTR, WORDS,
        (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = 3 * sizeof(int)}, padded);
    cl_mem layers = new_image(
        0, WORDS, (cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 2}, NULL);
    CHECK(clEnqueueWriteImage(queue, layers, CL_TRUE, AT(0), AT(2, 2, 1), 3 * sizeof(int),
                              3 * sizeof(int), padded, ALONE));
    size_t pitch;
    char *column = made(clEnqueueMapImage(queue, square, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                          AT(1, 0), AT(1, 2, 1), &pitch, NULL, ALONE, NULL),
                        "a mapping");
    memcpy(column + pitch, &(int){9}, sizeof(int));
    CHECK(clEnqueueUnmapMemObject(queue, square, column, ALONE));
    for (int i = 0; i < 2; i++) {
        CHECK(clEnqueueCopyImageToBuffer(queue, i ? layers : square, buffer, AT(0), AT(2, 2, 1), 0,
                                         ALONE));
        launch(buffer, 10);
        print(buffer);
    }
}

static cl_mem new_image_over_buffer(void)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = ITEMS};
    shape.buffer = buffer;
    return new_image(0, (cl_image_format){CL_BGRA, CL_UNORM_INT8}, shape, NULL);
}

/* A kernel reads the blue of each pixel, which is the lowest byte of each integer. */
static void image_over_buffer(void)
{
    cl_mem image = new_image_over_buffer();
    cl_mem blues = new_buffer(0, BYTES, NULL);
    launch(buffer, 10);
    add = new_kernel(build("kernel void add(global int *a, int value, image1d_buffer_t in) {"
                           "    int i = get_global_id(0);"
                           "    a[i] = value + rint(255 * read_imagef(in, i).z);"
                           "}",
                           NULL),
                     "add");
    SET(add, 2, image);
    launch(blues, 100);
    print(blues);
}

static void colour_over_buffer(void)
{
    launch(buffer, 10);
    CHECK(clEnqueueFillImage(queue, new_image_over_buffer(), (float[]){0.2F, 2, -1, 0}, AT(1),
                             AT(2, 1, 1), ALONE));
    print(buffer);
}

static void cancelled(void)
{
    CHECK(clSetUserEventStatus(made(clCreateUserEvent(context, NULL), "an event"), -1));
    launch(buffer, 10);
    print(buffer);
}

static void parent_released(void)
{
    cl_mem part = made(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){0, BYTES}, NULL),
                       "a sub-buffer");
    CHECK(clReleaseMemObject(buffer));
    launch(part, 10);
    print(part);
    CHECK(clReleaseMemObject(part));
}

static void cloned(void)
{
    launch(buffer, 10);
    cl_kernel clone = clCloneKernel(add, NULL);
    require(clone);
    launch(buffer, 100);
    CHECK(clEnqueueTask(queue, clone, ALONE));
    print(buffer);
}

static void coarse_svm(void)
{
    int *first = new_svm(0, BYTES), *second = new_svm(0, (size_t)2 * BYTES);
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, first, BYTES, ALONE));
    memcpy(first, (int[]){5, 6, 7, 8}, BYTES);
    CHECK(clEnqueueSVMUnmap(queue, first, ALONE));
    CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, second + ITEMS, first, BYTES, ALONE));
    launch_on_svm(add, second + ITEMS, 10);
    CHECK(clEnqueueSVMMap(queue, CL_FALSE, CL_MAP_READ, second + ITEMS, BYTES, ALONE));
    CHECK(clFinish(queue));
    print_values(second + ITEMS);
    CHECK(clEnqueueSVMUnmap(queue, second + ITEMS, ALONE));
    CHECK(clFinish(queue));
    clSVMFree(context, first);
}

static void system_pointer(void)
{
    static int values[ITEMS];
    require(clSetKernelArgSVMPointer(add, 0, values) == CL_SUCCESS);
    launch_on_svm(add, values, 10);
    print(buffer);
}

static void CL_CALLBACK make_kernel(cl_program program, void *kernel)
{
    *(_Atomic(cl_kernel) *)kernel = new_kernel(program, "add");
}

static cl_program compile(const char *source)
{
    cl_program part = made(clCreateProgramWithSource(context, 1, &source, NULL, NULL), "a part");
    CHECK(clCompileProgram(part, 1, &device, "-DTIMES=3", 0, NULL, NULL, NULL, NULL));
    return part;
}

static void link_with_callback(void)
{
    static _Atomic(cl_kernel) kernel;
    cl_program parts[] = {compile("int times(int value) { return TIMES * value; }"),
                          compile("int times(int value); kernel void add(global int *a, int value)"
                                  "{ a[get_global_id(0)] += times(value); }")};
    made(clLinkProgram(context, 1, &device, NULL, 2, parts, make_kernel, (void *)&kernel, NULL),
         "a program");
    while (!kernel)
        CHECK(clFinish(queue));
    add = kernel;
    launch(buffer, 10);
    print(buffer);
}

static void two_devices(void)
{
    cl_device_id parts[2];
    cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    require(clCreateSubDevices(device, halves, 2, parts, NULL) == CL_SUCCESS);
    for (int i = 0; i < 2; i++) {
        device = parts[i];
        context = made(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), "a context");
        queue = new_queue();
        add = new_kernel(build("kernel void add(global int *a, int value) { *a = value; }", NULL),
                         "add");
        buffer = new_buffer(CL_MEM_COPY_HOST_PTR, BYTES, (int[ITEMS]){0});
        launch(buffer, i);
        print(buffer);
    }
}

static void find(const char *name, void *function)
{
    cl_platform_id platform;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, (void *)&platform, NULL));
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    require(address);
    memcpy(function, (void *)&address, sizeof address);
}

/* From version 0.9.5 of the extension, every command takes a list of properties. */
static bool takes_properties(void)
{
    enum { EXTENSIONS_WITH_VERSION = 0x1060, VERSION_0_9_5 = 9 << 12 | 5 }; /* of OpenCL 3.0 */
    static struct {
        cl_uint version;
        char name[64];
    } all[256];
    clGetDeviceInfo(device, EXTENSIONS_WITH_VERSION, sizeof all, all, NULL);
    size_t i = 0;
    while (i < sizeof all / sizeof *all && strcmp(all[i].name, "cl_khr_command_buffer") != 0)
        i++;
    require(i < sizeof all / sizeof *all);
    return all[i].version >= VERSION_0_9_5;
}

#define POINTS cl_uint, const cl_uint *, cl_uint *, void *

/* Adds a command whose own parameters have these types. */
#define COMMAND(name, types, ...)                                                                  \
    do {                                                                                           \
        cl_int (*older)(void *, cl_command_queue, types, POINTS);                                  \
        cl_int (*newer)(void *, cl_command_queue, const void *, types, POINTS);                    \
        find(name, (void *)&older);                                                                \
        find(name, (void *)&newer);                                                                \
        CHECK(takes_properties() ? newer(commands, NULL, NULL, __VA_ARGS__, ALONE, NULL)           \
                                 : older(commands, NULL, __VA_ARGS__, ALONE, NULL));               \
    } while (0)
#define FILL cl_mem, const void *, size_t, size_t, size_t
#define COPY cl_mem, cl_mem, size_t, size_t, size_t

/* A fill and a copy, whose scratch buffer the program releases before they run twice. */
static void buffered_transfers(void)
{
    void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *);
    cl_int (*finalize)(void *);
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *);
    takes_properties();
    find("clCreateCommandBufferKHR", (void *)&create);
    find("clFinalizeCommandBufferKHR", (void *)&finalize);
    find("clEnqueueCommandBufferKHR", (void *)&enqueue);
    void *commands = made(create(1, &queue, NULL, NULL), "a command buffer");
    cl_mem scratch = new_buffer(0, BYTES, NULL);
    int pattern = 7;
    COMMAND("clCommandFillBufferKHR", FILL, scratch, &pattern, sizeof pattern, 4, 8);
    COMMAND("clCommandCopyBufferKHR", COPY, scratch, buffer, 4, 8, 8);
    CHECK(finalize(commands));
    CHECK(clReleaseMemObject(scratch));
    memset(&pattern, 0, sizeof pattern);
    for (int turn = 0; turn < 2; turn++) {
        cl_event event;
        CHECK(enqueue(0, NULL, commands, 0, NULL, &event));
        launch_after(queue, buffer, 10, event);
        CHECK(clFinish(queue));
    }
    print(buffer);
}

static void CL_CALLBACK nothing(void *unused)
{
    (void)unused;
}

static void native_kernel(void)
{
    require(clEnqueueNativeKernel(queue, nothing, NULL, 0, 0, NULL, NULL, ALONE) == CL_SUCCESS);
    launch(buffer, 10);
    print(buffer);
}

/* The recorder describes a call before the runtime has judged it. */
static void refused(void)
{
    int values[ITEMS];
    printf("%d %d %d %d %d\n",
           clEnqueueReadBufferRect(queue, buffer, CL_TRUE, NULL, NULL, NULL, 0, 0, 0, 0, values,
                                   ALONE),
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, BYTES, values, ALONE),
           clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, NULL, ALONE),
           clEnqueueFillBuffer(queue, NULL, NULL, 4, 0, BYTES, ALONE),
           clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL));
    launch(buffer, 10);
    print(buffer);
}

int main(int argc, char **argv)
{
    static const Way WAYS[] = {{"padded-images", padded_images},
                               {"image-over-buffer", image_over_buffer},
                               {"colour-over-buffer", colour_over_buffer},
                               {"cancelled", cancelled},
                               {"parent-released", parent_released},
                               {"cloned", cloned},
                               {"coarse-svm", coarse_svm},
                               {"system-pointer", system_pointer},
                               {"link-with-callback", link_with_callback},
                               {"two-devices", two_devices},
                               {"buffered-transfers", buffered_transfers},
                               {"native-kernel", native_kernel},
                               {"refused", refused},
                               {0}};
    return run_way(WAYS, argc, argv);
}
