/* Recorded code as a Source. A header's recorded name may lead anywhere, and compilers search in
 * different orders, so each header gets a plain name of its own beside the source. */
#include "recording/recording.h"

#include "base/files.h"
#include "case/lines.h"
#include "source/includes.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Strings folders;     /* which the recorded build searched */
    Strings keys, names; /* of each header: its include_key, and its plain name */
} Headers;

static const char *plain_name(const char *stem, size_t number, const char *path, Arena *arena)
{
    enum { LONGEST_NAME = 100 };
    char *name = arena_printf(arena, "%s-%zu-%.*s", stem, number, LONGEST_NAME, path_name(path));
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '.' || *at == '-' ? *at : (char)'_';
    return name;
}

/* Returns the plain name, or NULL for a header that was not recorded. */
static const char *resolve(const Headers *headers, Include include, const char *includer)
{
    Arena arena = {0};
    const char *name = NULL;
    Strings places = include_places(include, includer, &headers->folders, &arena);
    for (size_t place = 0; place < places.count && !name; place++) {
        const char *key = include_key(places.items[place], &arena);
        for (size_t i = 0; i < headers->keys.count && !name; i++)
            name = same_string(headers->keys.items[i], key) ? headers->names.items[i] : NULL;
    }
    arena_release(&arena);
    return name;
}

/* A header that a macro names was not recorded, and the compiler might now find another file of
 * that name. So `#include NAME` becomes `#error   NAME`, which matters only where it is active. */
static char *refuse_macro_includes(char *text)
{
    static const char INCLUDE[] = "include";
    for (char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        const char *rest = starts_with(at, INCLUDE) ? at + strlen(INCLUDE) : "";
        if (!strchr("\"<", rest[strspn(rest, " \t")]))
            memcpy(at, "error  ", sizeof INCLUDE - 1);
    }
    return text;
}

static SourceFile with_plain_names(const Headers *headers, IncludedFile file, const char *path,
                                   Arena *arena)
{
    Text text = {0};
    const char *copied = file.text, *at = file.text;
    for (Include include; include_next(&at, &include);) {
        const char *name = resolve(headers, include, file.name);
        if (!name)
            continue;
        text_append(&text, copied, (size_t)(include.name - 1 - copied));
        text_printf(&text, "\"%s\"", name);
        copied = ++at;
    }
    text_add(&text, copied);
    size_t size = text.length;
    return (SourceFile){path, refuse_macro_includes(text_finish(&text, arena)), size};
}

Status code_source(const Code *code, const char *folder, const char *stem, Arena *arena,
                   Source *source, Error *error)
{
    static const char *const ENDINGS[CODE_KIND_COUNT] = {"cl", "bin", "cubin"};
    if (code->kind == CODE_LINKED)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "its program was linked from parts, so it has no single source");
    const char *path =
        path_join(folder, arena_printf(arena, "%s.%s", stem, ENDINGS[code->kind]), arena);
    SourceFile *files = arena_allocate(arena, code->header_count + 1, sizeof *files);
    files[0] = (SourceFile){path, code->bytes, code->size};
    *source = (Source){
        .path = path, .folder = folder, .files = files, .file_count = 1, .self_contained = true};
    if (code->kind != CODE_SOURCE)
        return STATUS_OK;

    Headers headers = {.folders = include_folders(code->flags, arena)};
    for (size_t i = 0; i < code->header_count; i++) {
        strings_add(&headers.keys, arena, include_key(code->headers[i].name, arena));
        strings_add(&headers.names, arena, plain_name(stem, i + 1, code->headers[i].name, arena));
    }
    files[0] = with_plain_names(&headers, (IncludedFile){"", code->bytes}, path, arena);
    for (size_t i = 0; i < code->header_count; i++)
        files[source->file_count++] = with_plain_names(
            &headers, code->headers[i], path_join(folder, headers.names.items[i], arena), arena);

    Strings words = {0};
    TRY(error_within(split_words(code->flags, arena, &words, error), error,
                     "the recorded flags: "));
    for (size_t i = 0; i < words.count; i++)
        if (starts_with(words.items[i], "-I"))
            i += same_string(words.items[i], "-I");
        else
            strings_add(&source->flags, arena, words.items[i]);
    return STATUS_OK;
}
