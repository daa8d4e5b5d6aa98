#include "workload/fft_reference.h"

#include "base/watch.h"
#include "model/fields.h"

#include <fftw3.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    const Side *side;
    double *input, *output; /* one row each */
    fftw_plan plan;
    double limit; /* for one value's error */
    double error_squares, squares, worst;
    size_t wrong, first_wrong;
    double first_actual, first_expected;
} Transform;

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
        for (size_t i = 0; i < COUNT_OF(imaginary); i++) {
            if (imaginary[i] < first || imaginary[i] >= first + count)
                continue;
            if (fft->is_double)
                ((double *)values)[imaginary[i] - first] = 0;
            else
                ((float *)values)[imaginary[i] - first] = 0;
        }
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

static Status transform_row(Transform *reference, size_t row, Error *error)
{
    const Side *side = reference->side;
    size_t count = fft_input_row(&side->steps->fft);
    /* Floats are made in the output row, which has room for them, and widened from there. */
    void *made = side->steps->fft.is_double ? reference->input : reference->output;
    TRY(side_input(side, &side->buffers[0], row * count, count, made, error));
    if (!side->steps->fft.is_double)
        for (size_t i = 0; i < count; i++)
            reference->input[i] = ((const float *)made)[i];
    fftw_execute(reference->plan);
    return STATUS_OK;
}

static void compare_row(Transform *reference, size_t row, const void *actual)
{
    const FftProblem *fft = &reference->side->steps->fft;
    size_t count = fft_output_row(fft);
    double error_squares = 0, squares = 0, worst = reference->worst;
    for (size_t i = 0, at = row * count; i < count; i++, at++) {
        double value = fft->is_double ? ((const double *)actual)[at] : ((const float *)actual)[at];
        double expected = reference->output[i], miss = fabs(value - expected);
        error_squares += miss * miss;
        squares += expected * expected;
        worst = miss > worst ? miss : worst;
        if (!(miss <= reference->limit) && reference->wrong++ == 0) {
            reference->first_wrong = at;
            reference->first_actual = value;
            reference->first_expected = expected;
        }
    }
    reference->error_squares += error_squares;
    reference->squares += squares;
    reference->worst = worst;
}

static Status check_rows(Transform *reference, const void *actual, Finding *finding, Error *error)
{
    const FftProblem *fft = &reference->side->steps->fft;
    size_t row_values = fft_output_row(fft), total = row_values * fft->batch;
    for (size_t row = 0; row < fft->batch; row++) {
        TRY(transform_row(reference, row, error));
        compare_row(reference, row, actual);
        watch_beat();
    }
    if (reference->wrong)
        return FAIL(
            error, STATUS_CHECK,
            "%zu of %zu values differ from FFTW's by more than %.2g, the worst by %.3g; the "
            "first is number %zu of row %zu: %.9g, where FFTW has %.9g",
            reference->wrong, total, reference->limit, reference->worst,
            reference->first_wrong % row_values, reference->first_wrong / row_values,
            reference->first_actual, reference->first_expected);
    text_printf(&finding->summary, "all %zu values match FFTW in double", total);
    finding->relative_error = sqrt(reference->error_squares / reference->squares);
    return STATUS_OK;
}

Status fft_verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    const FftProblem *fft = &side->steps->fft;
    /* An output sums `length` inputs, which are uniform from -1 to 1 and so have variance 1/3. */
    Transform reference = {.side = side,
                           .input = fftw_alloc_real(fft_input_row(fft)),
                           .output = fftw_alloc_real(fft_output_row(fft)),
                           .limit = fft_tolerance(fft) * sqrt((double)fft->length / 3)};
    if (reference.input && reference.output)
        reference.plan = plan_row(fft, reference.input, reference.output);
    Status status;
    if (reference.plan)
        status = check_rows(&reference, contents[1], finding, error);
    else
        status = FAIL(error, STATUS_UNAVAILABLE, "the host has no room for FFTW's row of %" PRIu64,
                      fft->length);
    if (reference.plan)
        fftw_destroy_plan(reference.plan);
    fftw_free(reference.input);
    fftw_free(reference.output);
    return status;
}
