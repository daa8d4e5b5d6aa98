/* A recorded text has no file of its own, so its lines are looked for in the user's. */
#include "port/kernel_gap.h"

#include "base/files.h"
#include "source/user_files.h"

#include <stdlib.h>
#include <string.h>

/* Kernels often share a text, and each search reads a tree of folders. */
typedef struct {
    const Strings *given;
    Arena *arena;
    struct Traced {
        const char *text, *folder;
        LineOrigins origins;
    } * items;
    size_t count;
} Tracing;

static LineOrigins origins_of(Tracing *tracing, const char *text, const char *folder)
{
    for (const struct Traced *at = tracing->items; at < tracing->items + tracing->count; at++)
        if (same_string(at->text, text) && same_string(at->folder, folder))
            return at->origins;
    LineOrigins origins = user_files_trace(text, tracing->given, folder, tracing->arena);
    *ARENA_PUSH(tracing->arena, tracing->items, tracing->count) =
        (struct Traced){text, folder, origins};
    return origins;
}

RecordedFiles kernel_gap_files(const KernelGap *gap, size_t side, Arena *arena)
{
    const Code *code = gap->pair.launches[side]->launch.call->kernel->code;
    const SoughtSource *sought = &gap->sources[side];
    const Source *source =
        sought->is_wanted ? &sought->found.source : gap->model.sides[side].steps->source;
    bool is_renamed = code->kind == CODE_SOURCE && source->file_count == code->header_count + 1;
    RecordedFiles files = {0};
    for (size_t i = 0; i < source->file_count; i++) {
        RecordedFile file = {source->files[i].path, source->files[i].path, source->files[i].text};
        if (is_renamed)
            file.text = i ? code->headers[i - 1].text : code->bytes;
        if (is_renamed && i)
            file.path = path_join(code->folder, code->headers[i - 1].name, arena);
        *ARENA_PUSH(arena, files.items, files.count) = file;
    }
    return files;
}

/* `line` is as in "opencl.cl:3". It stays as it is if no file has it. */
static const char *in_users_file(Tracing *tracing, RecordedFiles files, const char *folder,
                                 const char *line)
{
    const char *colon = strrchr(line, ':');
    size_t index = colon ? strtoul(colon + 1, NULL, 10) - 1 : SIZE_MAX;
    const char *name = arena_copy(tracing->arena, line, colon ? (size_t)(colon - line) : 0);
    for (const RecordedFile *file = files.items; file < files.items + files.count; file++) {
        if (!same_string(path_name(file->path_in_side), name))
            continue;
        if (path_real(file->path, tracing->arena))
            return arena_printf(tracing->arena, "%s%s", path_name(file->path), colon);
        LineOrigins origins = origins_of(tracing, file->text, folder);
        if (index < origins.count && origins.items[index].path)
            return arena_printf(tracing->arena, "%s:%zu", path_name(origins.items[index].path),
                                origins.items[index].line);
    }
    return line;
}

void kernel_gaps_place_lines(const PortRequest *request, KernelGaps gaps, Arena *arena)
{
    Tracing tracing = {&request->sources, .arena = arena};
    for (const KernelGap *gap = gaps.items; gap < gaps.items + gaps.count; gap++) {
        const Causes *causes = &gap->explanation->causes;
        for (const Cause *cause = causes->items; cause < causes->items + causes->count; cause++) {
            size_t side = same_string(cause->side, request->diff->names[1]);
            RecordedFiles files = kernel_gap_files(gap, side, arena);
            const char *folder = gap->pair.launches[side]->launch.call->kernel->code->folder;
            for (size_t i = 0; i < cause->lines.count; i++)
                cause->lines.items[i] =
                    in_users_file(&tracing, files, folder, cause->lines.items[i]);
        }
    }
}
