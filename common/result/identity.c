/* Which case is which, where several case files have one name. */
#include "base/files.h"
#include "result/matching.h"

#include <string.h>

/* Paths, in groups that share a file name. */
typedef struct {
    KeyMap index;
    Strings *groups;
    size_t count;
} Paths;

static Strings *namesakes(const Paths *paths, const char *path)
{
    size_t index = keymap_find(&paths->index, path_name(path));
    return index < paths->count ? &paths->groups[index] : NULL;
}

static Paths paths_of(const Result *result, KeyMap *distinct, Arena *arena)
{
    Paths paths = {0};
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]);
        if (keymap_intern(distinct, path, i) != i)
            continue;
        if (keymap_intern(&paths.index, path_name(path), paths.count) == paths.count)
            (void)ARENA_PUSH(arena, paths.groups, paths.count);
        strings_add(namesakes(&paths, path), arena, path);
    }
    return paths;
}

/* How many whole names two paths end in alike; and one more if that is all of both. */
static size_t likeness(const char *a, const char *b)
{
    size_t names = 0, i = strlen(a), j = strlen(b);
    for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
        names += a[i - 1] == '/';
    return names + ((!i || a[i - 1] == '/') && (!j || b[j - 1] == '/')) + (!i && !j);
}

/* NULL if there is none, or a tie. */
static const char *most_like(const Paths *paths, const char *path)
{
    const Strings *group = namesakes(paths, path);
    const char *best = NULL;
    for (size_t i = 0, most = 0; group && i < group->count; i++) {
        size_t score = likeness(group->items[i], path);
        if (score >= most)
            best = score > most ? group->items[i] : NULL;
        most = score > most ? score : most;
    }
    return best;
}

const char **identities_in(const Result *known, const Result *result, Arena *arena)
{
    KeyMap known_cases = {0}, own_cases = {0};
    Paths theirs = paths_of(known, &known_cases, arena), own = paths_of(result, &own_cases, arena);
    const char **identities = arena_allocate(arena, result->case_count, sizeof *identities);
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = identities[i] = case_identity(&result->cases[i]);
        size_t first = keymap_find(&own_cases, path);
        if (first < i) {
            identities[i] = identities[first];
        } else if (keymap_find(&known_cases, path) == NOT_FOUND) {
            const char *partner = most_like(&theirs, path);
            if (partner && same_string(most_like(&own, partner), path))
                identities[i] = partner;
        }
    }
    keymap_release(&known_cases);
    keymap_release(&own_cases);
    keymap_release(&theirs.index);
    keymap_release(&own.index);
    return identities;
}
