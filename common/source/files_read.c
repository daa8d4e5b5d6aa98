#include "source/files_read.h"

#include "base/files.h"
#include "source/includes.h"

#include <string.h>

/* The preprocessor's output has lines of the form # LINE "FILE" FLAGS, where the flag 1 enters a
 * file, and 3 marks it as the system's. */
void files_read_add(FilesRead *read, const char *preprocessed, Arena *arena)
{
    const char *toolkit = NULL;
    for (const char *at = preprocessed; (at = strstr(at, "\n# ")) && (at = strchr(at, '"'));) {
        Text name = {0};
        for (at++; *at && *at != '"'; at++) {
            at += at[0] == '\\' && at[1];
            text_append(&name, at, 1);
        }
        const char *path = path_join(read->folder, text_finish(&name, arena), arena);
        if (!toolkit && same_string(path_name(path), "cuda_runtime.h"))
            toolkit = arena_copy(arena, path, (size_t)(path_name(path) - path));
        if (!starts_with(at, "\" 1") || *path_name(path) == '<' ||
            strings_contain(&read->all, path))
            continue;
        strings_add(&read->all, arena, path);
        if (!memchr(at, '3', strcspn(at, "\n")) && !(toolkit && starts_with(path, toolkit)))
            strings_add(&read->own, arena, path);
    }
}

static void add_once(Strings *paths, Arena *arena, const char *path)
{
    if (!strings_contain(paths, path))
        strings_add(paths, arena, path);
}

/* Adds every place under `folder` where a new file could be found instead of one that was read.
 * A header is included by some tail of its path. Each place is cut off after its first missing
 * part, which many then share. */
static void add_shadows(const FilesRead *read, const char *folder, Strings *paths, Arena *arena)
{
    for (size_t i = 0; i < read->all.count; i++)
        for (const char *tail = read->all.items[i]; (tail = strchr(tail, '/')); tail++) {
            char *path = arena_printf(arena, "%s%s", folder, tail);
            for (char *slash = path + strlen(folder); slash; slash = strchr(slash + 1, '/')) {
                *slash = '\0';
                if (!file_is_special(path)) /* it is no folder */
                    break;
                *slash = '/';
            }
            add_once(paths, arena, path);
        }
}

Strings files_read_inputs(const FilesRead *read, const Strings *words, Arena *arena)
{
    Strings paths = {0}, folders = {0};
    for (size_t i = 0; i < words->count; i++)
        add_once(&folders, arena, path_join(read->folder, words->items[i], arena));
    for (size_t i = 0; i < read->own.count; i++)
        strings_add(&paths, arena, read->own.items[i]);
    Strings missing = {0};
    includes_follow(&paths, &folders, &missing, arena);
    for (size_t i = 0; i < missing.count; i++)
        strings_add(&paths, arena, missing.items[i]);
    for (size_t i = 0; i < read->all.count; i++)
        add_once(&paths, arena, read->all.items[i]);
    for (size_t i = 0; i < read->own.count; i++)
        add_once(&folders, arena, path_folder(read->own.items[i], arena));
    for (size_t i = 0; i < folders.count; i++)
        add_shadows(read, folders.items[i], &paths, arena);
    return paths;
}
