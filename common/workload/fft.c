/* `fft`: a batch of 1D transforms, out of place and unscaled. */
#include "workload/builtin.h"
#include "workload/fft_reference.h"

#include <limits.h>

static Status take_problem(Builder *builder, FftProblem *fft, Error *error)
{
    static const char *const KINDS[] = {[FFT_C2C] = "c2c", [FFT_R2C] = "r2c", [FFT_C2R] = "c2r"};
    static const char *const DIRECTIONS[] = {"forward", "inverse"};
    static const char *const PRECISIONS[] = {"single", "double"};
    static const char *const LIBRARIES[] = {[FFT_NATIVE] = "native", [FFT_VKFFT] = "vkfft"};
    size_t kind = 0, is_double = 0, library = 0;
    TRY(take_count(builder, "length", INT_MAX, &fft->length, error));
    TRY(take_count(builder, "batch", INT_MAX, &fft->batch, error));
    TRY(take_choice(builder, "kind", KINDS, COUNT_OF(KINDS), &kind, error));
    size_t inverse = kind == FFT_C2R;
    TRY(take_choice(builder, "direction", DIRECTIONS, COUNT_OF(DIRECTIONS), &inverse, error));
    TRY(take_choice(builder, "precision", PRECISIONS, COUNT_OF(PRECISIONS), &is_double, error));
    TRY(take_choice(builder, "library", LIBRARIES, COUNT_OF(LIBRARIES), &library, error));
    if (kind != FFT_C2C && inverse != (kind == FFT_C2R))
        return FAIL(error, STATUS_UNAVAILABLE, "kind=%s has no direction=%s; that is kind=%s",
                    KINDS[kind], DIRECTIONS[inverse], KINDS[inverse ? FFT_C2R : FFT_R2C]);
    fft->kind = (FftKind)kind;
    fft->library = (FftLibrary)library;
    fft->inverse = inverse;
    fft->is_double = is_double;
    return STATUS_OK;
}

static Status build(Builder *builder, Error *error)
{
    Side *side = builder->side;
    FftProblem *fft = &add_step(builder, (Step){STEP_FFT, .to = 1})->fft;
    TRY(take_problem(builder, fft, error));
    side->checks.verify = fft_verify;

    /* A C2R may destroy its input, so that is restored before every call. */
    Type type = type_of(fft->is_double ? SCALAR_DOUBLE : SCALAR_FLOAT, 1);
    BufferSpec input = {.name = "input",
                        .role = fft->kind == FFT_C2R ? ROLE_SCRATCH : ROLE_IN,
                        .type = type,
                        .fill = {.kind = FILL_RANDOM, .low = -1, .high = 1, .seed = 1}};
    BufferSpec output = {.name = "output", .role = ROLE_OUT, .type = type};
    if (fft->kind == FFT_C2R)
        side->adjust_input = fft_make_hermitian;
    TRY(add_buffer(builder, input, fft->batch, fft_input_row(fft), error));
    return add_buffer(builder, output, fft->batch, fft_output_row(fft), error);
}

const Builtin BUILTIN_FFT = {"fft",
                             {{"length", "512"},
                              {"batch", "500"},
                              {"kind", "c2c"},
                              {"direction", NULL}, /* follows the kind */
                              {"precision", "single"},
                              {"library", "native"}},
                             build};
