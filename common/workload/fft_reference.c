#include "workload/fft_reference.h"

#include "base/parallel.h"

#include <fftw3.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

/* Rows are transformed in blocks. Each thread takes blocks of its own, unless the rows are long.
 * Then all threads work on one row, so that memory does not grow with their number. */
enum { BLOCK_LENGTH = 1 << 14, LONG_ROW = 1 << 18 };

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

static bool is_long(const FftProblem *fft)
{
    return fft->length > LONG_ROW;
}

static size_t block_rows(const FftProblem *fft)
{
    size_t rows = (BLOCK_LENGTH + fft->length - 1) / fft->length;
    return rows < fft->batch ? rows : fft->batch;
}

static size_t block_count(const FftProblem *fft)
{
    return (fft->batch + block_rows(fft) - 1) / block_rows(fft);
}

/* A row's input, its output and FFTW's tables, in complex rows, as measured. A large prime factor
 * needs Bluestein's or Rader's algorithm, with several long tables. */
static uint64_t rows_of_memory(uint64_t length)
{
    if (!(length & (length - 1)))
        return 3;
    for (uint64_t factor = 2; factor <= 13; factor++)
        while (length % factor == 0)
            length /= factor;
    return length > 1 ? 10 : 4;
}

uint64_t fft_reference_bytes(const FftProblem *fft)
{
    if (!fft->length)
        return 0;
    size_t blocks = is_long(fft) ? 1 : block_count(fft), threads = parallel_threads();
    size_t rows = block_rows(fft) * (blocks < threads ? blocks : threads);
    return rows_of_memory(fft->length) * rows * fft->length * sizeof(fftw_complex);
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

static fftw_plan plan_block(const FftProblem *fft, double *input, double *output)
{
    int length = (int)fft->length, rows = (int)block_rows(fft), bins = length / 2 + 1;
    if (fft->kind == FFT_R2C)
        return fftw_plan_many_dft_r2c(1, &length, rows, input, NULL, 1, length,
                                      (fftw_complex *)output, NULL, 1, bins, FFTW_ESTIMATE);
    if (fft->kind == FFT_C2R)
        return fftw_plan_many_dft_c2r(1, &length, rows, (fftw_complex *)input, NULL, 1, bins,
                                      output, NULL, 1, length, FFTW_ESTIMATE);
    return fftw_plan_many_dft(1, &length, rows, (fftw_complex *)input, NULL, 1, length,
                              (fftw_complex *)output, NULL, 1, length,
                              fft->inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
}

static void execute(const FftProblem *fft, fftw_plan plan, double *input, double *output)
{
    if (fft->kind == FFT_R2C)
        fftw_execute_dft_r2c(plan, input, (fftw_complex *)output);
    else if (fft->kind == FFT_C2R)
        fftw_execute_dft_c2r(plan, (fftw_complex *)input, output);
    else
        fftw_execute_dft(plan, (fftw_complex *)input, (fftw_complex *)output);
}

typedef struct {
    size_t wrong, first; /* how many values are wrong, and the first one's index in the output */
    double first_actual, first_expected;
    double worst, error_squares, squares;
} Misses;

static void misses_add(Misses *sum, Misses part)
{
    if (part.wrong && (!sum->wrong || part.first < sum->first)) {
        sum->first = part.first;
        sum->first_actual = part.first_actual;
        sum->first_expected = part.first_expected;
    }
    sum->wrong += part.wrong;
    sum->worst = fmax(sum->worst, part.worst);
    sum->error_squares += part.error_squares;
    sum->squares += part.squares;
}

typedef struct {
    const Side *side;
    const void *actual;
    double limit;
    fftw_plan plan;
    double *inputs[MOST_THREADS], *outputs[MOST_THREADS]; /* of one block each */
    Misses misses[MOST_THREADS];
} Check;

typedef struct {
    Check *check;
    size_t first_row, thread;
} Block;

static Status no_room(const FftProblem *fft, Error *error)
{
    return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for FFTW's row of %" PRIu64,
                fft->length);
}

static Status allocate_block(Check *check, size_t thread, Error *error)
{
    const FftProblem *fft = &check->side->steps->fft;
    check->inputs[thread] = fftw_alloc_real(block_rows(fft) * fft_input_row(fft));
    check->outputs[thread] = fftw_alloc_real(block_rows(fft) * fft_output_row(fft));
    return check->inputs[thread] && check->outputs[thread] ? STATUS_OK : no_room(fft, error);
}

static Status make_input(void *context, LoopRange range, Error *error)
{
    const Block *block = context;
    const Side *side = block->check->side;
    size_t start = block->first_row * fft_input_row(&side->steps->fft);
    double *input = block->check->inputs[block->thread];
    if (side->steps->fft.is_double)
        return side_input(side, side->buffers, start + range.first, range.end - range.first,
                          input + range.first, error);
    float piece[BLOCK_LENGTH];
    for (size_t at = range.first, count; at < range.end; at += count) {
        count = range.end - at < COUNT_OF(piece) ? range.end - at : COUNT_OF(piece);
        TRY(side_input(side, side->buffers, start + at, count, piece, error));
        for (size_t i = 0; i < count; i++)
            input[at + i] = piece[i];
    }
    return STATUS_OK;
}

static Status compare_output(void *context, LoopRange range, Error *error)
{
    (void)error;
    const Block *block = context;
    Check *check = block->check;
    const FftProblem *fft = &check->side->steps->fft;
    size_t at = block->first_row * fft_output_row(fft) + range.first;
    Misses found = {0};
    for (size_t i = range.first; i < range.end; i++, at++) {
        double value = fft->is_double ? ((const double *)check->actual)[at]
                                      : ((const float *)check->actual)[at];
        double expected = check->outputs[block->thread][i], miss = fabs(value - expected);
        found.error_squares += miss * miss;
        found.squares += expected * expected;
        found.worst = miss > found.worst ? miss : found.worst;
        if (!(miss <= check->limit) && found.wrong++ == 0) {
            found.first = at;
            found.first_actual = value;
            found.first_expected = expected;
        }
    }
    misses_add(&check->misses[is_long(fft) ? range.thread : block->thread], found);
    return STATUS_OK;
}

static Status check_blocks(void *context, LoopRange range, Error *error)
{
    Check *check = context;
    const FftProblem *fft = &check->side->steps->fft;
    size_t thread = range.thread, most = block_rows(fft);
    if (!check->inputs[thread])
        TRY(allocate_block(check, thread, error));
    for (size_t row = range.first * most; row < range.end * most; row += most) {
        Block block = {check, row, thread};
        size_t rows = fft->batch - row < most ? fft->batch - row : most;
        size_t inputs = rows * fft_input_row(fft), outputs = rows * fft_output_row(fft);
        TRY(parallel_for(inputs, is_long(fft) ? LONG_ROW / 2 : inputs, make_input, &block, error));
        memset(check->inputs[thread] + inputs, 0, /* the plan is for a full block */
               (most - rows) * fft_input_row(fft) * sizeof(double));
        execute(fft, check->plan, check->inputs[thread], check->outputs[thread]);
        TRY(parallel_for(outputs, is_long(fft) ? LONG_ROW / 2 : outputs, compare_output, &block,
                         error));
    }
    return STATUS_OK;
}

static Status check_all(Check *check, Finding *finding, Error *error)
{
    const FftProblem *fft = &check->side->steps->fft;
    size_t count = fft_output_row(fft), blocks = block_count(fft);
    TRY(allocate_block(check, 0, error));
    check->plan = plan_block(fft, check->inputs[0], check->outputs[0]);
    if (!check->plan)
        return no_room(fft, error);
    TRY(parallel_for(blocks, is_long(fft) ? blocks : 1, check_blocks, check, error));
    Misses all = {0};
    for (size_t i = 0; i < MOST_THREADS; i++)
        misses_add(&all, check->misses[i]);
    if (all.wrong)
        return FAIL(
            error, STATUS_CHECK,
            "%zu of %zu values differ from FFTW's by more than %.2g, the worst by %.3g; the "
            "first is number %zu of row %zu: %.9g, where FFTW has %.9g",
            all.wrong, count * fft->batch, check->limit, all.worst, all.first % count,
            all.first / count, all.first_actual, all.first_expected);
    text_printf(&finding->summary, "all %zu values match FFTW in double", count * fft->batch);
    finding->relative_error = sqrt(all.error_squares / all.squares);
    return STATUS_OK;
}

Status fft_verify(const Side *side, void *const *contents, Finding *finding, Error *error)
{
    const FftProblem *fft = &side->steps->fft;
    /* An output sums `length` inputs, which are uniform from -1 to 1 and so have variance 1/3. */
    Check check = {side, contents[1], .limit = fft_tolerance(fft) * sqrt((double)fft->length / 3)};
    /* FFTW shares out a long row among threads of its own, which end at the cleanup. A planner
     * that is left from an earlier case would not use them. */
    if (is_long(fft)) {
        fftw_cleanup();
        fftw_init_threads();
        fftw_plan_with_nthreads((int)parallel_threads());
    }
    Status status = check_all(&check, finding, error);
    fftw_destroy_plan(check.plan);
    if (is_long(fft))
        fftw_cleanup_threads();
    for (size_t i = 0; i < MOST_THREADS; i++) {
        fftw_free(check.inputs[i]);
        fftw_free(check.outputs[i]);
    }
    return status;
}
