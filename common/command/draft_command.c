/* twinbench draft: a first case file from two kernels' signatures. It needs no compiler. */
#include "base/files.h"
#include "base/terminal.h"
#include "case/case_file.h"
#include "command/command.h"
#include "draft/draft.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const KERNEL_OPTIONS[API_COUNT] = {"cuda-kernel", "opencl-kernel"};

typedef struct {
    const char *path; /* NULL for an absent side */
    Outline outline;
    const KernelText *kernel;
    TextSignature signature;
} DraftSource;

static Status assign_files(const Strings *files, DraftSource sides[API_COUNT], Error *error)
{
    if (files->count < 1 || files->count > API_COUNT)
        return FAIL(error, STATUS_USAGE, "give a CUDA file and an OpenCL file: draft a.cu a.cl");
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->items[i], *dot = strrchr(path_name(path), '.');
        Api api = i == 0 ? API_CUDA : API_OPENCL;
        if (dot && (strcasecmp(dot, ".cl") == 0 || strcasecmp(dot, ".cu") == 0))
            api = strcasecmp(dot, ".cl") == 0 ? API_OPENCL : API_CUDA;
        if (sides[api].path)
            return FAIL(error, STATUS_USAGE, "both files are %s; give one .cu and one .cl",
                        API_TITLES[api]);
        sides[api].path = path;
    }
    return STATUS_OK;
}

static Status scan(DraftSource *side, Api api, Arena *arena, Error *error)
{
    Text source = {0};
    Status status = file_read(side->path, LARGEST_SOURCE, &source, error);
    if (status == STATUS_OK && strlen(text_string(&source)) != source.length)
        status = FAIL(error, STATUS_USAGE, "%s is not source text in UTF-8", side->path);
    if (status == STATUS_OK)
        status = error_within(
            outline_read(text_string(&source), side->path, api, arena, &side->outline, error),
            error, "%s: ", side->path);
    text_release(&source);
    if (status == STATUS_OK && side->outline.kernel_count == 0)
        return FAIL(error, STATUS_USAGE, "%s defines no %s function", side->path,
                    api == API_CUDA ? "__global__" : "__kernel");
    return status;
}

static const char *without_namespaces(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* The kernel of that name, or else the only one that has it within a namespace. */
static const KernelText *find_kernel(const Outline *outline, const char *name)
{
    const KernelText *inner = NULL;
    size_t inner_count = 0;
    for (size_t i = 0; i < outline->kernel_count; i++) {
        if (same_string(outline->kernels[i].name, name))
            return &outline->kernels[i];
        if (same_string(without_namespaces(outline->kernels[i].name), name) && inner_count++ == 0)
            inner = &outline->kernels[i];
    }
    return inner_count == 1 ? inner : NULL;
}

static Strings kernel_names(const Outline *outline, Arena *arena)
{
    Strings names = {0};
    for (size_t i = 0; i < outline->kernel_count; i++)
        strings_add(&names, arena, outline->kernels[i].name);
    return names;
}

static Status choose_asked(Arguments *arguments, DraftSource *side, Api api, Error *error)
{
    const char *name = option_value(arguments, KERNEL_OPTIONS[api]);
    if (name && !side->path)
        return FAIL(error, STATUS_USAGE, "--%s needs a %s file", KERNEL_OPTIONS[api],
                    API_TITLES[api]);
    if (!name && side->outline.kernel_count == 1)
        name = side->outline.kernels[0].name;
    if (!name)
        return STATUS_OK;
    side->kernel = find_kernel(&side->outline, name);
    if (side->kernel)
        return STATUS_OK;
    Strings names = kernel_names(&side->outline, &arguments->arena);
    return option_blame(unknown_name(error, "kernel", name, names.items, names.count),
                        KERNEL_OPTIONS[api], error);
}

/* Among several kernels, the twin is the one that has the other side's name. */
static Status choose_twin(DraftSource *side, const DraftSource *other, Api api, Arena *arena,
                          Error *error)
{
    if (!side->kernel && other->kernel)
        side->kernel = find_kernel(&side->outline, without_namespaces(other->kernel->name));
    if (side->kernel)
        return STATUS_OK;
    Strings names = kernel_names(&side->outline, arena);
    return FAIL(error, STATUS_USAGE, "%s has %zu kernels; choose with --%s from %s", side->path,
                names.count, KERNEL_OPTIONS[api], strings_join(&names, ", ", arena));
}

/* With a slash at the end. Links are followed, since `..` would follow them too. */
static Status real_folder(const char *file, Arena *arena, const char **folder, Error *error)
{
    const char *real = path_real(path_folder(file, arena), arena);
    if (!real)
        return FAIL(error, STATUS_USAGE, "cannot find the folder of %s: %s", file, strerror(errno));
    *folder = arena_printf(arena, "%s%s", real, real[1] ? "/" : "");
    return STATUS_OK;
}

static Status relative_path(const char *output, Arena *arena, const char **path, Error *error)
{
    const char *from, *to;
    TRY(real_folder(output, arena, &from, error));
    TRY(real_folder(*path, arena, &to, error));
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/')
            shared = i + 1;
    Text relative = {0};
    for (const char *at = from + shared; *at; at++)
        text_add(&relative, *at == '/' ? "../" : "");
    text_printf(&relative, "%s%s", to + shared, path_name(*path));
    *path = text_finish(&relative, arena);
    return STATUS_OK;
}

static Status write_new_file(const char *path, const Text *text, Error *error)
{
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        return FAIL(error, STATUS_USAGE, "%s exists, and draft never overwrites a file", path);
    if (!file)
        return FAIL(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
    bool written = fputs(text_string(text), file) >= 0;
    if (fclose(file) == 0 && written)
        return STATUS_OK;
    error_set(error, "cannot write %s: %s", path, strerror(errno));
    remove(path);
    return STATUS_USAGE;
}

static Status check_loads(const Text *draft, const char *output, Arena *arena, Error *error)
{
    CaseFile file;
    Status status = sections_read(output ? output : "draft", draft, arena, &file, error);
    if (status == STATUS_OK)
        status = case_file_side(&file, NULL, 0, &(Side){0}, error);
    return error_within(status, error, "cannot draft a case that loads, so write it by hand: ");
}

static Status deliver(Text *draft, size_t open_lines, const char *output, Arena *arena,
                      Error *error)
{
    Status status = open_lines ? STATUS_OK : check_loads(draft, output, arena, error);
    if (status == STATUS_OK && output)
        status = write_new_file(output, draft, error);
    else if (status == STATUS_OK)
        output_text(draft);
    text_release(draft);
    TRY(status);
    const char *lead = output ? arena_printf(arena, "wrote %s; ", output) : "";
    if (open_lines)
        print_notice(arena_printf(arena,
                                  "%s%zu %s a ? to fill in, for what the source does not show",
                                  lead, open_lines, open_lines == 1 ? "line has" : "lines have"));
    else if (output)
        print_notice(arena_printf(arena, "%sit is complete, with sample data", lead));
    return STATUS_OK;
}

static Status run(Arguments *arguments, Error *error)
{
    Arena *arena = &arguments->arena;
    const char *output = option_value(arguments, "output"), *paths[API_COUNT] = {0};
    const TextSignature *signatures[API_COUNT] = {0};
    DraftSource sides[API_COUNT] = {0};
    TRY(assign_files(&arguments->operands, sides, error));
    for (Api api = 0; api < API_COUNT; api++) {
        if (sides[api].path)
            TRY(scan(&sides[api], api, arena, error));
        TRY(choose_asked(arguments, &sides[api], api, error));
    }
    for (Api api = 0; api < API_COUNT; api++) {
        DraftSource *side = &sides[api];
        if (!side->path)
            continue;
        TRY(choose_twin(side, &sides[other_api(api)], api, arena, error));
        TRY(signature_read(&side->outline, side->kernel, arena, &side->signature, error));
        signatures[api] = &side->signature;
        paths[api] = side->path;
        if (output)
            TRY(relative_path(output, arena, &paths[api], error));
    }
    Text draft = {0};
    size_t open_lines = draft_write(signatures, paths, &draft);
    return deliver(&draft, open_lines, output, arena, error);
}

static const Option OPTIONS[] = {
    {"output", "FILE", "write a new file, with paths relative to it"},
    {"cuda-kernel", "NAME", "which kernel, where the CUDA file has several"},
    {"opencl-kernel", "NAME", "which kernel, where the OpenCL file has several"},
    {NULL, NULL, NULL},
};

const Command COMMAND_DRAFT = {
    .name = "draft",
    .operands = "KERNEL.cu KERNEL.cl",
    .summary = "Write a first case file from two kernels' signatures",
    .details =
        "It reads the source text, and needs no compiler or device. What the text does not show "
        "is a ?,\nwhich `check` and `run` refuse until you fill it in. Either file may be left "
        "out.",
    .example = "twinbench draft saxpy.cu saxpy.cl --output saxpy.ini",
    .options = OPTIONS,
    .run = run,
};
