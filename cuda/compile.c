/* Programs. Real .cu files hold host code, which NVRTC refuses, so this runs nvcc.
 * CUDA keeps no cache of that, so we do: an unchanged file starts no compiler. */
#include "private.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/process.h"
#include "source/build_cache.h"
#include "source/files.h"
#include "source/includes.h"
#include "source/preprocessed.h"
#include "source/warnings.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_OUTPUT = 256 << 20 };

/* nvcc's warnings about unused names, which correct kernels are full of. */
enum { NEVER_REFERENCED = 177, NEVER_USED = 550 };

/* What nvcc and the host's preprocessor read from the environment, with each one's separators. */
static const char *const VARIABLES[][2] = {
    {"NVCC_PREPEND_FLAGS", " ,="},
    {"NVCC_APPEND_FLAGS", " ,="},
    {"NVCC_CCBIN", ""},
    {"CPATH", ":"},
    {"CPLUS_INCLUDE_PATH", ":"},
    {"INCLUDES", " \""},
    {"CUDAFE_FLAGS", " ,="},
    {"PTXAS_FLAGS", " ,="},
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
    Arena arena;
    Strings flags;       /* the math's and the user's */
    Strings words;       /* of the flags and the environment: any may name a file or a folder */
    const char *wrapper; /* the text that includes the user's file */
    Scratch scratch;
    Text log;
} Build;

static const char *compiler(void)
{
    const char *chosen = getenv("TWINBENCH_NVCC");
    if (chosen && *chosen)
        return chosen;
    return access(BUILD_NVCC, X_OK) == 0 ? BUILD_NVCC : "nvcc";
}

static Strings flags_for(const Device *device, const Source *source, Arena *arena)
{
    const Strings *given = &source->flags;
    Strings flags = {0};
    if (device)
        strings_printf(&flags, arena, "-arch=sm_%d", device->architecture);
    char *math = arena_string(arena, math_flags(API_CUDA, source->math));
    for (const char *flag; (flag = strtok_r(math, " ", &math));)
        strings_add(&flags, arena, flag);
    for (size_t i = 0; i < given->count; i++) {
        strings_add(&flags, arena, given->items[i]);
        /* Unlike other compilers', nvcc's -Werror must be told which. */
        if (same_string(given->items[i], "-Werror") &&
            (i + 1 == given->count || *given->items[i + 1] == '-') &&
            (i == 0 || strncmp(given->items[i - 1], "-X", 2) != 0 ||
             strchr(given->items[i - 1], '=')))
            strings_add(&flags, arena, "all-warnings");
    }
    return flags;
}

static const char *rounding_under(const char *flags)
{
    if (strstr(flags, "use_fast_math"))
        return "fast";
    bool approximate = strstr(flags, "prec-div=false") || strstr(flags, "prec-sqrt=false");
    return approximate ? "approximate" : "ieee";
}

static Status make_wrapper(Build *build, Error *error)
{
    if (strpbrk(build->source->path, "\"\n"))
        return FAIL(error, STATUS_USAGE, "nvcc cannot include a path that has a quotation mark: %s",
                    build->source->path);
    Text text = {0};
    text_add(&text, "#line 1 \"twinbench\"\n");
    for (size_t i = 0; i < COUNT_OF(RENAMES); i++) /* in brackets, which the note looks for */
        text_printf(&text, "#define %s (((%s)))\n", RENAMES[i][0], RENAMES[i][1]);
    text_printf(&text, "#include \"%s\"\n#line 1 \"twinbench\"\n", build->source->path);
    cuda_reflection_source(&build->source->kernels, &text);
    build->wrapper = text_finish(&text, &build->arena);
    return STATUS_OK;
}

static void add_words(Build *build, const char *text, const char *separators)
{
    char *copy = arena_string(&build->arena, text), *rest;
    for (char *word = strtok_r(copy, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        word += strncmp(word, "-I", 2) == 0 ? 2 : 0;
        if (*word && *word != '-')
            strings_add(&build->words, &build->arena, word);
    }
}

/* Everything that affects the compiled code, except the contents of files. */
static const char *cache_key(Build *build)
{
    const char *folder = build->source->folder;
    Text key = {0};
    text_printf(&key, "%s%s\n", build->wrapper, folder);
    for (size_t i = 0; i < build->flags.count; i++) {
        text_printf(&key, "%s\n", build->flags.items[i]);
        add_words(build, build->flags.items[i], ",=");
    }
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i][0]);
        text_printf(&key, "%s=%s\n", VARIABLES[i][0], value ? value : "");
        add_words(build, value ? value : "", VARIABLES[i][1]);
    }
    text_printf(&key, "%s\n%s\n", process_identity(compiler(), folder, &build->arena),
                process_identity("gcc", folder, &build->arena));
    for (size_t i = 0; i < build->words.count; i++) /* as after -ccbin */
        text_printf(&key, "%s\n", process_identity(build->words.items[i], folder, &build->arena));
    return text_finish(&key, &build->arena);
}

static const char *in_scratch(Build *build, const char *name)
{
    return path_join(build->scratch.path, name, &build->arena);
}

static Status read_product(Build *build, const char *name, Arena *arena, const char **bytes,
                           size_t *size, Error *error)
{
    Text product = {0};
    Status status = file_read(in_scratch(build, name), LARGEST_OUTPUT, &product, error);
    *size = product.length;
    *bytes = text_finish(&product, arena);
    return status;
}

/* --keep leaves the preprocessed text and the PTX. */
static Status make_cubin(Build *build, Error *error)
{
    const char *const fixed[] = {compiler(),
                                 "-cubin",
                                 in_scratch(build, "kernel.cu"),
                                 "-o",
                                 in_scratch(build, "kernel.cubin"),
                                 "--keep",
                                 "--keep-dir",
                                 build->scratch.path,
                                 "-Wno-deprecated-gpu-targets"};
    Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(&words, &build->arena, fixed[i]);
    for (size_t i = 0; i < build->flags.count; i++)
        strings_add(&words, &build->arena, build->flags.items[i]);
    bool succeeded = false;
    Status status = process_run(&words, build->source->folder, &build->log, &succeeded, error);
    if (status != STATUS_OK)
        return FAIL(error, status, "%s; put nvcc on the PATH, or name it in TWINBENCH_NVCC",
                    error->message);
    if (!succeeded)
        return FAIL(error, STATUS_USAGE, "%s does not compile:\n%s", build->source->path,
                    log_from_first_error(text_string(&build->log)));
    return STATUS_OK;
}

/* A file that --keep left, whose name may include the architecture. */
static Status read_kept(Build *build, const char *ending, Arena *arena, const char **text,
                        Error *error)
{
    const char *name = arena_printf(&build->arena, "kernel%s", ending);
    DIR *folder = opendir(build->scratch.path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strstr(entry->d_name, ending))
            name = arena_string(&build->arena, entry->d_name);
    if (folder)
        closedir(folder);
    return read_product(build, name, arena, text, &(size_t){0}, error);
}

/* Leaves out the warnings about host code, which is never run. */
static void note_warnings(Build *build, const Preprocessed *seen, Notes *notes)
{
    Strings sentences = {0};
    Warning warning;
    for (const char *log = text_string(&build->log); warning_next(&log, &build->arena, &warning);)
        if (warning.number != NEVER_REFERENCED && warning.number != NEVER_USED &&
            strings_contain(&seen->own,
                            path_join(build->source->folder, warning.file, &build->arena)) &&
            (preprocessed_is_device_code(seen, warning.file, warning.line) ||
             strstr(warning.message, "redefined") || strstr(warning.message, "#warning")))
            warning_add(&sentences, "nvcc", &warning, &build->arena);
    warnings_note(&sentences, notes, &build->program->arena);
}

/* The files that were read, and the places where a new one would be read. */
static BuildInputs find_inputs(Build *build, const Preprocessed *seen)
{
    Arena *arena = &build->arena;
    BuildInputs inputs = {.older_than = in_scratch(build, "kernel.cu")};
    Strings folders = {0}, named = {0};
    for (size_t i = 0; i < build->words.count; i++)
        strings_add(&folders, arena,
                    path_join(build->source->folder, build->words.items[i], arena));
    for (size_t i = 0; i < seen->own.count; i++)
        strings_add(&named, arena, seen->own.items[i]);
    includes_follow(&named, &folders, &inputs.paths, arena);
    for (size_t i = 0; i < seen->files.count; i++)
        strings_add(&inputs.paths, arena, seen->files.items[i]);
    for (size_t i = seen->own.count; i < named.count; i++)
        if (!strings_contain(&inputs.paths, named.items[i]))
            strings_add(&inputs.paths, arena, named.items[i]);
    for (size_t i = 0; i < seen->own.count; i++)
        if (!strings_contain(&folders, path_folder(seen->own.items[i], arena)))
            strings_add(&folders, arena, path_folder(seen->own.items[i], arena));
    for (size_t i = 0; i < folders.count; i++)
        build_inputs_add_shadows(&inputs, folders.items[i], &seen->files, arena);
    return inputs;
}

static Status run_nvcc(Build *build, Compiled *compiled, BuildInputs *inputs, Error *error)
{
    Arena *arena = &build->program->arena;
    const char *text, *cubin;
    TRY(file_write(in_scratch(build, "kernel.cu"), build->wrapper, strlen(build->wrapper), error));
    TRY(make_cubin(build, error));
    TRY(read_kept(build, ".cpp1.ii", &build->arena, &text, error));
    TRY(read_kept(build, ".ptx", arena, &compiled->ptx, error));
    TRY(read_product(build, "kernel.cubin", arena, &cubin, &compiled->binary_size, error));
    compiled->binary = cubin;
    Preprocessed seen = preprocessed_read(text, build->source->folder, &build->arena);
    for (size_t i = 0; i < COUNT_OF(RENAMES); i++)
        if (strstr(text, label_printf("(((%s)))", RENAMES[i][1]).text))
            notes_add(&compiled->notes, arena, NOTE_REMARK, "retired-call",
                      "%s, which CUDA has retired, was compiled as %s.", RENAMES[i][0],
                      RENAMES[i][1]);
    note_warnings(build, &seen, &compiled->notes);
    compiled->files_hash = files_hash(&seen.own);
    *inputs = find_inputs(build, &seen);
    return STATUS_OK;
}

static Status build_anew(Build *build, const char *cache, const char *key, Compiled *compiled,
                         Error *error)
{
    TRY(scratch_open(&build->scratch, &build->arena, error));
    BuildInputs inputs;
    Status status = run_nvcc(build, compiled, &inputs, error);
    if (status == STATUS_OK)
        build_cache_write(cache, key, &inputs, compiled);
    scratch_close(&build->scratch);
    return status;
}

static Status find_code(Build *build, const void **code, Error *error)
{
    JobFacts *facts = &build->program->facts;
    const char *cache;
    Compiled compiled = {0};
    TRY(folder_for_cache("nvcc", &build->arena, &cache, error));
    TRY(make_wrapper(build, error));
    build->flags = flags_for(build->program->device, build->source, &build->arena);
    const char *key = cache_key(build);
    facts->cached = build_cache_read(cache, key, &build->program->arena, &compiled);
    if (!facts->cached)
        TRY(build_anew(build, cache, key, &compiled, error));
    *code = compiled.binary;
    facts->ptx = compiled.ptx;
    facts->notes = compiled.notes;
    facts->files_hash = compiled.files_hash;
    facts->rounding = rounding_that_matters(rounding_under(facts->flags), facts->ptx);
    return STATUS_OK;
}

static Status compile(Program *program, const Source *source, const void **code, Error *error)
{
    Source on_disk;
    TRY(source_on_disk(source, &program->arena, &on_disk, error));
    Strings shown = flags_for(program->device, source, &program->arena);
    program->facts.flags = strings_join(&shown, " ", &program->arena);
    Build build = {.program = program, .source = &on_disk};
    Status status = find_code(&build, code, error);
    text_release(&build.log);
    arena_release(&build.arena);
    return status;
}

Status cuda_build(Device *device, const Source *source, Program **made, Error *error)
{
    Program *program = *made = reallocate(NULL, 1, sizeof *program);
    *program = (Program){.device = device};
    const void *code = source->code;
    for (size_t i = 0; i < source->kernels.count; i++)
        strings_add(&program->kernels, &program->arena, source->kernels.items[i]);
    if (source->path && path_is_binary(source->path)) {
        TRY(binary_read(source, &program->arena, &program->binary, &program->facts, error));
        code = program->binary.bytes;
        program->variable_names =
            binary_variables(program->binary, source->path, &program->arena, &program->facts);
    } else if (source->path) {
        TRY(compile(program, source, &code, error));
        program->variable_names = ptx_variable_names(program->facts.ptx, &program->arena);
    }
    if (!code)
        return FAIL(error, STATUS_UNAVAILABLE, "the program was built without nvcc; run make");
    if (!device || !device->started)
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
