#include "source/files.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/random.h"
#include "source/includes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The compilers' options that name a folder of headers, or one header. */
static const struct {
    const char *name;
    bool is_folder;
} PATH_OPTIONS[] = {{"-I", true},
                    {"-iquote", true},
                    {"--include-path", true},
                    {"-include", false},
                    {"--pre-include", false}};

/* An absolute path with no "." or "..", by its text alone. */
static const char *path_normal(const char *path, Arena *arena)
{
    path = include_key(path, arena);
    while (starts_with(path, "/../") || same_string(path, "/.."))
        path += strlen("/..");
    return path;
}

const SourceFile *source_held_file(const Source *source, const char *path)
{
    Arena arena = {0};
    const SourceFile *found = NULL;
    path = path_normal(path, &arena);
    for (size_t i = 0; i < source->file_count && !found; i++)
        if (same_string(path_normal(source->files[i].path, &arena), path))
            found = &source->files[i];
    arena_release(&arena);
    return found;
}

Status source_read(const Source *source, const char *path, size_t limit, Text *contents,
                   Error *error)
{
    const SourceFile *file = source_held_file(source, path);
    if (!file && source->self_contained)
        return FAIL(error, STATUS_USAGE, "%s is not among the files that were kept", path);
    if (!file)
        return file_read(path, limit, contents, error);
    text_append(contents, file->text, file->size);
    return STATUS_OK;
}

static const char *path_under(const char *root, const char *path, Arena *arena)
{
    return arena_printf(arena, "%s%s", root, path_normal(path, arena));
}

/* The file's text, in which each `#include "/a/b.h"` of a held file climbs to the root first. */
static SourceFile with_relative_includes(const Source *source, SourceFile file, Arena *arena)
{
    Text text = {0};
    const char *done = file.text, *at = done, *own = path_normal(file.path, arena);
    for (Include include; include_next(&at, &include);) {
        const char *name = arena_copy(arena, include.name, include.length);
        if (*name != '/' || !source_held_file(source, name))
            continue;
        text_append(&text, done, (size_t)(include.name - 1 - done));
        text_add(&text, "\".");
        for (const char *slash = own; *slash && (slash = strchr(slash + 1, '/'));)
            text_add(&text, "/..");
        text_printf(&text, "%s\"", path_normal(name, arena));
        done = ++at;
    }
    text_append(&text, done, (size_t)(file.text + file.size - done));
    file.size = text.length;
    file.text = text_finish(&text, arena);
    return file;
}

static void move_flag(const Source *source, size_t *index, const char *root, Strings *moved,
                      Arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(PATH_OPTIONS); i++) {
        const char *given = flag_value(&source->flags, index, PATH_OPTIONS[i].name);
        if (!given)
            continue;
        const char *path = path_join(source->folder, given, arena);
        if (!PATH_OPTIONS[i].is_folder) {
            strings_add(moved, arena, "-include");
            strings_add(moved, arena,
                        source_held_file(source, path) ? path_under(root, path, arena) : given);
            return;
        }
        strings_printf(moved, arena, "-I%s", path_under(root, path, arena));
        if (!source->self_contained)
            strings_printf(moved, arena, "-I%s", path);
        return;
    }
    strings_add(moved, arena, source->flags.items[*index]);
}

/* The source with the files that it holds moved below `root`, and its flags following them. */
static Source source_under(const Source *source, const char *root, Arena *arena)
{
    Source moved = *source;
    SourceFile *files = arena_allocate(arena, source->file_count, sizeof *files);
    moved.files = files;
    moved.path = path_under(root, source->path, arena);
    moved.flags = (Strings){0};
    for (size_t i = 0; i < source->flags.count; i++)
        move_flag(source, &i, root, &moved.flags, arena);
    for (size_t i = 0; i < source->file_count; i++) {
        const char *path = source->files[i].path;
        files[i] = with_relative_includes(source, source->files[i], arena);
        files[i].path = path_under(root, path, arena);
        const char *neighbours = arena_printf(arena, "-I%s", path_folder(path, arena));
        if (!source->self_contained && !strings_contain(&moved.flags, neighbours))
            strings_add(&moved.flags, arena, neighbours);
    }
    return moved;
}

/* A file that is left as it is stays in the compilers' caches. */
static Status write_unless_there(const SourceFile *file, Arena *arena, Error *error)
{
    const char *path = file->path;
    Text there = {0};
    bool same = file_read(path, file->size, &there, error) == STATUS_OK &&
                there.length == file->size && !memcmp(text_string(&there), file->text, file->size);
    text_release(&there);
    if (same)
        return STATUS_OK;
    TRY(folder_create_private(path_folder(path, arena), error));
    return file_write_private(path, file->text, file->size, error);
}

Status source_on_disk(const Source *source, Arena *arena, Source *on_disk, Error *error)
{
    *on_disk = *source;
    if (!source->file_count)
        return STATUS_OK;
    uint64_t hash = HASH_START;
    for (const SourceFile *file = source->files; file < source->files + source->file_count; file++)
        hash = content_hash(content_hash(hash, file->path, strlen(file->path)), file->text,
                            file->size);
    const char *root;
    TRY(folder_for_cache("source", arena, &root, error));
    root = arena_printf(arena, "%s/files-%016" PRIx64, root, hash);
    TRY(folder_create_private(root, error));
    utimensat(AT_FDCWD, root, NULL, 0); /* the cache drops what was used least recently */
    *on_disk = source_under(source, root, arena);
    for (size_t i = 0; i < on_disk->file_count; i++)
        TRY(write_unless_there(&on_disk->files[i], arena, error));
    if (source->self_contained) /* its own folder may be on another machine */
        on_disk->folder = path_folder(on_disk->path, arena);
    return STATUS_OK;
}
