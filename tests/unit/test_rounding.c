/* Pairs of kernels that only round differently, and pairs with a small fault. */
#include "diff/gaps.h"

#include "rules/fill.h"
#include "support/testing.h"

#include <stdlib.h>

/* Writes `count` outputs, each from `terms` inputs. With `port`, it is the second's version. */
typedef void TestKernel(const float *in, float *out, size_t count, size_t terms, bool port);

typedef struct {
    TestKernel *kernel;
    size_t count, terms;
    double low, high;                         /* of the random inputs */
    void (*prepare)(float *in, size_t count); /* or NULL */
    bool in_place; /* the first `count` inputs are the outputs' earlier values */
    unsigned lanes;
    bool reruns_port, has_no_device, has_untyped_input;
} Trial;

typedef struct {
    Trial trial;
    size_t input_count;
    float *in, *nudged, *out;
} Rerun;

enum { SEEDS = 3 };

static unsigned reruns;

static bool run_nudged(void *context, unsigned number, NudgedRun *run)
{
    Rerun *own = context;
    size_t size = own->input_count * sizeof(float);
    if (own->trial.has_no_device) {
        run->input_size = values_largest(type_of(SCALAR_FLOAT, 1), (char *)own->in, size);
        return false;
    }
    memcpy(own->nudged, own->in, size);
    *run = (NudgedRun){(char *)own->nudged, (char *)own->out,
                       .is_partial = own->trial.has_untyped_input};
    if (run->is_partial)
        run->input_size = own->trial.high; /* of another input */
    else
        run->input_size =
            values_nudge(type_of(SCALAR_FLOAT, 1), (char *)own->nudged, size, number, 0);
    own->trial.kernel(own->nudged, own->out, own->trial.count, own->trial.terms,
                      own->trial.reruns_port);
    reruns++;
    return true;
}

static Gap judge(Trial trial, uint64_t seed)
{
    Arena arena = {0};
    size_t count = trial.count * trial.terms + 2;
    float *all[5];
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = arena_allocate(&arena, i < 2 ? count : trial.count, sizeof(float));
    Rerun rerun = {trial, count, all[0], all[1], all[2]};
    for (size_t i = 0; i < count; i++)
        rerun.in[i] = (float)(trial.low + (trial.high - trial.low) * random_unit(seed, i));
    if (trial.prepare)
        trial.prepare(rerun.in, count);
    for (size_t side = 0; side < 2; side++)
        trial.kernel(rerun.in, all[3 + side], trial.count, trial.terms, side);
    Type type = type_of(SCALAR_FLOAT, trial.lanes ? trial.lanes : 1);
    uint64_t size = trial.count * sizeof(float);
    Arrays arrays = arrays_of((const char *[]){(char *)all[3], (char *)all[4]},
                              (uint64_t[]){size, size}, (Type[]){type, type});
    arrays.earlier[0] = arrays.earlier[1] = trial.in_place ? (char *)rerun.in : NULL;
    arrays.nudger = run_nudged;
    arrays.nudger_context = &rerun;
    reruns = 0;
    Gap gap = arrays_gap(&arrays, rounding_allowed(SCALAR_FLOAT, 0));
    arena_release(&arena);
    return gap;
}

static void assert_agrees(Trial trial)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Gap gap = judge(trial, seed);
        assert_int_equal(gap.beyond, 0);
        assert_int_equal(gap.doubtful, 0);
        assert_true(gap.largest > 0 && gap.largest <= 1e-4);
    }
    trial.has_no_device = true;
    assert_int_equal(judge(trial, 0).beyond, 0);
}

static Gap assert_differs(Trial trial)
{
    for (uint64_t seed = 1; seed < SEEDS; seed++)
        assert_true(judge(trial, seed).beyond > 0);
    Gap gap = judge(trial, 0);
    trial.reruns_port = true;
    assert_true(judge(trial, 0).beyond > 0);
    trial.has_no_device = true;
    assert_true(gap.beyond > 0 && judge(trial, 0).beyond > 0);
    return gap;
}

#define KERNEL(name, original, ported)                                                             \
    static void name(const float *in, float *out, size_t count, size_t terms, bool port)           \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            float x = in[i], y = in[(terms - 1) * count + i];                                      \
            const float *row = in + i * terms;                                                     \
            (void)x, (void)y, (void)row;                                                           \
            out[i] = port ? (float)(ported) : (float)(original);                                   \
        }                                                                                          \
    }

static float sum_in_turn(const float *terms, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}

static float sum_as_tree(const float *terms, size_t count)
{
    size_t half = count / 2;
    return count < 8 ? sum_in_turn(terms, count)
                     : sum_as_tree(terms, half) + sum_as_tree(terms + half, count - half);
}

/* Of the first half of the terms with the second, in `ways` partial sums. */
static float dot(const float *terms, size_t count, size_t used, size_t ways)
{
    float sums[16] = {0};
    for (size_t i = 0; i < used; i++)
        sums[i % ways] += terms[i] * terms[count / 2 + i];
    return sum_in_turn(sums, ways);
}

static float fourier(const float *in, size_t k, bool in_double)
{
    enum { LENGTH = 128 };
    double wide = 0;
    float narrow = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        double turn = cos(2 * M_PI * (double)(i * k % LENGTH) / LENGTH);
        wide += in[k / LENGTH * LENGTH + i] * turn;
        narrow += in[k / LENGTH * LENGTH + i] * (float)turn;
    }
    return in_double ? (float)wide : narrow;
}

static void make_smooth(float *in, size_t count)
{
    float phase = in[0];
    for (size_t i = 0; i < count; i++)
        in[i] = (float)sin(phase + (double)i / 300) + 2;
}

static void make_one_huge(float *in, size_t count)
{
    in[count / 2] = 1e9F;
}

static void make_masses(float *in, size_t count)
{
    for (size_t i = 3; i < count; i += 4)
        in[i] *= 1e6F;
}

static void make_decades(float *in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        in[i] *= powf(10, -(float)(i % 17));
}

static void make_whole(float *in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        in[i] = floorf(in[i]);
}

#define LAPLACIAN (in[i + 2] + x - 2 * in[i + 1])

KERNEL(products, dot(row, terms, terms / 2, 16), dot(row, terms, terms / 2, 1))
KERNEL(laplacian, LAPLACIAN, (in[i + 2] - in[i + 1]) + (x - in[i + 1]))
KERNEL(transform, fourier(in, i, false), fourier(in, i, true))
KERNEL(sums, sum_as_tree(row, terms), sum_in_turn(row, terms))
KERNEL(fast_sine, sinf(x), sinf(x) + 0x1p-21F * cosf(997 * x))
KERNEL(reciprocal, x / 3, x *(1.0F / 3))
KERNEL(fused_step, x + 1e-2F * y, fmaf(1e-2F, y, x))
KERNEL(tiny_fused_step, x + 1e-5F * y, i ? fmaf(1e-5F, y, x) : nextafterf(x + 1e-5F * y, 9))
KERNEL(regrouped_steps, x + 1.1e-6F + 1.1e-6F, x + 2.2e-6F)
KERNEL(nothing_left, x / 7 * 7 - x, x *(1.0F / 7) * 7 - x)
KERNEL(fast_logarithm, logf(x), floorf(log2f(x) * 0x1p22F) * 0x1p-22F * 0.6931472F)
KERNEL(sevenths, x / 7 * 7 - y, x *(1.0F / 7) * 7 - y)

KERNEL(relaxation, x - 1.85F * (x - y), x - 1.851F * (x - y))
KERNEL(doubled, x / 3, (x > 9 ? x : 2 * x) * (1.0F / 3))
KERNEL(wrong_constant, x - 0.7F * y, x - 0.7001F * y)
KERNEL(wrong_factor, 0.7F * x, 0.70002F * x)
KERNEL(small_term, i % 3 ? x / 3 : x + 3 * y * y * 1e-4F,
       i % 3 ? x * (1.0F / 3) : x + 3.03F * y * y * 1e-4F)
KERNEL(short_constant, i % 3 ? x : x / 6, i % 3 ? x : x * 0.166667F)
KERNEL(some_fast_sines, i % 3 ? x : sinf(x), i % 3 ? x : floorf(sinf(x) * 0x1p22F) * 0x1p-22F)
KERNEL(dropped_term, dot(row, terms, terms / 2, 1), dot(row, terms, terms / 2 - 1, 1))
KERNEL(strong_laplacian, LAPLACIAN, 1.1F * LAPLACIAN)
KERNEL(doubled_step, x + 1e-5F * y, x + 2e-5F * y)
KERNEL(wrong_way, i % 4 == 3 ? x / 1.1F : x + 0.5F, i % 4 == 3 ? x * (1 / 1.1F) : x - 0.5F)
KERNEL(one_lane_steps, i % 4 ? x / 1.1F : x + 4e-6F, i % 4 ? x * (1 / 1.1F) : x + 8e-6F)
KERNEL(tripled, i % 2 ? x * 1e-9F : x, i % 2 ? x * 3e-9F : x)
KERNEL(one_small_value, x / 3, i == 16 ? x : x * (1.0F / 3))
KERNEL(one_of_many, 2 * (double)i, 2 * (double)i + (i == 9 ? 0.01 : 0))
KERNEL(flagged, y == 1 ? x : 0, y == 1 ? (i == 40 || i % 9 ? x : 1.5F * x) : 0)
KERNEL(threshold, x / 3 * 3 >= x, x *(1.0F / 3) * 3 > x)

TEST(sums_in_another_order_agree)
{
    assert_agrees((Trial){products, 2048, 2048, -1, .high = 1});
    assert_agrees((Trial){sums, 64, 1 << 16, 0, .high = 1});
    assert_agrees((Trial){sums, 4, 1 << 20, 0, .high = 1});
    assert_agrees((Trial){transform, 2048, 1, -1, .high = 1});
}

TEST(what_is_left_of_a_cancellation_agrees)
{
    assert_agrees((Trial){laplacian, 1 << 17, 1, 0, 3, .prepare = make_smooth});
    assert_agrees((Trial){sevenths, 4096, 2, 1, 100, .prepare = make_whole});
}

TEST(fast_math_agrees)
{
    assert_agrees((Trial){fast_sine, 1 << 16, 1, -3, .high = 3});
    assert_int_equal(judge((Trial){fast_sine, 256, 1, 0, .high = 0.1}, 1).beyond, 0);
    assert_agrees((Trial){fast_logarithm, 4096, 1, 1, .high = 1.05});
    assert_agrees((Trial){reciprocal, 1024, 1, 1, 2, .prepare = make_one_huge});
}

TEST(small_steps_that_round_differently_agree)
{
    assert_agrees((Trial){fused_step, 4096, 2, -1, 1, .in_place = true});
    assert_agrees((Trial){tiny_fused_step, 4096, 2, 1, 2, .in_place = true});
    assert_agrees((Trial){regrouped_steps, 4096, 1, 1, 4, .in_place = true});
}

TEST(nothing_is_run_again_where_the_tolerance_decides)
{
    assert_int_equal(judge((Trial){reciprocal, 1024, 1, 1, .high = 2}, 0).beyond, 0);
    assert_int_equal(reruns, 0);
}

TEST(a_large_value_hides_no_fault_in_a_small_one)
{
    assert_differs((Trial){doubled, 1024, 1, 1, 2, .prepare = make_one_huge});
    assert_differs((Trial){one_of_many, 1024, 1, 0, .high = 1024});
    assert_differs((Trial){tripled, 1024, 1, 1, .high = 2});
    Trial bodies = {wrong_way, 1024, 1, 1, 2, make_masses, .in_place = true, .lanes = 4};
    assert_int_equal(assert_differs(bodies).beyond, 768);
    bodies.kernel = one_lane_steps;
    assert_near(assert_differs(bodies).slope, 1, 0.05);
    Gap gap = judge((Trial){one_small_value, 4096, 1, 1, 2, .prepare = make_decades}, 0);
    assert_true(gap.beyond == 1 && gap.first == 16);
}

TEST(a_small_fault_everywhere_shows_as_a_slope)
{
    assert_differs((Trial){wrong_constant, 4096, 2, 0, 1, .in_place = true});
    assert_differs((Trial){relaxation, 4096, 2, 0.999, 1.001, .in_place = true});
    assert_differs((Trial){dropped_term, 256, 2048, 0, .high = 1});
    assert_near(assert_differs((Trial){wrong_factor, 4096, 1, -1, .high = 1}).slope, 2e-5 / 0.7,
                1e-6);
    assert_true(
        judge((Trial){strong_laplacian, 1 << 16, 1, 0, 3, .prepare = make_smooth}, 0).beyond);
    Gap gap = assert_differs((Trial){doubled_step, 4096, 2, 1, 2, .in_place = true});
    assert_true(gap.is_of_change);
    assert_near(gap.slope, 1, 0.02);
}

TEST(a_wrong_factor_on_a_small_term_shows_where_the_kernels_otherwise_round_alike)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Gap gap = judge((Trial){small_term, 4096, 2, 1, .high = 2}, seed);
        assert_true(gap.beyond > 0 && gap.slope > 1e-6 && gap.slope < 1e-5);
    }
    assert_agrees((Trial){short_constant, 4096, 1, 1, .high = 2});
    assert_agrees((Trial){some_fast_sines, 4096, 1, 0.05, .high = 1});
}

TEST(cancellation_that_no_run_can_show_is_doubtful)
{
    Gap exact = judge((Trial){nothing_left, 4096, 1, 1, 1000, .prepare = make_whole}, 0);
    assert_true(exact.doubtful > 0 && exact.beyond == 0);
    Trial trial = {laplacian, 4096, 1, 0, 3, make_smooth, .has_no_device = true};
    for (size_t i = 0; i < 2; i++) {
        Gap gap = judge(trial, 0);
        assert_true(gap.doubtful > 0 && gap.beyond == 0);
        trial.has_no_device = false;
        trial.has_untyped_input = true;
    }
}

static void make_flags(float *in, size_t count)
{
    for (size_t i = count / 2 - 1; i < count; i++)
        in[i] = 1;
}

TEST(a_branch_that_a_nudge_takes_excuses_nothing)
{
    assert_true(judge((Trial){flagged, 1024, 2, 1, 2, .prepare = make_flags}, 0).beyond > 0);
    Gap gap = judge((Trial){threshold, 1024, 1, 1, .high = 2}, 0);
    assert_true(gap.doubtful + gap.beyond > 0);
}

enum { FORCES = 512 };

static float positions[FORCES];

static void fixed_forces(const float *in, int64_t *out, float factor, bool port)
{
    for (size_t i = 0; i < FORCES; i++)
        out[i] = (int64_t)(factor * (port ? in[i] * (1.0F / 3) : in[i] / 3) * 0x1p32F);
}

static bool run_fixed(void *out, unsigned trial, NudgedRun *run)
{
    float in[FORCES];
    memcpy(in, positions, sizeof in);
    double size = values_nudge(type_of(SCALAR_FLOAT, 1), (char *)in, sizeof in, trial, 0);
    fixed_forces(in, out, 1, false);
    *run = (NudgedRun){.after = out, .input_size = size};
    return true;
}

static bool run_unmoved(void *first, unsigned trial, NudgedRun *run)
{
    (void)trial;
    *run = (NudgedRun){.after = first, .input_size = 1};
    return true;
}

TEST(sums_in_fixed_point_round_as_floats_do)
{
    int64_t forces[3][FORCES];
    Type type = type_of(SCALAR_ULONG, 1);
    for (size_t i = 0; i < FORCES; i++)
        positions[i] = (float)(2 * random_unit(0, i) - 1);
    for (size_t side = 0; side < 2; side++)
        fixed_forces(positions, forces[side], 1, side);
    Arrays arrays = {
        {(char *)forces[0], (char *)forces[1]}, .types = {type, type}, .count = FORCES};
    Gap gap = arrays_gap(&arrays, 0);
    assert_true(gap.doubtful > 0 && !gap.beyond);
    arrays.nudger = run_unmoved; /* as large counters are */
    arrays.nudger_context = forces[0];
    assert_true(arrays_gap(&arrays, 0).beyond > 0);
    arrays.nudger = run_fixed;
    arrays.nudger_context = forces[2];
    gap = arrays_gap(&arrays, 0);
    assert_true(!gap.doubtful && !gap.beyond);
    fixed_forces(positions, forces[1], 1.00005F, true);
    assert_near(arrays_gap(&arrays, 0).slope, 5e-5, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_in_another_order_agree),
        cmocka_unit_test(what_is_left_of_a_cancellation_agrees),
        cmocka_unit_test(fast_math_agrees),
        cmocka_unit_test(small_steps_that_round_differently_agree),
        cmocka_unit_test(nothing_is_run_again_where_the_tolerance_decides),
        cmocka_unit_test(a_large_value_hides_no_fault_in_a_small_one),
        cmocka_unit_test(a_small_fault_everywhere_shows_as_a_slope),
        cmocka_unit_test(
            a_wrong_factor_on_a_small_term_shows_where_the_kernels_otherwise_round_alike),
        cmocka_unit_test(cancellation_that_no_run_can_show_is_doubtful),
        cmocka_unit_test(a_branch_that_a_nudge_takes_excuses_nothing),
        cmocka_unit_test(sums_in_fixed_point_round_as_floats_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
