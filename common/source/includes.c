#include "source/includes.h"

#include "base/files.h"
#include "base/random.h"

#include <string.h>

enum { MOST_FILES = 1024 };

static void add_named(const char *includer, const char *text, Strings *files,
                      const Strings *folders, Strings *missing, Arena *arena)
{
    for (const char *at = text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t(");
        if (*at != '"' && *at != '<')
            continue;
        const char *name = arena_copy(arena, at + 1, strcspn(at + 1, "\">\n"));
        for (size_t i = 0; i <= folders->count; i++) {
            const char *folder = i ? folders->items[i - 1] : path_folder(includer, arena);
            const char *place = path_join(folder, name, arena), *real = path_real(place, arena);
            Strings *list = real ? files : missing;
            if (list->count < MOST_FILES && !strings_contain(list, real ? real : place))
                strings_add(list, arena, real ? real : place);
        }
    }
}

/* The compiler reports a file that cannot be read, if that matters. */
static Text read_if_able(const char *path)
{
    Text text = {0};
    Error unread;
    file_read(path, LARGEST_SOURCE, &text, &unread);
    return text;
}

void includes_follow(Strings *files, const Strings *folders, Strings *missing, Arena *arena)
{
    for (size_t i = 0; i < files->count; i++) {
        Text text = read_if_able(files->items[i]);
        add_named(files->items[i], text_string(&text), files, folders, missing, arena);
        text_release(&text);
    }
}

uint64_t files_hash(const Strings *files)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < files->count; i++) {
        Text text = read_if_able(files->items[i]);
        hash = hash_bytes(hash, text.bytes, text.length);
        text_release(&text);
    }
    return hash;
}
