#include "port/cuda_source.h"

#include "base/files.h"
#include "base/host.h"
#include "base/phrase.h"
#include "port/flags.h"
#include "source/includes.h"
#include "source/mangled.h"
#include "source/parse.h"
#include "source/reflection.h"
#include "source/user_files.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

/* The search for one kernel's flags stops then, and takes the nearest that it has. */
static const uint64_t SEARCH_NS = 10000000000;

enum { MOST_ROOTS = 6, MOST_FOLDERS_UP = 4 };

#define HEADER_ENDINGS ".h .hh .hpp .cuh .inc .inl .cu .cpp"

typedef struct {
    Arena *arena;
    const Code *code;
    const char *plain; /* the kernel's name, without template arguments */
    Wanted wanted;
    const char *architecture; /* as a flag */
    uint64_t deadline_ns;
    Wanted all;      /* that kernel, and then others of its module that were launched */
    bool has_lambda; /* among those */
    Strings headers; /* the files that an #include may mean, where its own folder has none */
    Strings tried;
    Rebuild best;
    Source plainest; /* that source, without the flags that were recovered */
} Search;

static Source source_at(const Search *search, const char *path)
{
    Source source = {
        .path = path, .folder = path_folder(path, search->arena), .kernels = search->wanted.names};
    strings_add(&source.flags, search->arena, search->architecture);
    return source;
}

/* Where the files that were given to NVRTC seem to be. */
static const char NVRTC_FOLDER[] = "/recorded/nvrtc";

static Strings nvrtc_flags(const Search *search, const Strings *options)
{
    static const char LEFT_OUT[] = "-arch --gpu-architecture --no-cache -no-cache --pch -pch";
    Strings flags = source_at(search, "/").flags;
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        size_t length = strcspn(option, "= ");
        if (!token_among(arena_copy(search->arena, option, length), LEFT_OUT))
            strings_add(&flags, search->arena, option);
        else if (!option[length] && strstr(option, "arch"))
            i++;
    }
    return flags;
}

static Source nvrtc_source(const Search *search, const NvrtcInput *given)
{
    Arena *arena = search->arena;
    const char *name = path_name(given->program.name);
    int length = (int)identifier_length(name);
    Source source = source_at(search, arena_printf(arena, "%s/%.*s%s.cu", NVRTC_FOLDER, length,
                                                   name, length ? "" : "nvrtc"));
    SourceFile *files = arena_allocate(arena, given->header_count + 1, sizeof *files);
    files[0] = (SourceFile){source.path, given->program.text, strlen(given->program.text)};
    for (size_t i = 0; i < given->header_count; i++)
        files[i + 1] = (SourceFile){path_join(NVRTC_FOLDER, given->headers[i].name, arena),
                                    given->headers[i].text, strlen(given->headers[i].text)};
    source.files = files;
    source.file_count = given->header_count + 1;
    source.folder = access(search->code->folder, X_OK) == 0 ? search->code->folder : "/";
    source.flags = nvrtc_flags(search, &given->options);
    if (given->header_count)
        strings_printf(&source.flags, arena, "-I%s", NVRTC_FOLDER);
    source.by_nvrtc = true;
    return source;
}

/* The folder in which that name leads to one of the known headers; or NULL. */
static const char *folder_with(const Search *search, Include include)
{
    Label tail = label_printf("/%.*s", (int)include.length, include.name);
    size_t length = strlen(tail.text);
    if (include.is_angled && (access(label_printf("/usr/include%s", tail.text).text, F_OK) == 0 ||
                              starts_with(tail.text, "/cuda")))
        return NULL;
    for (size_t i = 0; i < search->headers.count; i++) {
        const char *path = search->headers.items[i];
        if (strlen(path) > length && same_string(path + strlen(path) - length, tail.text))
            return arena_copy(search->arena, path, strlen(path) - length);
    }
    return NULL;
}

/* A file with all that it includes, and the folders that the compiler needs for that. */
typedef struct {
    Strings files, folders;
    bool names_kernel;
} Unit;

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if (identifier_length(at) == strlen(word) &&
            (at == text || (!isalnum((unsigned char)at[-1]) && at[-1] != '_')))
            return true;
    return false;
}

static Unit unit_of(const Search *search, const char *root)
{
    Arena *arena = search->arena;
    Unit unit = {0};
    strings_add(&unit.files, arena, root);
    for (size_t i = 0; i < unit.files.count && i < MOST_HEADERS; i++) {
        const char *text = file_text(unit.files.items[i], LARGEST_SOURCE, arena);
        unit.names_kernel |= has_word(text, without_namespaces(search->plain));
        for (Include include; include_next(&text, &include);) {
            Strings places = include_places(include, unit.files.items[i], &unit.folders, arena);
            const char *found = NULL, *folder;
            for (size_t j = 0; j < places.count && !found; j++)
                found = file_is_special(places.items[j]) ? NULL : path_real(places.items[j], arena);
            if (!found && (folder = folder_with(search, include))) {
                strings_add(&unit.folders, arena, folder);
                found = arena_printf(arena, "%s/%.*s", folder, (int)include.length, include.name);
            }
            if (found && !strings_contain(&unit.files, found))
                strings_add(&unit.files, arena, found);
        }
    }
    return unit;
}

static Source source_of(const Search *search, const Unit *unit)
{
    Source source = source_at(search, unit->files.items[0]);
    for (size_t i = 0; i < unit->folders.count; i++)
        strings_printf(&source.flags, search->arena, "-I%s", unit->folders.items[i]);
    return source;
}

static bool defines_kernel(const Search *search, const Unit *unit)
{
    Source source = source_of(search, unit);
    Parsed parsed = {0};
    if (unit->names_kernel)
        source_parse(&source, API_CUDA, search->arena, &parsed, &(Error){""});
    bool found = false;
    for (size_t i = 0; i < parsed.declaration_count; i++)
        found |= parsed.declarations[i].kind == DECLARES_KERNEL &&
                 same_string(parsed.declarations[i].name, search->plain);
    return found;
}

static void try_unit(Search *search, const Unit *unit)
{
    Arena *arena = search->arena;
    Source source = source_of(search, unit);
    const char *key =
        arena_printf(arena, "%s %s", source.path, strings_join(&source.flags, " ", arena));
    if (!search->best.distance || !unit->names_kernel || strings_contain(&search->tried, key) ||
        search->tried.count == MOST_ROOTS)
        return;
    strings_add(&search->tried, arena, key);
    Rebuild made = rebuild_with_flags(&source, &search->wanted, search->deadline_ns, arena);
    if (made.distance < search->best.distance || !search->best.source.path) {
        search->best = made;
        search->plainest = source;
    }
}

/* A file that only declares the kernel, or hides it behind a macro, comes last. */
static void try_roots(Search *search, const Strings *roots)
{
    for (int is_last = 0; is_last < 2; is_last++)
        for (size_t i = 0; i < roots->count && search->best.distance; i++) {
            Unit unit = unit_of(search, roots->items[i]);
            if (is_last ? search->best.distance == NOT_REBUILT : defines_kernel(search, &unit))
                try_unit(search, &unit);
        }
}

/* A file of kernels may rely on what its includer defines first. */
static void try_includers(Search *search, const char *path)
{
    Strings near = {0};
    user_files_under(path_folder(path, search->arena), ".cu", &near, search->arena);
    for (size_t i = 0; i < near.count && search->best.distance; i++) {
        Unit unit = unit_of(search, near.items[i]);
        if (strings_contain(&unit.files, path))
            try_unit(search, &unit);
    }
}

/* Headers that nobody named are often in a folder beside one of the file's parents. */
static void add_far_headers(Search *search, const char *path)
{
    const char *folder = path_folder(path, search->arena);
    for (size_t up = 0; up < MOST_FOLDERS_UP && strchr(folder + 1, '/'); up++) {
        user_files_under(folder, HEADER_ENDINGS, &search->headers, search->arena);
        folder = path_folder(folder, search->arena);
    }
}

/* Device code seldom needs the far headers, but the host code around a lambda does. */
static void try_files(Search *search, const Strings *roots)
{
    for (size_t i = 0; search->has_lambda && i < roots->count && i < MOST_ROOTS; i++)
        add_far_headers(search, roots->items[i]);
    try_roots(search, roots);
    if (search->best.source.path && search->best.distance)
        try_includers(search, search->best.source.path);
    if (search->best.source.path && search->best.distance) {
        add_far_headers(search, search->best.source.path);
        Unit unit = unit_of(search, search->best.source.path);
        try_unit(search, &unit);
    }
}

/* Each folder gives its .cu files, and each file's folder its headers. */
static Strings roots_among(Search *search, const Strings *paths)
{
    Arena *arena = search->arena;
    Strings roots = {0}, folders = {0};
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = path_real(paths->items[i], arena);
        if (!path || same_string(strrchr(path, '.'), ".cl"))
            continue;
        const char *folder = file_is_special(path) ? path : path_folder(path, arena);
        if (folder == path)
            user_files_under(path, ".cu", &roots, arena);
        else
            strings_add(&roots, arena, path);
        if (!strings_contain(&folders, folder))
            user_files_under(folder, HEADER_ENDINGS, &search->headers, arena);
        strings_add(&folders, arena, folder);
    }
    return roots;
}

/* The toolkit's own headers are among them. */
static Strings files_of_lines(const Search *search)
{
    Arena *arena = search->arena;
    Strings named = cubin_source_files(search->code->bytes, search->code->size, arena), own = {0};
    for (size_t i = 0; i < named.count; i++) {
        const char *path = path_join(search->code->folder, named.items[i], arena);
        if (!file_is_special(path) &&
            has_word(file_text(path, LARGEST_SOURCE, arena), without_namespaces(search->plain)))
            strings_add(&own, arena, path);
    }
    return own;
}

/* Nobody said that these are the program's, so only one file may define the kernel, and it must
 * rebuild to the same machine code. */
static void try_recorded_folder(Search *search)
{
    enum { MOST_FILES = 64 };
    Strings near = {0};
    user_files_under(search->code->folder, ".cu", &near, search->arena);
    Unit only = {0};
    for (size_t i = 0; i < near.count && near.count <= MOST_FILES; i++) {
        Unit unit = unit_of(search, near.items[i]);
        if (!defines_kernel(search, &unit) || strings_contain(&only.files, near.items[i]))
            continue;
        if (only.files.count && !strings_contain(&unit.files, only.files.items[0]))
            return;
        only = unit;
    }
    if (only.files.count)
        try_unit(search, &only);
    if (search->best.distance)
        search->best = (Rebuild){.distance = NOT_REBUILT};
}

/* Returns the origin. */
static const char *search_everywhere(Search *search, const Strings *given)
{
    Arena *arena = search->arena;
    if (search->code->nvrtc) {
        Source source = nvrtc_source(search, search->code->nvrtc);
        search->best = rebuild_as_given(&source, &search->wanted, arena);
        return "the text that it gave to NVRTC";
    }
    Strings lined = files_of_lines(search), roots = roots_among(search, given);
    try_files(search, &roots);
    if (search->best.distance) {
        roots = roots_among(search, &lined);
        try_files(search, &roots);
    }
    if (!search->tried.count)
        try_recorded_folder(search);
    return search->best.source.path;
}

static Shape first_group(const Recording *recording, const RecordedKernel *kernel)
{
    for (size_t i = 0; i < recording->launch_count; i++)
        if (recording->launches[i]->launch.call->kernel == kernel)
            return recording->launches[i]->launch.call->launch.group;
    return (Shape){{1, 1, 1}};
}

/* A letter after the number, as in sm_90a, allows further instructions. */
static const char *architecture_flag(const MachineCode *code, Arena *arena)
{
    Label plain = label_printf("sm_%u", code->architecture);
    const char *told = strstr(code->options.text, plain.text);
    const char *letter = told ? told + strlen(plain.text) : "";
    return arena_printf(arena, "-arch=%s%.*s", plain.text, *letter == 'a' || *letter == 'f',
                        letter);
}

/* A compiler's log is cut to its first error, without the folders of its copy in the cache. */
static const char *in_one_line(const char *failure, Arena *arena)
{
    Strings lines = words_of(failure, "\n", arena);
    if (lines.count < 2)
        return failure;
    const char *said = lines.items[1], *name = said + strcspn(said, "(:");
    while (name > said && name[-1] != '/')
        name--;
    return arena_printf(arena, "%s %s", lines.items[0], name);
}

static bool add_wanted(Wanted *wanted, const RecordedKernel *kernel, Arena *arena)
{
    MachineCode *codes =
        arena_grow(arena, (void *)wanted->codes, wanted->names.count, sizeof *codes);
    wanted->codes = codes;
    if (!kernel->code || !machine_code_read((Binary){kernel->code->bytes, kernel->code->size},
                                            kernel->name, &codes[wanted->names.count]))
        return false;
    strings_add(&wanted->names, arena, demangle(kernel->name, arena).name);
    return true;
}

static void add_neighbours(Search *search, const Recording *recording, const RecordedKernel *kernel)
{
    enum { MOST_KERNELS = 16 };
    Wanted *all = &search->all;
    *all = (Wanted){.variables = search->wanted.variables, .group = search->wanted.group};
    add_wanted(all, kernel, search->arena);
    for (size_t i = 0; i < recording->kernel_count && all->names.count < MOST_KERNELS; i++) {
        const RecordedKernel *other = recording->kernels[i];
        if (other != kernel && other->code && other->code->hash == kernel->code->hash)
            add_wanted(all, other, search->arena);
    }
    for (size_t i = 0; i < all->names.count; i++)
        search->has_lambda |= !kernel_can_be_named(all->names.items[i]);
}

/* One kernel seldom shows all of a file's flags: one of integers shows no fast math. So they are
 * taken from all kernels of its module that were launched, where that suits this one as well. */
static void share_flags(Search *search)
{
    Arena *arena = search->arena;
    Wanted all = search->all;
    if (all.names.count == 1)
        return;
    size_t distance = rebuild_as_given(&search->best.source, &all, arena).distance;
    if (distance == search->best.distance)
        return;
    search->plainest.kernels = all.names;
    Rebuild shared = rebuild_with_flags(&search->plainest, &all, search->deadline_ns, arena);
    if (shared.distance >= distance)
        return;
    shared = rebuild_as_given(&shared.source, &search->wanted, arena);
    if (shared.distance <= search->best.distance)
        search->best = shared;
}

/* So that experiments and patches have the text that was checked. */
static Status hold_files(Source *source, Arena *arena, Error *error)
{
    Parsed parsed;
    TRY(source_parse(source, API_CUDA, arena, &parsed, error));
    for (size_t i = 0; i < parsed.file_count; i++)
        parsed.files[i].path = include_key(parsed.files[i].path, arena);
    source->files = parsed.files;
    source->file_count = parsed.file_count;
    return STATUS_OK;
}

Status cuda_source_find(const Recording *recording, const RecordedKernel *kernel,
                        const Strings *given, Arena *arena, CudaSource *found, Error *error)
{
    const Code *code = kernel->code;
    Search search = {arena,
                     code,
                     demangle(kernel->name, arena).plain,
                     .wanted.group = first_group(recording, kernel),
                     .deadline_ns = host_now_ns() + SEARCH_NS,
                     .best.distance = NOT_REBUILT};
    if (!add_wanted(&search.wanted, kernel, arena))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "its source cannot be checked, since its machine code was not recorded");
    CubinSymbols symbols = {0};
    cubin_read_symbols(code->bytes, code->size, arena, &symbols);
    search.wanted.variables = symbols.variables;
    search.architecture = architecture_flag(search.wanted.codes, arena);
    add_neighbours(&search, recording, kernel);
    const char *origin = search_everywhere(&search, given);
    if (search.best.failure)
        return FAIL(error, STATUS_UNAVAILABLE, "its source is refused: %s",
                    in_one_line(search.best.failure, arena));
    if (search.best.distance == NOT_REBUILT)
        return FAIL(error, STATUS_UNAVAILABLE, "its source is not known: %s",
                    given->count ? arena_printf(arena, "no file of --source has %s", search.plain)
                                 : "name its file with --source, or build with -lineinfo");
    if (!code->nvrtc) {
        share_flags(&search);
        TRY(hold_files(&search.best.source, arena, error));
    }
    *found =
        (CudaSource){search.best.source, *search.wanted.names.items, origin, !search.best.distance};
    return STATUS_OK;
}

void cuda_source_adopt(const CudaSource *found, Side *side, Arena *arena)
{
    Source *source = arena_copy(arena, &found->source, sizeof *source);
    side->steps = arena_copy(arena, side->steps, side->step_count * sizeof *side->steps);
    for (Step *step = side->steps; step < side->steps + side->step_count; step++) {
        step->source = source;
        step->call.kernel = found->kernel;
    }
}
