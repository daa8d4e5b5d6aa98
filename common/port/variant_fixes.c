#include "port/variant_fixes.h"

#include "base/parallel.h"
#include "source/binary.h"
#include "source/mangled.h"
#include "source/parse.h"

#include <string.h>

/* A header may be the file that was given with --source, and so the first. */
static bool edits_header(const Fix *fix)
{
    const Source *before = fix->before.steps->source, *after = fix->after.steps->source;
    bool any = false;
    for (size_t i = 0; i < before->file_count && i < after->file_count; i++)
        any |= (i || !same_string(strrchr(before->path, '.'), ".cu")) &&
               !same_string(before->files[i].text, after->files[i].text);
    return any;
}

/* Of one kernel for each module that nvcc built, and that has no source yet. */
typedef struct {
    const FixList *list;
    const RecordedKernel **kernels;
    CudaSource *found;
    size_t count;
    Arena arenas[MOST_THREADS];
} Others;

static Status seek_other(void *context, LoopRange range, Error *error)
{
    Others *others = context;
    const Replays *replays = others->list->replays;
    if (has_time_for(replays, 0))
        (void)cuda_source_find(replays->diff->recordings[others->list->side],
                               others->kernels[range.first], replays->sources,
                               &others->arenas[range.thread], &others->found[range.first], error);
    return STATUS_OK;
}

static bool has_module(const Others *others, const Recording *recording, const Code *code)
{
    bool has = false;
    for (size_t i = 0; i < recording->code_count; i++)
        has |= others->list->sources[i] && recording->codes[i]->hash == code->hash;
    for (size_t i = 0; i < others->count; i++)
        has |= others->kernels[i]->code->hash == code->hash;
    return has;
}

/* Other modules may include a header that a fix edits. */
static void seek_others(FixList *list, const Recording *recording)
{
    Arena *arena = list->replays->arena;
    Others others = {.list = list};
    others.kernels = arena_allocate(arena, recording->kernel_count, sizeof(RecordedKernel *));
    for (size_t i = 0; i < recording->kernel_count; i++)
        if (recording->kernels[i]->code &&
            !has_module(&others, recording, recording->kernels[i]->code))
            others.kernels[others.count++] = recording->kernels[i];
    others.found = arena_allocate(arena, others.count, sizeof *others.found);
    parallel_for(others.count, 1, seek_other, &others, &(Error){""});
    for (size_t i = 0; i < MOST_THREADS; i++)
        arena_adopt(arena, &others.arenas[i]);
    for (size_t i = 0; i < others.count; i++)
        if (others.found[i].is_identical)
            list->sources[others.kernels[i]->code->index] = &others.found[i].source;
        else if (!list->unedited)
            list->unedited = demangle(others.kernels[i]->name, arena).plain;
    for (size_t i = 0; i < others.count; i++)
        list->is_approximate |= others.found[i].is_identical && !others.found[i].is_whole;
}

typedef struct {
    const FixList *list;
    Arena arenas[MOST_THREADS];
} TypeSearch;

/* A kernel that is extern "C" has no types in its name, and rounding cannot be told without them.
 */
static Status read_types(void *context, LoopRange range, Error *error)
{
    TypeSearch *search = context;
    const FixList *list = search->list;
    const Recording *recording = list->replays->diff->recordings[list->side];
    Parsed parsed = {0};
    for (size_t i = 0; list->sources[range.first] && i < recording->kernel_count; i++) {
        const RecordedKernel *kernel = recording->kernels[i];
        if (kernel->code != recording->codes[range.first] || list->signatures[i] ||
            starts_with(kernel->name, "_Z"))
            continue;
        if (!parsed.file_count &&
            source_parse(list->sources[range.first], API_CUDA, &search->arenas[range.thread],
                         &parsed, error) != STATUS_OK)
            break;
        const Declaration *found = parsed_kernel(&parsed, kernel->name);
        list->signatures[i] = found ? &found->signature : NULL;
    }
    return STATUS_OK;
}

static void find_signatures(FixList *list, const Recording *recording)
{
    TypeSearch search = {.list = list};
    list->signatures =
        arena_allocate(list->replays->arena, recording->kernel_count, sizeof(Signature *));
    for (size_t i = 0; i < recording->kernel_count; i++)
        list->signatures[i] = recording->kernels[i]->signature;
    parallel_for(recording->code_count, 1, read_types, &search, &(Error){""});
    for (size_t i = 0; i < MOST_THREADS; i++)
        arena_adopt(list->replays->arena, &search.arenas[i]);
}

void fixes_find_sources(FixList *list)
{
    const Replays *replays = list->replays;
    const Recording *recording = replays->diff->recordings[list->side];
    bool needs_all = false;
    list->sources = arena_allocate(replays->arena, recording->code_count, sizeof(Source *));
    for (size_t i = 0; i < recording->kernel_count; i++) {
        const Code *code = recording->kernels[i]->code;
        if (code && !list->sources[code->index])
            list->sources[code->index] =
                cuda_source_recorded(recording->kernels[i], replays->arena);
    }
    for (const LaunchFix *fix = list->fixes; fix < list->fixes + list->count; fix++) {
        if (!is_kept(list, fix) || code_of(list, fix)->kind != CODE_CUBIN ||
            path_is_binary(original_source(list, fix)->path))
            continue;
        const Event *launch = diff_launch(replays->diff, list->side, fix->launch);
        CudaSource found = {0};
        (void)cuda_source_find(recording, launch->launch.call->kernel, replays->sources,
                               replays->arena, &found, &(Error){""});
        list->is_approximate |= !found.is_whole;
        list->sources[code_of(list, fix)->index] = original_source(list, fix);
        needs_all |= edits_header(fix->fix);
    }
    if (needs_all)
        seek_others(list, recording);
    find_signatures(list, recording);
}
