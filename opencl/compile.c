/* Programs. The driver compiles one, and caches it by the text and the flags. Not every
 * driver's key covers the headers, so their checksum goes in as a flag. */
#include "private.h"

#include "base/files.h"
#include "base/random.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 16 << 20, MOST_FOLDERS = 64, MOST_HEADERS = 1024 };

static const char *const MATH_FLAGS[MATH_COUNT] = {
    [MATH_DEFAULT] = "",
    [MATH_PRECISE] = " -cl-fp32-correctly-rounded-divide-sqrt",
    [MATH_FAST] = " -cl-fast-relaxed-math -cl-denorms-are-zero",
};

typedef struct {
    Program *program;
    const Source *source;
    Text flags;
    Strings folders; /* where headers are looked for */
} Build;

/* Drivers split their flags at spaces, and disagree on quoting. A folder with a space in its name
 * is given by its descriptor instead. */
static void add_folder(Build *build, const char *folder)
{
    Program *program = build->program;
    strings_add(&build->folders, &program->arena, folder);
    if (!strpbrk(folder, " \t\"'\\")) {
        text_printf(&build->flags, " -I %s", folder);
    } else if (program->folder_count < MOST_FOLDERS) {
        int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        *ARENA_PUSH(&program->arena, program->folders, program->folder_count) = handle;
        text_printf(&build->flags, " -I /proc/self/fd/%d", handle);
    }
}

static void choose_flags(Build *build, const char *code)
{
    Program *program = build->program;
    const Source *source = build->source;
    Text shown = {0};
    text_add(&shown, MATH_FLAGS[source->math]);
    text_add(&build->flags, MATH_FLAGS[source->math]);
    if (source->path)
        text_add(&build->flags, " -cl-kernel-arg-info");
    else if (program->device->is_nvidia)
        text_add(&build->flags, " -DHAS_TIMER");
    /* The flags are in the driver's cache key, so a file that has moved keeps its entry there. */
    if (source->path && (strstr(code, "include") || strings_contain(&source->flags, "-include")))
        add_folder(build, path_folder(source->path, &program->arena));
    for (size_t i = 0; i < source->flags.count; i++) {
        const char *flag = source->flags.items[i];
        if (strncmp(flag, "-I", 2) == 0 && (flag[2] || i + 1 < source->flags.count)) {
            const char *folder = flag[2] ? flag + 2 : source->flags.items[++i];
            add_folder(build, path_join(source->folder, folder, &program->arena));
            text_printf(&shown, " -I%s", folder);
        } else {
            text_printf(&build->flags, strchr(flag, ' ') ? " \"%s\"" : " %s", flag);
            text_printf(&shown, " %s", flag);
        }
    }
    program->facts.flags = arena_string(&program->arena, shown.length ? shown.bytes + 1 : "");
    text_release(&shown);
}

static const char *rounding_under(const char *flags, const Device *device)
{
    if (strstr(flags, "-cl-fast-relaxed-math") || strstr(flags, "-cl-unsafe-math-optimizations"))
        return "fast";
    if (strstr(flags, "-cl-fp32-correctly-rounded-divide-sqrt"))
        return "ieee";
    return device->is_nvidia ? "approximate" : "native";
}

/* Adds each file that an #include in the text could name. Conditions are not evaluated. */
static void find_headers(const Build *build, const char *includer, const char *text, Strings *files)
{
    Arena *arena = &build->program->arena;
    for (const char *at = text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"' && *at != '<')
            continue;
        const char *name = arena_copy(arena, at + 1, strcspn(at + 1, "\">\n"));
        for (size_t i = 0; i <= build->folders.count; i++) {
            const char *folder = i ? build->folders.items[i - 1] : path_folder(includer, arena);
            const char *path = path_real(path_join(folder, name, arena), arena);
            if (path && files->count < MOST_HEADERS && !strings_contain(files, path))
                strings_add(files, arena, path);
        }
    }
}

static uint64_t cache_key(const Build *build, Error *error)
{
    Strings files = {0};
    uint64_t key = HASH_START;
    strings_add(&files, &build->program->arena, build->source->path);
    for (size_t i = 0; i < files.count; i++) {
        Text text = {0};
        file_read(files.items[i], LARGEST_SOURCE, &text,
                  error); /* the compiler reports a failure */
        key = hash_bytes(key, text.bytes, text.length);
        find_headers(build, files.items[i], text_string(&text), &files);
        text_release(&text);
    }
    return key;
}

/* The user's file, under its own name in the compiler's log. */
static Status read_source(Build *build, const char **code, Error *error)
{
    Text text = {0};
    const char *path = build->source->path, *name = path_name(path);
    Status status = file_read(path, LARGEST_SOURCE, &text, error);
    const char *start = text_string(&text);
    if (strncmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    /* NVIDIA's log ignores #line, and would only be put out by one. */
    const char *line = arena_printf(&build->program->arena, "#line 1 \"%.*s\"\n",
                                    (int)strcspn(name, "\"\\\n"), name);
    *code = arena_printf(&build->program->arena, "%s%s",
                         build->program->device->is_nvidia ? "" : line, start);
    text_release(&text);
    return status;
}

static Status report_log(const Build *build, Error *error)
{
    Program *program = build->program;
    size_t size = 0;
    clGetProgramBuildInfo(program->built, program->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL,
                          &size);
    char *log = arena_allocate(&program->arena, size + 1, 1);
    clGetProgramBuildInfo(program->built, program->device->id, CL_PROGRAM_BUILD_LOG, size, log,
                          NULL);
    const char *path = build->source->path;
    return FAIL(error, path ? STATUS_USAGE : STATUS_FAILED, "%s does not compile:\n%s",
                path ? path : build->source->name, log);
}

/* NVIDIA's program binary is PTX. */
static Status keep_ptx(Program *program, Error *error)
{
    size_t size = 0;
    TRY_OPENCL(clGetProgramInfo(program->built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL),
               error);
    char *ptx = arena_allocate(&program->arena, size + 1, 1);
    TRY_OPENCL(clGetProgramInfo(program->built, CL_PROGRAM_BINARIES, sizeof ptx, &ptx, NULL),
               error);
    program->facts.ptx = strstr(ptx, ".entry") ? ptx : NULL;
    return STATUS_OK;
}

static Status build_program(Build *build, Error *error)
{
    Program *program = build->program;
    const Device *device = program->device;
    const char *code = build->source->code;
    if (build->source->path)
        TRY(read_source(build, &code, error));
    choose_flags(build, code);
    if (build->source->path)
        text_printf(&build->flags, " -DTWINBENCH_HEADERS=0x%" PRIx64, cache_key(build, error));
    cl_int result;
    program->built = clCreateProgramWithSource(device->context, 1, &code, NULL, &result);
    TRY(opencl_status(result, "clCreateProgramWithSource", error));
    int saved = opencl_mute();
    result = clBuildProgram(program->built, 1, &device->id, text_string(&build->flags), NULL, NULL);
    opencl_unmute(saved);
    if (result == CL_BUILD_PROGRAM_FAILURE)
        return report_log(build, error);
    TRY(opencl_status(result, "clBuildProgram", error));
    if (!build->source->path)
        return STATUS_OK;
    if (device->is_nvidia)
        TRY(keep_ptx(program, error));
    program->facts.rounding =
        rounding_that_matters(rounding_under(program->facts.flags, device), program->facts.ptx);
    return STATUS_OK;
}

Status opencl_build(Device *device, const Source *source, Program **made, Error *error)
{
    Program *program = *made = reallocate(NULL, 1, sizeof *program);
    *program = (Program){.device = device};
    program->path = arena_string(&program->arena, source->path);
    if (source->math == MATH_PRECISE &&
        !(opencl_device_number(program->device->id, CL_DEVICE_SINGLE_FP_CONFIG) &
          CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this device cannot round division and square root correctly");
    Build build = {.program = program, .source = source};
    Status status = build_program(&build, error);
    text_release(&build.flags);
    return status;
}

void opencl_release_program(Program *program)
{
    if (program->built)
        clReleaseProgram(program->built);
    for (size_t i = 0; i < program->folder_count; i++)
        close(program->folders[i]);
    arena_release(&program->arena);
    free(program);
}
