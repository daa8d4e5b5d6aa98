#include "source/includes.h"

#include "base/files.h"
#include "base/random.h"

#include <string.h>

bool include_next(const char **text, Include *include)
{
    for (const char *at = *text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t(");
        if (*at != '"' && *at != '<')
            continue;
        *include = (Include){at + 1, strcspn(at + 1, "\">\n"), *at == '<'};
        *text = include->name + include->length;
        if (**text && **text != '\n')
            return true;
    }
    return false;
}

Strings include_places(Include include, const char *includer, const Strings *folders, Arena *arena)
{
    Strings places = {0};
    const char *name = arena_copy(arena, include.name, include.length);
    if (!include.is_angled)
        strings_add(&places, arena, path_join(path_folder(includer, arena), name, arena));
    for (size_t i = 0; i < folders->count; i++)
        strings_add(&places, arena, path_join(folders->items[i], name, arena));
    return places;
}

/* Takes the next word of the flags, without its quotes. */
static const char *next_word(const char **flags, Arena *arena)
{
    Text word = {0};
    *flags += strspn(*flags, " \t\n");
    for (bool quoted = false; **flags && (quoted || !strchr(" \t\n", **flags)); ++*flags) {
        quoted ^= **flags == '"';
        if (**flags != '"')
            text_append(&word, *flags, 1);
    }
    return text_finish(&word, arena);
}

Strings include_folders(const char *flags, Arena *arena)
{
    Strings folders = {0};
    strings_add(&folders, arena, ".");
    while (*flags) {
        const char *word = next_word(&flags, arena);
        if (starts_with(word, "-I"))
            strings_add(&folders, arena, word[2] ? word + 2 : next_word(&flags, arena));
    }
    return folders;
}

const char *include_key(const char *path, Arena *arena)
{
    Strings parts = {0};
    for (const char *at = path; *(at += strspn(at, "/")); at += strcspn(at, "/")) {
        const char *part = arena_copy(arena, at, strcspn(at, "/"));
        if (same_string(part, "..") && parts.count &&
            !same_string(parts.items[parts.count - 1], ".."))
            parts.count--;
        else if (!same_string(part, "."))
            strings_add(&parts, arena, part);
    }
    return arena_printf(arena, "%s%s", *path == '/' ? "/" : "", strings_join(&parts, "/", arena));
}

static void add_named(const char *includer, const char *text, Strings *files,
                      const Strings *folders, Strings *missing, Arena *arena)
{
    for (Include include; include_next(&text, &include);) {
        include.is_angled = false; /* the compiler may have been given the includer's folder too */
        Strings places = include_places(include, includer, folders, arena);
        for (size_t i = 0; i < places.count; i++) {
            const char *place = places.items[i], *real = path_real(place, arena);
            Strings *list = real ? files : missing;
            if (list->count < MOST_HEADERS && !strings_contain(list, real ? real : place))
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
