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

/* `line` is as in "opencl.cl:3". It stays as it is if no file has it. */
static const char *in_users_file(Tracing *tracing, const Source *source, const char *folder,
                                 const char *line)
{
    const char *colon = strrchr(line, ':');
    size_t index = colon ? strtoul(colon + 1, NULL, 10) - 1 : SIZE_MAX;
    const char *name = arena_copy(tracing->arena, line, colon ? (size_t)(colon - line) : 0);
    for (const SourceFile *file = source->files; file < source->files + source->file_count;
         file++) {
        if (!same_string(path_name(file->path), name) || path_real(file->path, tracing->arena))
            continue;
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
        const Causes *causes = &gap->row->explanation->causes;
        for (const Cause *cause = causes->items; cause < causes->items + causes->count; cause++) {
            size_t side = same_string(cause->side, request->diff->names[1]);
            const SoughtSource *sought = &gap->sources[side];
            const Source *source =
                sought->is_wanted ? &sought->found.source : gap->model.sides[side].steps->source;
            const char *folder = gap->pair.launches[side]->launch.call->kernel->code->folder;
            for (size_t i = 0; i < cause->lines.count; i++)
                cause->lines.items[i] =
                    in_users_file(&tracing, source, folder, cause->lines.items[i]);
        }
    }
}
