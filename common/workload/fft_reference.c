#include "workload/fft_reference.h"

#include "base/watch.h"

#include <fftw3.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

/* How far one value may be from FFTW's, as a fraction of the outputs' root mean square. */
static double fft_tolerance(const FftProblem *fft)
{
    /* Rounding grows with the number of stages. The factor leaves room for the worst of many
     * millions of values, for fast sines, and for Bluestein's three transforms. */
    return 8 * (fft->is_double ? DBL_EPSILON : FLT_EPSILON) * (log2((double)fft->length) + 2);
}

double fft_flops(const FftProblem *fft)
{
    double length = (double)fft->length;
    return (fft->kind == FFT_C2C ? 5 : 2.5) * length * log2(length) * (double)fft->batch;
}

uint64_t fft_reference_bytes(const FftProblem *fft)
{
    return 3 * fft->length * sizeof(fftw_complex);
}

void fft_make_hermitian(const Side *side, size_t first, size_t count, void *values)
{
    const FftProblem *fft = &side->steps->fft;
    size_t row = fft_input_row(fft);
    for (size_t start = first - first % row; start < first + count; start += row) {
        size_t imaginary[] = {start + 1, fft->length % 2 ? start + 1 : start + row - 1};
        for (size_t i = 0; i < COUNT_OF(imaginary); i++)
            if (imaginary[i] >= first && imaginary[i] < first + count)
                scalar_write(side->buffers->type.scalar, values, imaginary[i] - first, 0);
    }
}

static fftw_plan plan_row(const FftProblem *fft, double *input, double *output)
{
    int length = (int)fft->length;
    if (fft->kind == FFT_R2C)
        return fftw_plan_dft_r2c_1d(length, input, (fftw_complex *)output, FFTW_ESTIMATE);
    if (fft->kind == FFT_C2R)
        return fftw_plan_dft_c2r_1d(length, (fftw_complex *)input, output, FFTW_ESTIMATE);
    return fftw_plan_dft_1d(length, (fftw_complex *)input, (fftw_complex *)output,
                            fft->inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
}

/* FFTW's plan, and the one row each that it reads and writes. */
typedef struct {
    double *input, *output;
    fftw_plan plan;
} Transform;

static Status transform_row(const Side *side, Transform transform, size_t row, Error *error)
{
    size_t count = fft_input_row(&side->steps->fft);
    /* Floats are made in the output row, which has room for them, and widened from there. */
    void *made = side->steps->fft.is_double ? transform.input : transform.output;
    TRY(side_input(side, &side->buffers[0], row * count, count, made, error));
    if (!side->steps->fft.is_double)
        for (size_t i = 0; i < count; i++)
            transform.input[i] = ((const float *)made)[i];
    fftw_execute(transform.plan);
    return STATUS_OK;
}

static Status check_rows(const Side *side, Transform transform, const void *actual,
                         Finding *finding, Error *error)
{
    const FftProblem *fft = &side->steps->fft;
    size_t count = fft_output_row(fft), wrong = 0;
    /* An output sums `length` inputs, which are uniform from -1 to 1 and so have variance 1/3. */
    double limit = fft_tolerance(fft) * sqrt((double)fft->length / 3);
    double error_squares = 0, squares = 0, worst = 0;
    Label first = {""};
    for (size_t row = 0; row < fft->batch; row++) {
        TRY(transform_row(side, transform, row, error));
        for (size_t i = 0, at = row * count; i < count; i++, at++) {
            double value =
                fft->is_double ? ((const double *)actual)[at] : ((const float *)actual)[at];
            double expected = transform.output[i], miss = fabs(value - expected);
            error_squares += miss * miss;
            squares += expected * expected;
            worst = miss > worst ? miss : worst;
            if (!(miss <= limit) && wrong++ == 0)
                first = label_printf("number %zu of row %zu: %.9g, where FFTW has %.9g", i, row,
                                     value, expected);
        }
        watch_beat();
    }
    if (wrong)
        return FAIL(
            error, STATUS_CHECK,
            "%zu of %zu values differ from FFTW's by more than %.2g, the worst by %.3g; the "
            "first is %s",
            wrong, count * fft->batch, limit, worst, first.text);
    text_printf(&finding->summary, "all %zu values match FFTW in double", count * fft->batch);
    finding->relative_error = sqrt(error_squares / squares);
    return STATUS_OK;
}

Status fft_verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    const FftProblem *fft = &side->steps->fft;
    double *input = fftw_alloc_real(fft_input_row(fft));
    double *output = fftw_alloc_real(fft_output_row(fft));
    fftw_plan plan = input && output ? plan_row(fft, input, output) : NULL;
    Status status;
    if (plan) {
        status = check_rows(side, (Transform){input, output, plan}, contents[1], finding, error);
        fftw_destroy_plan(plan);
    } else {
        status = FAIL(error, STATUS_UNAVAILABLE, "the host has no room for FFTW's row of %" PRIu64,
                      fft->length);
    }
    fftw_free(input);
    fftw_free(output);
    return status;
}
