/* Compiles two versions of a kernel with NVRTC before it starts the driver, and launches the first.
 * usage: nvrtc_cuda cubin|ptx -arch=sm_NN
 * It is linked to NVRTC; or it opens the library that OPENED names. */
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPENED
static void *library;
#define NVRTC(name) ((__typeof__(name) *)dlsym(library, #name))
#else
#define NVRTC(name) name
#endif

#define CHECK(call) check((int)(call), #call)

static void check(int code, const char *call)
{
    if (code) {
        fprintf(stderr, "%s failed with %d\n", call, code);
        exit(3);
    }
}

static const char SOURCE[] = "#include \"scale.h\"\n"
                             "template <int N> __global__ void clear(int *a) { a[N] = 0; }\n"
                             "extern \"C\" __global__ void add(int *a, int value)\n"
                             "{\n"
                             "    a[threadIdx.x] += SCALE * value;\n"
                             "}\n";

static void save(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    CHECK(!file || fwrite(bytes, 1, size, file) != size || fclose(file));
}

/* Writes NAME.ptx, and NAME.ptx.cubin, which the simulated driver takes as its own work. */
static void compile(const char *name, const char *factor, const char *architecture)
{
    static char bytes[1 << 20], path[4096];
    nvrtcProgram program;
    size_t size;
    CHECK(NVRTC(nvrtcCreateProgram)(&program, SOURCE, "made.cu", 1,
                                    (const char *[]){"#define SCALE FACTOR\n"},
                                    (const char *[]){"scale.h"}));
    CHECK(NVRTC(nvrtcAddNameExpression)(program, "clear<3>"));
    CHECK(NVRTC(nvrtcCompileProgram)(program, 2, (const char *[]){architecture, factor}));
    CHECK(NVRTC(nvrtcGetPTXSize)(program, &size) || NVRTC(nvrtcGetPTX)(program, bytes));
    snprintf(path, sizeof path, "%s.ptx", name);
    save(path, bytes, size - 1);
    CHECK(NVRTC(nvrtcGetCUBINSize)(program, &size) || NVRTC(nvrtcGetCUBIN)(program, bytes));
    snprintf(path, sizeof path, "%s.ptx.cubin", name);
    save(path, bytes, size);
    CHECK(NVRTC(nvrtcDestroyProgram)(&program));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    CHECK(dlsym(RTLD_NEXT, "dlsym") != dlsym(RTLD_DEFAULT, "dlsym"));
#ifdef OPENED
    CHECK(dlsym(RTLD_DEFAULT, "nvrtcCompileProgram") != NULL);
    CHECK(!(library = dlopen(OPENED, RTLD_NOW)));
#endif
    compile("first", "-DFACTOR=1", argv[2]);
    compile("second", "-DFACTOR=2", argv[2]);
    CUcontext context;
    CUmodule module;
    CUfunction add;
    CUdeviceptr buffer;
    int value = 5;
    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, strcmp(argv[1], "ptx") ? "first.ptx.cubin" : "first.ptx"));
    CHECK(cuModuleGetFunction(&add, module, "add"));
    CHECK(cuMemAlloc(&buffer, sizeof value) || cuMemcpyHtoD(buffer, &value, sizeof value));
    CHECK(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&buffer, &value}, NULL));
    CHECK(cuMemcpyDtoH(&value, buffer, sizeof value));
    printf("%d\n", value);
    return 0;
}
