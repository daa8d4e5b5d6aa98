/* What each API's compiler declares before a user's first line, as far as types depend on it. The
 * bodies of functions are skipped, so no built-in function is needed. */
#include "source/reader/reader.h"

static const char CUDA[] =
    "#define __CUDACC__ 1\n"
    "#define __NVCC__ 1\n"
    "#define __CUDA_ARCH__ 800\n"
    "#define __CUDACC_VER_MAJOR__ 12\n"
    "#undef __clang__\n"
    "#define __global__ __attribute__((annotate(\"kernel\")))\n"
    "#define __constant__ __attribute__((annotate(\"constant\")))\n"
    "#define __align__(n) __attribute__((aligned(n)))\n"
    "#define __builtin_align__(n) __align__(n)\n"
    "#define __forceinline__ inline\n"
    "#define __device__\n#define __host__\n#define __shared__\n#define __managed__\n"
    "#define __noinline__\n#define __grid_constant__\n#define __launch_bounds__(...)\n"
    "#define __cluster_dims__(...)\n#define __maxnreg__(n)\n"
    "#define NULL __null\n"
    "#define TWINBENCH_VECTORS(T, name) \\\n"
    "    struct name##1 { T x; }; \\\n"
    "    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \\\n"
    "    struct name##3 { T x, y, z; }; \\\n"
    "    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };\n"
    "#define TWINBENCH_INTEGERS(T, name) \\\n"
    "    TWINBENCH_VECTORS(signed T, name) TWINBENCH_VECTORS(unsigned T, u##name)\n"
    "TWINBENCH_INTEGERS(char, char) TWINBENCH_INTEGERS(short, short) TWINBENCH_INTEGERS(int, int)\n"
    "TWINBENCH_INTEGERS(long, long) TWINBENCH_INTEGERS(long long, longlong)\n"
    "TWINBENCH_VECTORS(float, float) TWINBENCH_VECTORS(double, double)\n"
    "struct dim3 { unsigned x, y, z; };\n"
    "typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong;\n"
    "#define TWINBENCH_BITS(n) \\\n"
    "    typedef __INT##n##_TYPE__ int##n##_t; typedef __UINT##n##_TYPE__ uint##n##_t;\n"
    "#define TWINBENCH_STANDARD \\\n"
    "    TWINBENCH_BITS(8) TWINBENCH_BITS(16) TWINBENCH_BITS(32) TWINBENCH_BITS(64) \\\n"
    "    typedef ulong size_t, uintptr_t; typedef long ptrdiff_t, intptr_t, ssize_t;\n"
    "TWINBENCH_STANDARD namespace std { TWINBENCH_STANDARD }\n"
    /* A template's struct has no layout until something asks for its size. */
    "template <class T> auto twinbench_size(T **) -> decltype(sizeof(T));\n"
    "int twinbench_size(...);\n"
    "template <class... T>\n"
    "auto twinbench_lay_out(void (*)(T...)) -> void (*)(decltype(twinbench_size((T *)0))...,\n"
    "                                                   decltype(sizeof(T))...);\n";

/* Programs that do not include these often give the same names to types of their own. */
static const char *const CUDA_HEADERS[][2] = {
    {"builtin.h", CUDA},
    {"cuda_fp16.h", "#pragma once\n"
                    "typedef struct __half { ushort bits; } half;\n"
                    "typedef struct alignas(4) __half2 { __half x, y; } half2;\n"},
    {"cuda_bf16.h",
     "#pragma once\n"
     "typedef struct __nv_bfloat16 { ushort bits; } nv_bfloat16;\n"
     "typedef struct alignas(4) __nv_bfloat162 { __nv_bfloat16 x, y; } nv_bfloat162;\n"},
    {"cuComplex.h", "typedef float2 cuComplex, cuFloatComplex; typedef double2 cuDoubleComplex;\n"},
    {"cufft.h", "#include <cuComplex.h>\n"
                "typedef float cufftReal; typedef double cufftDoubleReal;\n"
                "typedef float2 cufftComplex; typedef double2 cufftDoubleComplex;\n"},
    {"mma.h", "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
    {"vector_types.h", ""},
    {NULL},
};

static const char OPENCL[] =
    "#define __OPENCL_VERSION__ 120\n"
    "#define __kernel __kernel __attribute__((annotate(\"kernel\")))\n"
    "#define kernel __kernel\n"
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#undef cl_khr_fp16\n#undef __SPIR__\n#undef __SPIR64__\n"
    "typedef unsigned char uchar; typedef unsigned short ushort;\n"
    "typedef unsigned int uint; typedef unsigned long ulong;\n"
    "typedef ulong size_t, uintptr_t; typedef long ptrdiff_t, intptr_t;\n"
    "#define TWINBENCH_LANES(T, n) typedef T T##n __attribute__((ext_vector_type(n)));\n"
    "#define TWINBENCH_VECTORS(T) TWINBENCH_LANES(T, 2) TWINBENCH_LANES(T, 3) \\\n"
    "    TWINBENCH_LANES(T, 4) TWINBENCH_LANES(T, 8) TWINBENCH_LANES(T, 16)\n"
    "#define TWINBENCH_INTEGERS(T) TWINBENCH_VECTORS(T) TWINBENCH_VECTORS(u##T)\n"
    "TWINBENCH_INTEGERS(char) TWINBENCH_INTEGERS(short)\n"
    "TWINBENCH_INTEGERS(int) TWINBENCH_INTEGERS(long)\n"
    "TWINBENCH_VECTORS(half) TWINBENCH_VECTORS(float) TWINBENCH_VECTORS(double)\n";

static const char *const OPENCL_HEADERS[][2] = {{"builtin.h", OPENCL}, {NULL}};

/* CUDA is read as plain C++, so that clang does not look for a toolkit. */
const Compiler COMPILERS[] = {
    {
        .arguments = "-x c++ -std=c++17",
        .standard_option = "-std",
        .headers = CUDA_HEADERS,
        .device_macros = "@(__*|CUDA*_VERSION|*INT*_MAX|*LONG_MAX|SIZE_MAX|CHAR_BIT)",
        .value_separators = ",",
        .has_system_headers = true,
    },
    {
        .arguments = "-x cl -cl-std=CL1.2 -target spir64 -cl-no-stdinc -Werror=implicit-int "
                     "-Xclang -cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+__opencl_c_fp64,"
                     "+__opencl_c_images,+__opencl_c_generic_address_space,"
                     "+cl_khr_byte_addressable_store,"
                     "+cl_khr_global_int32_base_atomics,+cl_khr_local_int32_base_atomics",
        .standard_option = "-cl-std",
        .value_separators = "",
        .headers = OPENCL_HEADERS,
        .device_macros =
            "@(__*|cl_*|CL_*|POCL_*|FP_FAST_FMA*|*INT_MAX|*LONG_MAX|CHAR_BIT|FLT_*|DBL_*|M_PI*)",
    },
};

ONE_ROW_PER_API(COMPILERS);
