#include "support/testing.h"
#include "workload/builtin.h"
#include "workload/fft_reference.h"

#include <complex.h>

static Error error;

/* The textbook's transform: split by the least factor, and sum directly. `roots` holds the powers
 * of the whole row's root of unity. */
static void transform(const double complex *in, size_t length, size_t stride,
                      const double complex *roots, double complex *out)
{
    if (length == 1) {
        *out = *in;
        return;
    }
    size_t factor = 2;
    while (length % factor)
        factor++;
    size_t part = length / factor;
    for (size_t i = 0; i < factor; i++)
        transform(in + i * stride, part, stride * factor, roots, out + i * part);
    for (size_t k = 0; k < part; k++) {
        double complex terms[32];
        for (size_t i = 0; i < factor; i++)
            terms[i] = out[i * part + k];
        for (size_t bin = k; bin < length; bin += part) {
            out[bin] = 0;
            for (size_t i = 0; i < factor; i++)
                out[bin] += terms[i] * roots[i * bin % length * stride];
        }
    }
}

static void *right_output(const Side *side, Arena *arena)
{
    const FftProblem *fft = &side->steps->fft;
    size_t length = fft->length, in_row = fft_input_row(fft), out_row = fft_output_row(fft);
    Scalar scalar = side->buffers->type.scalar;
    void *input = arena_allocate(arena, in_row, 8);
    void *output = arena_allocate(arena, fft->batch * out_row, 8);
    double complex *roots = arena_allocate(arena, 3 * length, sizeof *roots);
    double complex *in = roots + length, *out = in + length;
    for (size_t i = 0; i < length; i++)
        roots[i] = cexp((fft->inverse ? 2 : -2) * M_PI * I * (double)i / (double)length);
    for (size_t row = 0; row < fft->batch; row++) {
        assert_ok(side_input(side, side->buffers, row * in_row, in_row, input, &error));
        for (size_t i = 0; i < length; i++)
            in[i] = fft->kind == FFT_R2C ? (double)scalar_read(scalar, input, i)
                    : 2 * i >= in_row    ? conj(in[length - i])
                                         : (double)scalar_read(scalar, input, 2 * i) +
                                            I * (double)scalar_read(scalar, input, 2 * i + 1);
        transform(in, length, 1, roots, out);
        for (size_t i = 0; i < out_row; i++)
            scalar_write(scalar, output, row * out_row + i,
                         ((double *)out)[fft->kind == FFT_C2R ? 2 * i : i]);
    }
    return output;
}

/* Checks the right output, and then one with two wrong values that different threads may see. */
static void check(const char *kind, const char *precision, const char *length, const char *batch)
{
    Arena arena = {0};
    Side side = {0};
    Setting settings[] = {
        {"kind", kind}, {"precision", precision}, {"length", length}, {"batch", batch}};
    assert_ok(builtin_load(&BUILTIN_FFT, settings, COUNT_OF(settings), &arena, &side, &error));
    void *contents[] = {NULL, right_output(&side, &arena)};
    Finding finding = {0};
    assert_ok(fft_verify(&side, contents, &finding, &error));
    assert_near(finding.relative_error, side.steps->fft.is_double ? 0 : 2.5e-8,
                side.steps->fft.is_double ? 1e-14 : 0.5e-8);

    Scalar scalar = side.buffers->type.scalar;
    size_t count = side.buffers[1].count, row = fft_output_row(&side.steps->fft);
    size_t first = count / 2 + 1;
    scalar_write(scalar, contents[1], first, NAN);
    scalar_write(scalar, contents[1], count - 1, scalar_read(scalar, contents[1], count - 1) + 250);
    assert_fails(fft_verify(&side, contents, &finding, &error), STATUS_CHECK,
                 label_printf("2 of %zu values differ", count).text);
    assert_contains(error.message,
                    label_printf("the worst by 250; the first is number %zu of row %zu: nan,",
                                 first % row, first / row)
                        .text);
    text_release(&finding.summary);
    arena_release(&arena);
}

TEST(short_rows_are_checked_to_the_end_of_a_partly_filled_block)
{
    check("c2c", "single", "15", "3500");
    check("r2c", "double", "34", "1500");
    check("c2r", "single", "35", "1500");
    check("c2r", "double", "20000", "3");
}

TEST(long_rows_are_checked_by_all_threads_together)
{
    check("c2c", "double", "294912", "1");
    check("c2r", "single", "294912", "2");
    check("r2c", "single", "294912", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_rows_are_checked_to_the_end_of_a_partly_filled_block),
        cmocka_unit_test(long_rows_are_checked_by_all_threads_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
