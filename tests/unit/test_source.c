/* The reader of source. Sizes and offsets are those that the OpenCL C specification and CUDA's
 * programming guide give. */
#include "source/mangled.h"
#include "source/parse.h"
#include "support/case_folder.h"

#include <sys/stat.h>

static Arena arena; /* lasts as long as the program */

static Source source_of(Api api, const char *text, const char *flags, const char *kernel)
{
    const char *name = arena_printf(&arena, "k.%s", DIALECTS[api].kernel_file);
    Source source = {.path = case_folder_write(name, text, &arena), .folder = case_folder};
    char *rest = arena_string(&arena, flags);
    for (const char *word; *flags && (word = strsep(&rest, " "));)
        strings_add(&source.flags, &arena, word);
    strings_add(&source.kernels, &arena, kernel);
    return source;
}

static Parsed parse(Source source, Api api)
{
    Parsed parsed;
    Error error;
    assert_ok(source_parse(&source, api, &arena, &parsed, &error));
    return parsed;
}

static Signature signature_of(Api api, const char *text, const char *flags, const char *call)
{
    Parsed parsed = parse(source_of(api, text, flags, call), api);
    const Declaration *kernel = parsed_kernel(&parsed, call);
    assert_non_null(kernel);
    return kernel->signature;
}

/* As in "float3", "{a float 0 4; b int 8} 12", or "?" for a type that is unknown. */
static const char *layout(Type type)
{
    if (type.kind != TYPE_STRUCT)
        return type.scalar == SCALAR_UNKNOWN ? "?" : arena_string(&arena, type_name(type).text);
    Text text = {0};
    for (const Field *field = type.fields; field < type.fields + type.field_count; field++) {
        text_printf(&text, "%s%s %s", text.length ? "; " : "{", field->name,
                    layout(type_of(field->type.scalar, 1)));
        for (unsigned i = 0; i < field->type.lanes; i++)
            text_printf(&text, " %zu", field->offsets[i]);
    }
    text_printf(&text, "} %zu", type.size);
    return text_finish(&text, &arena);
}

typedef struct {
    const char *before, *flags, *expected;
} Row;

/* Each row's code defines T, which a kernel then takes a pointer to. */
static void check_rows(Api api, const Row *rows, size_t count)
{
    for (const Row *row = rows; row < rows + count; row++) {
        const char *text =
            arena_printf(&arena, "%s\n%s void k(%s T *y, int n) {}", row->before,
                         DIALECTS[api].kernel_keyword, api == API_OPENCL ? "global" : "");
        const char *found = layout(signature_of(api, text, row->flags, "k").items->type);
        if (!same_string(found, row->expected))
            fail_msg("%s\nwith '%s' gave %s, not %s", text, row->flags, found, row->expected);
    }
}

#define CHOICE(condition) condition "\ntypedef double T;\n#else\ntypedef float T;\n#endif"

TEST(conditions_follow_the_flags_of_the_build)
{
    static const Row ROWS[] = {
        {CHOICE("#if BITS == 64 || BITS == 6464"), "-DBITS=32", "float"},
        {CHOICE("#if BITS == 64 || BITS == 6464"), "-D BITS=64", "double"},
        {CHOICE("#if (BITS / 8) << 1 > 8"), "-DBITS=32", "float"},
        {CHOICE("#ifdef WIDE"), "-DWIDE -UWIDE", "float"},
        {CHOICE("#ifdef WIDE"), "", "float"},
        {"", "-DT=short", "short"},
        {"typedef float T;", "-Dfloat=double", "double"},
        {"#ifndef __GUARD_H__\n#define __GUARD_H__ 1\ntypedef int T;\n#endif", "", "int"},
        {"#ifndef CONST\n#define CONST __const\n#endif\ntypedef __const int T;", "", "int"},
    };
    for (Api api = 0; api < API_COUNT; api++)
        check_rows(api, ROWS, COUNT_OF(ROWS));
}

TEST(a_type_that_the_device_chooses_is_unknown)
{
    static const Row OPENCL[] = {
        {CHOICE("#ifdef cl_khr_fp64"), "", "?"},
        {CHOICE("#if defined(cl_amd_fp64) && !defined(__NV_CL_C_VERSION)"), "", "?"},
        {CHOICE("#define NEW (__OPENCL_VERSION__ >= CL_VERSION_2_0)\n"
                "#define CL_VERSION_2_0 200\n#if NEW"),
         "", "?"},
        {CHOICE("#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0"), "", "?"},
        {CHOICE("#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0"), "-cl-std=CL2.0", "double"},
        {CHOICE("#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0"), "-cl-std=CL3.0", "double"},
        {CHOICE("#ifdef __OPENCL_VERSION__"), "", "double"},
        {CHOICE("#ifndef __FAST_RELAXED_MATH__"), "-cl-fast-relaxed-math", "float"},
        {"#ifdef cl_khr_fp64\ntypedef double T;\n#else\n#error no double\n#endif", "", "double"},
        {"#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
         "typedef double T;",
         "", "double"},
        {"typedef struct { int a;\n#ifdef __AMD__\nint pad;\n#endif\nint b; } T;", "", "?"},
    };
    static const Row CUDA[] = {
        {CHOICE("#if __CUDA_ARCH__ == 750"), "", "?"},
        {CHOICE("#if __CUDA_ARCH__ / 100 == 7"), "", "?"},
        {CHOICE("#if __has_include(<cuda_fp8.h>)"), "", "?"},
        {CHOICE("#if __has_include(\"absent.h\")"), "", "float"},
        {CHOICE("#if __has_builtin(__builtin_assume)"), "", "?"},
        {CHOICE("void f() {\n#if __CUDA_ARCH__ < 700\n#define OLD\n#endif\n}\n#ifdef OLD"), "",
         "?"},
        {CHOICE("#if defined(__CUDA_ARCH__) && BITS / 8 == 8"), "-DBITS=64", "double"},
        {CHOICE("#ifdef __CUDACC__"), "", "double"},
        {CHOICE("#include <climits>\n#if ULONG_MAX > UINT_MAX"), "", "?"},
        {CHOICE("#ifdef WIDE"), "-Xcompiler=-DWIDE", "?"},
        {CHOICE("#ifdef WIDE"), "-DA=1,WIDE", "double"},
    };
    check_rows(API_OPENCL, OPENCL, COUNT_OF(OPENCL));
    check_rows(API_CUDA, CUDA, COUNT_OF(CUDA));
}

TEST(an_error_makes_unknown_only_the_types_that_it_bears_on)
{
    static const Row ROWS[] = {
        {"", "", "?"},
        {"typedef flaot T;", "", "?"},
        {"typedef REAL real; typedef real T;", "", "?"},
        {"typedef REAL real; typedef struct { int a; real b; } T;", "", "?"},
        {"typedef struct { int a[N]; int b; } T;", "", "?"},
        {"enum { A = N, B }; typedef struct { int a[B]; } T;", "", "?"},
        {"typedef REAL real; typedef struct { char a[sizeof(real)]; } T;", "", "?"},
        {"typedef struct { int a; } __attribute__((aligned(N))) T;", "", "?"},
        {"struct S; struct S { REAL a; }; typedef struct S T;", "", "?"},
        {CHOICE("#include \"absent.h\"\n#ifdef WIDE"), "", "?"},
        {"#include \"absent.h\"\n#ifndef T\n#define T float\n#endif", "", "?"},
        {"#include \"absent.h\"\ntypedef OTHER other; typedef float T;", "", "float"},
        {"int f(int a) { return a +* nothing(; ) }\ntypedef float T;", "", "float"},
    };
    for (Api api = 0; api < API_COUNT; api++)
        check_rows(api, ROWS, COUNT_OF(ROWS));
}

#define AFTER_HOST_CODE(header, parameter)                                                         \
    {                                                                                              \
        "#include <" header ">\ntypedef float T;\nvoid host(" parameter ") { g(); }", "", "float"  \
    }

TEST(a_kernel_is_found_after_a_host_function_that_takes_a_container)
{
    static const Row ROWS[] = {
        AFTER_HOST_CODE("vector", "std::vector<float> &v"),
        AFTER_HOST_CODE("utility", "std::pair<int, int> p) {}\nvoid next(std::span<int> s"),
        AFTER_HOST_CODE("Eigen/Dense", "\n    Eigen::Matrix<float, 3, 3> m"),
        AFTER_HOST_CODE("cuda/std/array", "cuda::std::array<float, 3> a"),
        AFTER_HOST_CODE("array", "std::array<int, 3> a, int n"),
        AFTER_HOST_CODE("thrust/device_vector.h", "thrust::device_vector<int> &v"),
        {"#include <vector>\nusing namespace std;\ntypedef int T;\nvoid host(vector<T> &v) {}", "",
         "int"},
        {"#include <array>\nstruct T { std::array<float, 3> a; int b; };", "", "?"},
        {"#include <array>\ntypedef std::array<float, 3> T;", "", "?"},
    };
    check_rows(API_CUDA, ROWS, COUNT_OF(ROWS));
}

TEST(macros_and_conditions_are_told_apart_among_thousands)
{
    Text text = {0};
    for (int i = 0; i < 3000; i++)
        text_printf(&text,
                    "#define M%d %s\n#undef LAST\n#define LAST %d\n"
                    "kernel void k%d(global float *x%d) {\n%s x%d[0] = 1;\n}\n",
                    i, i == 1500 ? "x7" : "1", i, i, i, i % 2 ? "" : "#ifdef cl_khr_fp16\n#endif\n",
                    i);
    Parsed parsed = parse(source_of(API_OPENCL, text_finish(&text, &arena), "", "k0"), API_OPENCL);
    for (int i = 0; i < 3000; i++) {
        const Declaration *kernel = parsed_kernel(&parsed, label_printf("k%d", i).text);
        assert_non_null(kernel);
        assert_int_equal(kernel->signature.items->type.scalar, SCALAR_FLOAT);
        assert_int_equal(kernel->signature.items->never_read, i % 2 && i != 7);
    }
    assert_string_equal(span_at(parsed_macro(&parsed, "LAST")->body, 0), "2999");
    assert_null(parsed_macro(&parsed, "k5"));
}

TEST(each_api_lays_a_struct_out_in_its_own_way)
{
#define PARTICLE "typedef struct { float3 at; int id; } T;"
#define NESTED "typedef struct { char c; struct { short s; double d; } in[2]; } T;"
#define NESTED_LAYOUT "{c char 0; in.s short 8 24; in.d double 16 32} 40"
    static const Row OPENCL[] = {
        {PARTICLE, "", "{at float 0 4 8; id int 16} 32"},
        {NESTED, "", NESTED_LAYOUT},
        {"typedef struct __attribute__((packed)) { char c; int i; } T;", "",
         "{c char 0; i int 1} 5"},
        {"typedef struct { char c; double4 v; } T;", "", "{c char 0; v double 32 40 48 56} 64"},
        {"typedef struct { union { short s; char c; } u; half h; } T;", "",
         "{u ? 0 1; h half 2} 4"},
        {"typedef union { int i; float f; } T;", "", "?"},
        {"typedef half T;", "", "half"},
    };
    static const Row CUDA[] = {
        {PARTICLE, "", "{at float 0 4 8; id int 12} 16"},
        {NESTED, "", NESTED_LAYOUT},
        {"struct T { char c; double4 v; };", "", "{c char 0; v double 16 24 32 40} 48"},
        {"struct __align__(16) T { uint8_t c; int get() { return c; } };", "", "{c uchar 0} 16"},
        {"template <class A> struct V { A x, y; }; using T = V<short>;", "",
         "{x short 0; y short 2} 4"},
        {"struct T { struct { int a; }; float b; };", "", "{a int 0; b float 4} 8"},
        {"struct T { int a : 3; };", "", "?"},
        {"struct B { int a; }; struct T : B { int b; };", "", "?"},
        {"#include <cuda_fp16.h>\ntypedef half2 T;", "", "half2"},
        {"#include <cuda_bf16.h>\ntypedef __nv_bfloat16 T;", "", "bfloat16"},
        {"typedef unsigned short half; typedef half T;", "", "ushort"},
    };
    check_rows(API_OPENCL, OPENCL, COUNT_OF(OPENCL));
    check_rows(API_CUDA, CUDA, COUNT_OF(CUDA));
}

TEST(each_kind_of_parameter_is_told_apart)
{
    Signature found = signature_of(API_OPENCL,
                                   "kernel void k(global float *restrict y, constant int *c, local "
                                   "char *l, float3 v, read_only image2d_t i, sampler_t s, U u) {}",
                                   "", "k");
    static const unsigned KINDS[] = {TAKES_POINTER, TAKES_POINTER, TAKES_LOCAL,  TAKES_VALUE,
                                     TAKES_IMAGE,   TAKES_IMAGE,   TAKES_UNKNOWN};
    assert_int_equal(found.count, COUNT_OF(KINDS));
    for (size_t i = 0; i < found.count; i++)
        assert_int_equal(found.items[i].kind, KINDS[i]);
    assert_true(found.items[0].is_restrict && !found.items[0].is_const);
    assert_true(found.items[1].is_const && found.items[1].in_constant_memory);
    assert_int_equal(found.items[3].size, 16);
    assert_string_equal(found.items[6].spelling, "U");
}

TEST(an_undefined_macro_in_a_list_of_parameters_makes_them_unknown)
{
    Signature found = signature_of(API_CUDA, "__global__ void k(float CONST *y) {}", "", "k");
    assert_int_equal(found.items->kind, TAKES_UNKNOWN);
    assert_string_equal(layout(found.items->type), "?");
}

TEST(a_struct_in_a_mangled_name_is_not_taken_for_the_type_of_that_name)
{
    /* k(float16 *, half *, __half *, float4) */
    Signature found = demangle("_Z1kP7float16P4halfP6__half6float4", &arena).parameters;
    static const char *const EXPECTED[] = {"?", "?", "half", "float4"};
    assert_int_equal(found.count, COUNT_OF(EXPECTED));
    for (size_t i = 0; i < found.count; i++)
        assert_string_equal(layout(found.items[i].type), EXPECTED[i]);
}

TEST(a_template_has_the_types_that_its_call_names)
{
    const char *text = "typedef REAL real; namespace n {\n"
                       "template <class T, int N = 2> __global__ void k(T *y) { y[0] = 1; } }";
    static const char *const CALLS[][2] = {
        {"n::k<float>", "float"}, {"n::k<double, 3>", "double"}, {"n::k<real>", "?"}};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        assert_string_equal(layout(signature_of(API_CUDA, text, "", CALLS[i][0]).items->type),
                            CALLS[i][1]);
}

TEST(a_buffer_is_never_read_only_if_nothing_could_hide_a_read)
{
    static const struct {
        const char *before, *body;
        bool never_read;
    } ROWS[] = {
        {"", "y[0] = 1;", true},
        {"#define TWICE(y) (2 * y)\n#define ROW v.y", "y[0] = TWICE(1);", true},
        {"", "\n#if 0\ny[0]++;\n#endif\ny[0] = 1;", true},
        {"", "y[0] += 1;", false},
        {"", "y[y[0]] = 1;", false},
        {"", "f(&y[0]);", false},
        {"#ifdef __AMD__\n#define ADDS 1\n#endif", "\n#if ADDS\ny[0]++;\n#endif\ny[0] = 1;", false},
        {"#define OLD(i) y[i]", "y[0] = OLD(1);", false},
        {"", "\n#ifdef __AMD__\ny[0]++;\n#endif\ny[0] = 1;", false},
    };
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        const char *text = arena_printf(&arena, "%s\nkernel void k(global int *y) { %s }",
                                        ROWS[i].before, ROWS[i].body);
        if (signature_of(API_OPENCL, text, "", "k").items->never_read != ROWS[i].never_read)
            fail_msg("%s", text);
    }
}

TEST(tokens_are_the_active_code_with_their_places)
{
    const char *text = "#define N \\\n 4\n"
                       "kernel void k(global int *y) {\n"
                       "#if N > 4\n  y[0] = 1;\n#else\n"
                       "#  pragma  unroll 2\n  y[0] >>= /* half */ N >> 1;\n#endif\n}";
    Parsed parsed = parse(source_of(API_OPENCL, text, "", "k"), API_OPENCL);
    Span body = parsed_kernel(&parsed, "k")->body;
    assert_string_equal(body.items[0], "#pragma unroll 2");
    assert_string_equal(span_text(span_part(body, 1, body.count), &arena), "y[0]>>=N>>1;");
    assert_int_equal(parsed_place(&parsed, body, 1).line, 8);
    assert_int_equal(parsed_place(&parsed, body, 1).offset, strstr(text, "y[0] >>=") - text);
    assert_string_equal(span_text(parsed_macro(&parsed, "N")->body, &arena), "4");
}

static const char *type_in(Source source)
{
    Parsed parsed = parse(source, API_OPENCL);
    return layout(parsed_kernel(&parsed, "k")->signature.items->type);
}

static const char INCLUDER[] = "#include \"t.h\"\nkernel void k(global T *y) {}";

TEST(the_cache_notices_a_header_that_appears_changes_or_is_shadowed)
{
    Source source = source_of(API_OPENCL, INCLUDER, "-Ifar", "k");
    assert_string_equal(type_in(source), "?");
    assert_int_equal(mkdir(path_join(case_folder, "far", &arena), 0700), 0);
    case_folder_write("far/t.h", "typedef float T;", &arena);
    assert_string_equal(type_in(source), "float");
    case_folder_write("far/t.h", "typedef short T;", &arena);
    assert_string_equal(type_in(source), "short");
    assert_string_equal(type_in(source), "short");
    case_folder_write("t.h", "typedef long T;", &arena);
    assert_string_equal(type_in(source), "long");
}

TEST(files_in_memory_stand_for_those_on_disk)
{
    Source source = source_of(API_OPENCL, INCLUDER, "", "k");
    SourceFile files[] = {
        {source.path, INCLUDER, strlen(INCLUDER)},
        {case_folder_write("t.h", "typedef long T;", &arena), "typedef int T;", 14}};
    source.files = files;
    source.file_count = 2;
    assert_string_equal(type_in(source), "int");
    assert_string_equal(parse(source, API_OPENCL).files[1].path, files[1].path);
    source.file_count = 1;
    source.self_contained = true;
    assert_string_equal(type_in(source), "?");
}

TEST(a_crash_of_libclang_is_a_failure_with_nothing_known)
{
    Source source =
        source_of(API_CUDA, "#pragma clang __debug crash\n__global__ void k() {}", "", "k");
    Parsed parsed;
    Error error;
    assert_int_not_equal(source_parse(&source, API_CUDA, &arena, &parsed, &error), STATUS_OK);
    assert_null(parsed_kernel(&parsed, "k"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_follow_the_flags_of_the_build),
        cmocka_unit_test(a_type_that_the_device_chooses_is_unknown),
        cmocka_unit_test(an_error_makes_unknown_only_the_types_that_it_bears_on),
        cmocka_unit_test(a_kernel_is_found_after_a_host_function_that_takes_a_container),
        cmocka_unit_test(macros_and_conditions_are_told_apart_among_thousands),
        cmocka_unit_test(each_api_lays_a_struct_out_in_its_own_way),
        cmocka_unit_test(each_kind_of_parameter_is_told_apart),
        cmocka_unit_test(an_undefined_macro_in_a_list_of_parameters_makes_them_unknown),
        cmocka_unit_test(a_struct_in_a_mangled_name_is_not_taken_for_the_type_of_that_name),
        cmocka_unit_test(a_template_has_the_types_that_its_call_names),
        cmocka_unit_test(a_buffer_is_never_read_only_if_nothing_could_hide_a_read),
        cmocka_unit_test(tokens_are_the_active_code_with_their_places),
        cmocka_unit_test(the_cache_notices_a_header_that_appears_changes_or_is_shadowed),
        cmocka_unit_test(files_in_memory_stand_for_those_on_disk),
        cmocka_unit_test(a_crash_of_libclang_is_a_failure_with_nothing_known),
    };
    return cmocka_run_group_tests(tests, case_folder_make, case_folder_remove);
}
