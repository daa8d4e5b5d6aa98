#include "diff/kernels.h"
#include "source/mangled.h"
#include "support/testing.h"

/* Each row has a long name, and the short one that it is to get beside the others. */
static void assert_shortened(const char *const rows[][2], size_t count)
{
    Arena arena = {0};
    KernelList list = {arena_allocate(&arena, count, sizeof(Kernel)), .count = count};
    for (size_t i = 0; i < count; i++)
        list.items[i].name = rows[i][0];
    kernels_shorten_names(&list, &arena);
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(list.items[i].long_name, rows[i][0]);
        assert_string_equal(list.items[i].name, rows[i][1]);
    }
    arena_release(&arena);
}

static void a_short_name_is_kept_and_an_overload_is_numbered(void **state)
{
    static const char *const ROWS[][2] = {
        {"blur", "blur"},
        {"ns::sum<float, 256>", "ns::sum<float, 256>"},
        {"blur", "blur#2"},
        {"library::detail::blur<library::Policy<float, 4>, true>", "blur<library>"},
        {"", ""}};
    (void)state;
    assert_shortened(ROWS, COUNT_OF(ROWS));
}

static void a_long_name_keeps_its_function_and_what_tells_it_apart(void **state)
{
    static const char *const ROWS[][2] = {
        {"cub::CUB_300001_SM_900::detail::reduce::DeviceReduceKernel<cub::Policy<float>, float*>",
         "DeviceReduceKernel"},
        {"at::native::elementwise<4, at::native::FillFunctor<float>, std::array<char*, 1ul> >",
         "elementwise<FillFunctor>"},
        {"at::native::elementwise<4, at::native::MulFunctor<float>, std::array<char*, 3ul> >",
         "elementwise<MulFunctor>"},
        {"at::native::elementwise<4, at::native::MulFunctor<double>, std::array<char*, 3ul> >",
         "elementwise<double>"},
        {"for_each<solver::advance(float*, int)::{lambda(int)#1}>", "for_each<lambda1>"},
        {"for_each<solver::advance(float*, int)::{lambda(int)#2}>", "for_each<lambda2>"},
        {"some_library::detail::transpose_tiles<16, 32>", "transpose_tiles"},
        {"some_library::detail::transpose_tiles<32, 16>", "transpose_tiles#2"},
        {"sm90_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8_stage3_warpsize2x2x1_kernel",
         "sm90_gemm_f32f32_f32f32_f32_nn_n_tilesi~<stage3>"},
        {"sm90_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8_stage4_warpsize2x2x1_kernel",
         "sm90_gemm_f32f32_f32f32_f32_nn_n_tilesi~<stage4>"}};
    (void)state;
    assert_shortened(ROWS, COUNT_OF(ROWS));
}

static void a_static_kernel_of_relocatable_code_has_its_own_name(void **state)
{
    static const char *const DAMAGED[] = {"__nv_static_", "__nv_static_99__a_cu__Z1kPf",
                                          "__nv_static_-1_x", "__nv_static_1_a_"};
    Arena arena = {0};
    (void)state;
    Demangled kernel = demangle("__nv_static_22__bf94da19_4_a_cu__Z1fv__Z1kPf", &arena);
    assert_string_equal(kernel.name, "k");
    assert_int_equal(kernel.parameters.count, 1);
    for (size_t i = 0; i < COUNT_OF(DAMAGED); i++)
        assert_string_equal(demangle(DAMAGED[i], &arena).name, DAMAGED[i]);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_name_is_kept_and_an_overload_is_numbered),
        cmocka_unit_test(a_long_name_keeps_its_function_and_what_tells_it_apart),
        cmocka_unit_test(a_static_kernel_of_relocatable_code_has_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
