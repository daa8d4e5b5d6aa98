#include "result/identity.h"

#include "base/files.h"
#include "case/lines.h"
#include "result/matching.h"

#include <string.h>

/* Paths, in groups that share a file name. */
typedef struct {
    KeyMap index;
    struct Namesakes {
        Strings paths;
        size_t cases, given; /* for identities_recover */
    } * groups;
    size_t count;
} Paths;

static struct Namesakes *namesakes(const Paths *paths, const char *path)
{
    size_t index = keymap_find(&paths->index, path_name(path));
    return index < paths->count ? &paths->groups[index] : NULL;
}

static void add_path(Paths *paths, const char *path, Arena *arena)
{
    struct Namesakes *group = namesakes(paths, path);
    if (!group) {
        keymap_set(&paths->index, path_name(path), paths->count);
        group = ARENA_PUSH(arena, paths->groups, paths->count);
    }
    strings_add(&group->paths, arena, path);
}

static Paths paths_of(const Result *result, KeyMap *distinct, Arena *arena)
{
    Paths paths = {0};
    for (size_t i = 0; i < result->case_count; i++) {
        const char *path = case_identity(&result->cases[i]);
        if (keymap_find(distinct, path) == NOT_FOUND) {
            keymap_set(distinct, path, i);
            add_path(&paths, path, arena);
        }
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
    const struct Namesakes *group = namesakes(paths, path);
    const char *best = NULL;
    for (size_t i = 0, most = 0; group && i < group->paths.count; i++) {
        size_t score = likeness(group->paths.items[i], path);
        if (score >= most)
            best = score > most ? group->paths.items[i] : NULL;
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

/* The cases are in the order of their operands. Where a sweep gave namesakes unequal shares of
 * them, nothing says where one ends, and they stay unknown. */
void identities_recover(Result *result)
{
    Arena *arena = &result->arena;
    const char *command = result->runs[0].command;
    for (size_t i = 0; i < result->case_count; i++)
        command = result->cases[i].file ? NULL : command;
    Strings words = {0};
    Error unread;
    if (!command || split_words(command, arena, &words, &unread) != STATUS_OK)
        return;
    Paths typed = {0};
    for (size_t i = 0; i < words.count; i++)
        if (strchr(path_name(words.items[i]), '.')) /* unlike a built-in workload */
            add_path(&typed, words.items[i] + (strncmp(words.items[i], "./", 2) ? 0 : 2), arena);
    for (size_t i = 0; i < result->case_count; i++) {
        struct Namesakes *group = namesakes(&typed, result->cases[i].workload);
        if (group)
            group->cases++;
    }
    for (size_t i = 0; i < result->case_count; i++) {
        struct Namesakes *group = namesakes(&typed, result->cases[i].workload);
        if (group && group->cases % group->paths.count == 0)
            result->cases[i].file =
                group->paths.items[group->given++ * group->paths.count / group->cases];
    }
    keymap_release(&typed.index);
}
