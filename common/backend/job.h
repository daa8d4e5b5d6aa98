/* What a back end is asked to run: a kernel, an FFT or a copy. Plain data, owned by the caller. */
#ifndef TWINBENCH_SEAM_JOB_H
#define TWINBENCH_SEAM_JOB_H

#include "backend/element.h"
#include "geometry/geometry.h"

typedef enum { JOB_KERNEL, JOB_FFT, JOB_COPY } JobKind;

typedef enum { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_PAGEABLE } Memory;

typedef enum { MATH_DEFAULT, MATH_PRECISE, MATH_FAST, MATH_COUNT } Math;

extern const char *const MATH_NAMES[MATH_COUNT];

/* A program's code. With `code` set nothing is read from disk. */
typedef struct Source {
    const char *name;   /* of twinbench's own code, as in "harness" */
    const char *path;   /* a user's file, absolute */
    const char *folder; /* absolute: where relative paths in `flags` start */
    const void *code;   /* OpenCL C; for CUDA a fat binary or PTX; with a NUL after the end */
    Strings flags;      /* for the compiler, one word each */
    Math math;
    Strings kernels; /* those of a user's file that will be called, which makes their templates */

} Source;

typedef struct {
    enum { ARGUMENT_BUFFER, ARGUMENT_VALUE, ARGUMENT_LOCAL, ARGUMENT_NULL } kind;
    const char *name;        /* for messages */
    ElementType type;        /* of the value, or of the buffer's elements */
    size_t buffer;           /* ARGUMENT_BUFFER: which of the job's buffers */
    const void *bytes;       /* ARGUMENT_VALUE; and for ARGUMENT_NULL a null pointer */
    size_t size;             /* of the value, or of the __local memory */
    const char *struct_name; /* of a value that a case declares by its fields; or NULL */
} Argument;

typedef struct KernelCall {
    const char *kernel; /* as the source spells it, with any template arguments */
    Launch launch;
    Argument *arguments;
    Argument *symbols; /* values for CUDA's __constant__ or __device__ variables, by name */
    size_t argument_count, symbol_count;
    const struct KernelCall *twin; /* a case file's call for the other API; or NULL */
    const Source *twin_source;     /* of that call */
    bool checked; /* one like it has been prepared, and `kernel` is that job's `entry` */
} KernelCall;

typedef enum { FFT_C2C, FFT_R2C, FFT_C2R } FftKind;
typedef enum { FFT_NATIVE, FFT_VKFFT } FftLibrary;

/* A batch of 1D transforms from buffer 0 to buffer 1: unscaled, interleaved, rows end to end.
 * The complex rows of a real transform have length / 2 + 1 bins. */
typedef struct {
    FftKind kind;
    FftLibrary library;
    bool inverse, is_double;
    uint64_t length, batch;
} FftProblem;

typedef struct {
    JobKind kind;
    struct Program *program; /* JOB_KERNEL */
    const KernelCall *call;  /* JOB_KERNEL */
    FftProblem fft;          /* JOB_FFT */
    size_t copy_bytes;       /* JOB_COPY: from buffer 0 to buffer 1 */
} JobSpec;

/* The API's embedded code for kernels/NAME. It has no code if that was not built. */
Source source_embedded(Api api, const char *name);

/* A kernel's argument. The value must last until the job has been prepared. */
Argument argument_buffer(size_t buffer);
Argument argument_value(const void *bytes, size_t size);

bool call_passes(const KernelCall *call, size_t buffer);

/* The real numbers in one row: two for each complex value. */
uint64_t fft_input_row(const FftProblem *fft);
uint64_t fft_output_row(const FftProblem *fft);

/* The values in one row, real or complex, which is how the libraries count. */
uint64_t fft_input_distance(const FftProblem *fft);
uint64_t fft_output_distance(const FftProblem *fft);

#endif
