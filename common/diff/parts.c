#include "diff/parts.h"

#include "base/random.h"

/* What may tell one process from another, the surest first. */
typedef enum { MARK_KERNELS, MARK_UPLOAD, MARK_VALUES, MARK_LAUNCHES, MARK_COUNT } Mark;

typedef struct {
    uint64_t marks[MARK_COUNT];
    unsigned log_number;
    size_t place; /* in the order of their starts */
} Process;

typedef struct {
    Process *items;
    size_t count;
} Processes;

static Process describe(const Recording *recording)
{
    Arena arena = {0};
    Process process = {{[MARK_LAUNCHES] = recording->launch_count},
                       .log_number = recording->log_number};
    KernelList kernels = kernels_find(recording, NULL, &arena);
    for (const Kernel *own = kernels.items; own < kernels.items + kernels.count; own++)
        process.marks[MARK_KERNELS] += hash_bytes(HASH_START, own->stem, strlen(own->stem));
    arena_release(&arena);
    if (!recording->launch_count)
        return process;
    process.marks[MARK_VALUES] = values_hash(recording->launches[0]->launch.call);
    for (const Event *at = recording->events; at < recording->launches[0]; at++)
        if (at->kind == EVENT_TRANSFER && at->transfer->to && at->transfer->content)
            process.marks[MARK_UPLOAD] += at->transfer->content->hash;
    return process;
}

static Status list_processes(const char *folder, Arena *arena, Processes *list, Error *error)
{
    for (size_t count = 1; list->count < count;) {
        Recording recording;
        Status status = recording_open_part(folder, list->count, &recording, error);
        if (status == STATUS_OK)
            *ARENA_PUSH(arena, list->items, list->count) = describe(&recording);
        count = recording.part_count;
        recording_release(&recording);
        TRY(status);
    }
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->count; j++)
            list->items[i].place += list->items[j].log_number < list->items[i].log_number;
    return STATUS_OK;
}

/* Each mark outweighs all that follow it, and the order of the starts comes last. */
static double process_score(const Process *a, const Process *b)
{
    double score = 0;
    for (Mark mark = 0; mark < MARK_COUNT; mark++)
        score = 2 * (score + (a->marks[mark] == b->marks[mark]));
    return score + 1 / (1 + fabs((double)a->place - (double)b->place));
}

Status parts_pair(const char *const folders[2], Arena *arena, Matches *pairs, Error *error)
{
    Processes lists[2] = {0};
    for (size_t side = 0; side < 2; side++)
        TRY(list_processes(folders[side], arena, &lists[side], error));
    *pairs = (Matches){0};
    for (size_t i = 0; i < lists[0].count; i++)
        for (size_t j = 0; j < lists[1].count; j++)
            matches_add(pairs, i, j, process_score(&lists[0].items[i], &lists[1].items[j]), arena);
    matches_choose(pairs, arena);
    return STATUS_OK;
}
