/* What a back end is asked to run: a kernel, an FFT or a copy. Plain data, owned by the caller. */
#ifndef TWINBENCH_MODEL_JOB_H
#define TWINBENCH_MODEL_JOB_H

#include "base/note.h"
#include "geometry/geometry.h"
#include "model/attributes.h"
#include "model/image.h"
#include "model/type.h"

/* `cuda`, `opencl` or `opencl:1`. */
typedef struct {
    Api api;
    bool has_index;
    size_t index;
} TargetName;

typedef struct {
    TargetName *items;
    size_t count;
    bool by_default; /* nobody asked for these, so a missing one is left out */
} TargetNames;

typedef enum { JOB_KERNEL, JOB_FFT, JOB_COPY } JobKind;

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_PAGEABLE,
    MEMORY_EXPORTABLE, /* on the device, and made so that the other API can use it too */
    MEMORY_ADDRESSED,  /* on the device, where kernels can reach it by its address: OpenCL's SVM */
    MEMORY_IMAGE,      /* an OpenCL image or a CUDA array */
    MEMORY_VARIABLE    /* a variable of a CUDA program */
} Memory;

static inline bool memory_is_on_host(Memory memory)
{
    return memory == MEMORY_PINNED || memory == MEMORY_PAGEABLE;
}

/* The API places it, so it has no guards, and only the API's own copies may be used on it. */
static inline bool memory_is_opaque(Memory memory)
{
    return memory == MEMORY_IMAGE || memory == MEMORY_VARIABLE;
}

typedef enum { MATH_DEFAULT, MATH_PRECISE, MATH_FAST, MATH_COUNT } Math;

extern const char *const MATH_NAMES[MATH_COUNT];

/* The compiler's flags that ask for it, separated by spaces; "" for the default. */
const char *math_flags(Api api, Math math);

typedef struct {
    const char *path;
    const char *text; /* with a NUL after the end */
    size_t size;
} SourceFile;

/* A program's code: twinbench's own, which has `code`, or a user's, which has `path`. */
typedef struct Source {
    const char *name;   /* of twinbench's own code, as in "harness" */
    const char *path;   /* a user's file, absolute */
    const char *folder; /* absolute: where relative paths in `flags` start */
    const void *code;   /* OpenCL C; for CUDA a fat binary or PTX; with a NUL after the end */
    Strings flags;      /* for the compiler, one word each */
    Math math;
    Strings kernels; /* those of a user's file that will be called, which makes their templates */
    /* None; or the file at `path` and its own headers, each in place of the file at its absolute
     * path. See source/files.h. */
    const SourceFile *files;
    size_t file_count;
    bool self_contained;  /* no header is looked for on disk, other than the system's */
    struct Source *parts; /* OpenCL only: compiled apart, and then linked with this */
    size_t part_count;
    Strings link_flags;
    /* CUDA only. It must give a recording's machine code, so nothing is added that could change
     * that. `only_reached` then leaves out all that `kernels` do not need: see
     * source/device_code.h. */
    bool is_rebuilt, only_reached, by_nvrtc;
} Source;

static inline bool source_is_linked(const Source *source)
{
    return source->part_count || source->link_flags.count;
}

/* A buffer as kernels see it through a texture, a surface or an OpenCL image; or a sampler. */
typedef struct {
    const char *name;
    size_t buffer;
    uint64_t offset, row_pitch; /* in bytes, in a buffer that is no image */
    bool is_writable;
    ImageFormat image; /* a sampler's has no dimensions */
    ImageSampler sampler;
    uint64_t handle; /* CUDA only: the number that it must have, since data holds that; or 0 */
} BufferView;

/* Eight bytes of a value that stand for an address in a buffer, or for the handle of a view. */
typedef struct {
    size_t at; /* in the value */
    size_t buffer;
    uint64_t offset;        /* in that */
    const BufferView *view; /* or NULL */
} Link;

typedef struct {
    enum { ARGUMENT_BUFFER, ARGUMENT_VALUE, ARGUMENT_LOCAL, ARGUMENT_NULL, ARGUMENT_VIEW } kind;
    const char *name;  /* for messages */
    Type type;         /* of the value, or of the buffer's elements */
    size_t buffer;     /* ARGUMENT_BUFFER: which of the job's buffers */
    const void *bytes; /* ARGUMENT_VALUE; and for ARGUMENT_NULL a null pointer */
    size_t size;       /* of the value, or of the __local memory */
    uint64_t offset;   /* ARGUMENT_BUFFER: the bytes from its start to where the pointer points */
    const BufferView *view; /* ARGUMENT_VIEW */
    const Link *links;      /* ARGUMENT_VALUE */
    size_t link_count;
    bool is_bound; /* of a symbol: the buffer is that variable, and not only its first contents */
} Argument;

typedef struct KernelCall {
    const char *kernel; /* as the source spells it, with any template arguments */
    Launch launch;
    Argument *arguments;
    Argument *symbols; /* values for CUDA's __constant__ or __device__ variables, by name */
    size_t argument_count, symbol_count;
    const struct KernelCall *twin; /* a case file's call for the other API; or NULL */
    const Source *twin_source;     /* of that call */
    bool checked; /* its arguments are known to fit, and `kernel` is as JobFacts.entry has it */
    uint64_t global_offset[AXES]; /* OpenCL only */
    LaunchAttributes attributes;  /* CUDA only */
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
    size_t copy_bytes;       /* JOB_COPY: from buffer 0 to buffer 1; all of an image */
    size_t addressed_count;  /* JOB_KERNEL: how many of the buffers it may reach by address */
} JobSpec;

/* What a prepared job turned out to be. Its strings last as long as the job. */
typedef struct {
    Launch launch;         /* a kernel's, read back from what the API will be given */
    const char *library;   /* an FFT's */
    const char *plan;      /* the kernels that an FFT library chose, where it tells */
    const char *flags;     /* given to the compiler */
    const char *rounding;  /* see SideResult.rounding */
    const char *precision; /* of a kernel's real parameters: single, double, or NULL */
    const char *ptx;       /* of a user's kernel, on NVIDIA */
    const char *entry;     /* its name in the PTX */
    const void *cubin;     /* that was compiled from a user's CUDA source; or NULL */
    size_t cubin_size;
    const struct Signature *parameters; /* of a user's kernel */
    Notes notes;
    uint64_t files_hash; /* of the contents of a user's file and of their own headers */
    uint64_t registers, shared_bytes, stack_bytes; /* CUDA only; the stack holds the spills */
    uint64_t mark_step_ns; /* where a mark behind this job is coarser than the timer's tick */
    bool has_variables;    /* its program may, and a launch could keep its result in one */
    bool cached;           /* its program came from twinbench's own cache */
    bool blocks_host;      /* enqueueing waits for the device, so it cannot be held */
} JobFacts;

#define NOTE_VARIABLES_UNLISTED "variables-unlisted"

/* If flag number `*index` is `option`, returns its value, as "inc" for -Iinc, -I=inc and -I inc,
 * and moves the index to the last word of that. Otherwise returns NULL. */
const char *flag_value(const Strings *flags, size_t *index, const char *option);

/* The API's embedded code for kernels/NAME. It has no code if that was not built. */
Source source_embedded(Api api, const char *name);

/* A kernel's argument. The value must last until the job has been prepared. */
Argument argument_buffer(size_t buffer);
Argument argument_value(const void *bytes, size_t size);

/* As an argument, in one, through a view, or as a variable. */
bool call_passes(const KernelCall *call, size_t buffer);

/* The real numbers in one row: two for each complex value. */
uint64_t fft_input_row(const FftProblem *fft);
uint64_t fft_output_row(const FftProblem *fft);

/* The values in one row, real or complex, which is how the libraries count. */
uint64_t fft_input_distance(const FftProblem *fft);
uint64_t fft_output_distance(const FftProblem *fft);

#endif
