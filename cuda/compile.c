/* Programs. Real .cu files hold host code, which NVRTC refuses, so this runs nvcc.
 * The cache's key is the preprocessed text, which covers every header. */
#include "private.h"

#include "base/files.h"
#include "base/process.h"
#include "base/random.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_OUTPUT = 256 << 20 };

static const char *const MATH_FLAGS[MATH_COUNT][4] = {
    [MATH_PRECISE] = {"--prec-div=true", "--prec-sqrt=true", "--ftz=false"},
    [MATH_FAST] = {"--use_fast_math"},
};

/* Calls that CUDA has removed, and that older files still make in their host code. */
static const char *const RENAMES[][2] = {
    {"cudaThreadSynchronize", "cudaDeviceSynchronize"},
    {"cudaThreadExit", "cudaDeviceReset"},
    {"cudaThreadSetLimit", "cudaDeviceSetLimit"},
    {"cudaThreadGetLimit", "cudaDeviceGetLimit"},
    {"cudaThreadSetCacheConfig", "cudaDeviceSetCacheConfig"},
    {"cudaThreadGetCacheConfig", "cudaDeviceGetCacheConfig"},
};

typedef struct {
    Program *program;
    const Source *source;
    Strings flags;       /* the math's and the user's */
    const char *scratch; /* a folder of our own, inside the cache */
    const char *wrapper; /* includes the user's file */
} Build;

static const char *compiler(void)
{
    const char *chosen = getenv("TWINBENCH_NVCC");
    if (chosen && *chosen)
        return chosen;
    return access(BUILD_NVCC, X_OK) == 0 ? BUILD_NVCC : "nvcc";
}

static void choose_flags(Build *build)
{
    Program *program = build->program;
    if (program->device)
        strings_printf(&build->flags, &program->arena, "-arch=sm_%d",
                       program->device->architecture);
    for (const char *const *flag = MATH_FLAGS[build->source->math]; *flag; flag++)
        strings_add(&build->flags, &program->arena, *flag);
    for (size_t i = 0; i < build->source->flags.count; i++)
        strings_add(&build->flags, &program->arena, build->source->flags.items[i]);
    program->facts.flags = strings_join(&build->flags, " ", &program->arena);
}

static const char *rounding_under(const char *flags)
{
    if (strstr(flags, "use_fast_math"))
        return "fast";
    bool approximate = strstr(flags, "prec-div=false") || strstr(flags, "prec-sqrt=false");
    return approximate ? "approximate" : "ieee";
}

/* Runs one phase of nvcc, and gives what it wrote. */
static Status run_phase(const Build *build, const char *phase, const char *input,
                        const char *output, Text *product, Error *error)
{
    Arena *arena = &build->program->arena;
    const char *const fixed[] = {compiler(), phase, input, "-o", output, "-w"};
    Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(&words, arena, fixed[i]);
    for (size_t i = 0; i < build->flags.count; i++)
        strings_add(&words, arena, build->flags.items[i]);
    Text log = {0};
    bool succeeded = false;
    Status status = process_run(&words, build->source->folder, &log, &succeeded, error);
    if (status != STATUS_OK)
        error_set(error, "%s; put nvcc on the PATH, or name it in TWINBENCH_NVCC", error->message);
    else if (!succeeded)
        status = FAIL(error, STATUS_USAGE, "%s does not compile:\n%s", build->source->path,
                      text_string(&log));
    else
        status = file_read(output, LARGEST_OUTPUT, product, error);
    text_release(&log);
    return status;
}

static Status write_wrapper(const Build *build, Error *error)
{
    if (strpbrk(build->source->path, "\"\n"))
        return FAIL(error, STATUS_USAGE, "nvcc cannot include a path that has a quotation mark: %s",
                    build->source->path);
    Text text = {0};
    text_add(&text, "#line 1 \"twinbench\"\n");
    for (size_t i = 0; i < COUNT_OF(RENAMES); i++) /* in brackets, which the note looks for */
        text_printf(&text, "#define %s (((%s)))\n", RENAMES[i][0], RENAMES[i][1]);
    text_printf(&text, "#include \"%s\"\n", build->source->path);
    cuda_reflection_source(&build->source->kernels, &text);
    Status status = file_write(build->wrapper, text.bytes, text.length, error);
    text_release(&text);
    return status;
}

/* Also notes the renames that the file uses, so that a cached build reports them too. */
static Status cache_key(const Build *build, uint64_t *key, Error *error)
{
    Program *program = build->program;
    Text text = {0};
    Status status =
        run_phase(build, "-E", build->wrapper,
                  path_join(build->scratch, "kernel.ii", &program->arena), &text, error);
    for (size_t i = 0; i < COUNT_OF(RENAMES); i++)
        if (strstr(text_string(&text), label_printf("(((%s)))", RENAMES[i][1]).text))
            strings_printf(&program->facts.notes, &program->arena,
                           "%s, which CUDA has retired, was compiled as %s.", RENAMES[i][0],
                           RENAMES[i][1]);
    Strings version = {0};
    bool succeeded;
    strings_add(&version, &program->arena, compiler());
    strings_add(&version, &program->arena, "--version");
    if (status == STATUS_OK)
        status = process_run(&version, NULL, &text, &succeeded, error);
    text_printf(&text, "\n%s\n", program->facts.flags);
    *key = HASH_START;
    for (const char *line = text.bytes, *end; (end = strchr(line, '\n')); line = end + 1)
        if (strncmp(line, "# ", 2) != 0) /* line markers hold the scratch folder's name */
            *key = hash_bytes(*key, line, (size_t)(end - line) + 1);
    text_release(&text);
    return status;
}

/* The phase's product, from the cache if it is there. */
static Status cached_phase(const Build *build, const char *phase, const char *input,
                           const char *cached, const char **bytes, Error *error)
{
    Arena *arena = &build->program->arena;
    Text product = {0};
    Status status = STATUS_OK;
    if (file_read(cached, LARGEST_OUTPUT, &product, error) != STATUS_OK || !product.length) {
        text_release(&product);
        status = run_phase(build, phase, input, path_join(build->scratch, "product", arena),
                           &product, error);
        if (status == STATUS_OK)
            status = file_write(cached, product.bytes, product.length, error);
    }
    *bytes = text_finish(&product, arena);
    return status;
}

static Status build_in(const Build *build, const char *cache, const void **code, Error *error)
{
    JobFacts *facts = &build->program->facts;
    uint64_t key;
    TRY(write_wrapper(build, error));
    TRY(cache_key(build, &key, error));
    const char *ptx = arena_printf(&build->program->arena, "%s/%016" PRIx64 ".ptx", cache, key);
    const char *cubin = arena_printf(&build->program->arena, "%s/%016" PRIx64 ".cubin", cache, key);
    const char *machine_code;
    TRY(cached_phase(build, "-ptx", build->wrapper, ptx, &facts->ptx, error));
    TRY(cached_phase(build, "-cubin", ptx, cubin, &machine_code, error));
    *code = machine_code;
    facts->rounding = rounding_that_matters(rounding_under(facts->flags), facts->ptx);
    return STATUS_OK;
}

static Status compile(Program *program, const Source *source, const void **code, Error *error)
{
    const char *cache;
    TRY(folder_for_cache("nvcc", &program->arena, &cache, error));
    char *scratch = arena_printf(&program->arena, "%s/build-XXXXXX", cache);
    if (!mkdtemp(scratch))
        return FAIL(error, STATUS_USAGE, "cannot write in %s: %s", cache, strerror(errno));
    Build build = {program, source, {0}, scratch, path_join(scratch, "kernel.cu", &program->arena)};
    choose_flags(&build);
    Status status = build_in(&build, cache, code, error);
    folder_remove(scratch);
    return status;
}

Status cuda_build(Device *device, const Source *source, Program **made, Error *error)
{
    Program *program = *made = reallocate(NULL, 1, sizeof *program);
    *program = (Program){.device = device};
    const void *code = source->code;
    for (size_t i = 0; i < source->kernels.count; i++)
        strings_add(&program->kernels, &program->arena, source->kernels.items[i]);
    if (source->path)
        TRY(compile(program, source, &code, error));
    if (!code)
        return FAIL(error, STATUS_UNAVAILABLE, "the program was built without nvcc; run make");
    if (!program->device)
        return STATUS_OK;
    cuda_select(program->device);
    TRY_DRIVER(cuModuleLoadDataEx(&program->module, code, 0, NULL, NULL), error);
    return STATUS_OK;
}

void cuda_release_program(Program *program)
{
    if (program->module) {
        cuda_select(program->device);
        cuModuleUnload(program->module);
    }
    arena_release(&program->arena);
    free(program);
}
