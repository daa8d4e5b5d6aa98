#include "source/parse.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/host.h"
#include "base/phrase.h"
#include "base/process.h"
#include "source/binary.h"
#include "source/build_cache.h"
#include "source/files.h"

#include <stdlib.h>
#include <string.h>

/* As source/reader/main.c takes it. */
static Strings reader_command(const Source *source, Api api, Arena *arena)
{
    const char *prefix = host_prefix(arena);
    Strings words = {0};
    strings_printf(&words, arena, "%s/lib/twinbench/read-source", prefix ? prefix : ".");
    strings_add(&words, arena, API_NAMES[api]);
    strings_add(&words, arena, source->path);
    strings_add(&words, arena, source->folder ? source->folder : path_folder(source->path, arena));
    for (size_t i = 0; i < source->kernels.count; i++)
        strings_add(&words, arena, source->kernels.items[i]);
    strings_add(&words, arena, "--");
    if (source->math == MATH_FAST && api == API_OPENCL)
        strings_add(&words, arena, "-cl-fast-relaxed-math");
    for (size_t i = 0; i < source->flags.count; i++)
        strings_add(&words, arena, source->flags.items[i]);
    return words;
}

static Status run_reader(const Strings *command, Arena *arena, Parsed *parsed, Text *reply,
                         Error *error)
{
    bool succeeded;
    TRY(process_run(command, NULL, reply, &succeeded, error));
    if (succeeded && parsed_decode(reply->bytes, reply->length, arena, parsed))
        return STATUS_OK;
    const char *said = text_string(reply);
    if (strstr(said, "error while loading shared libraries")) /* the dynamic linker's words */
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot read source without libclang, which `make setup` installs: %.*s",
                    (int)strcspn(said, "\n"), said);
    if (!succeeded && *said)
        return FAIL(error, STATUS_USAGE, "%.*s", (int)strcspn(said, "\n"), said);
    return FAIL(error, STATUS_FAILED, "libclang crashed on %s", command->items[2]);
}

static Status parse_on_disk(const Source *source, Api api, Arena *arena, Parsed *parsed,
                            Error *error)
{
    Strings command = reader_command(source, api, arena);
    const char *key = arena_printf(arena, "%s\n%s", process_identity(*command.items, "/", arena),
                                   strings_join(&command, "\n", arena));
    const char *folder;
    Compiled cached;
    bool has_cache = folder_for_cache("source", arena, &folder, error) == STATUS_OK;
    if (has_cache && build_cache_read(folder, key, arena, &cached) &&
        parsed_decode(cached.binary, cached.binary_size, arena, parsed))
        return STATUS_OK;
    Scratch began = {0}; /* its age shows which files changed while they were being read */
    has_cache = has_cache && scratch_open(&began, arena, error) == STATUS_OK;
    Text reply = {0};
    Status status = run_reader(&command, arena, parsed, &reply, error);
    if (status == STATUS_OK && has_cache)
        build_cache_write(folder, key, &(BuildInputs){parsed->inputs, began.path},
                          &(Compiled){.binary = reply.bytes, .binary_size = reply.length});
    text_release(&reply);
    scratch_close(&began);
    return status;
}

Status source_parse(const Source *source, Api api, Arena *arena, Parsed *parsed, Error *error)
{
    Source on_disk;
    *parsed = (Parsed){0};
    if (path_is_binary(source->path))
        return FAIL(error, STATUS_USAGE, "%s is compiled code, and not source", source->path);
    TRY(source_on_disk(source, arena, &on_disk, error));
    TRY(parse_on_disk(&on_disk, api, arena, parsed, error));
    for (SourceFile *file = parsed->files; file < parsed->files + parsed->file_count; file++)
        for (size_t i = 0; i < source->file_count; i++)
            if (same_file(file->path, on_disk.files[i].path)) {
                file->path = source->files[i].path;
                break;
            }
    return STATUS_OK;
}

const char *without_namespaces(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static int compare_names(const void *first, const void *second, void *declarations)
{
    const Declaration *all = declarations;
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    int order = strcmp(without_namespaces(all[a].name), without_namespaces(all[b].name));
    return order ? order : (a > b) - (a < b);
}

void parsed_sort_names(Parsed *parsed, Arena *arena)
{
    size_t count = parsed->declaration_count;
    parsed->by_name = arena_allocate(arena, count, sizeof *parsed->by_name);
    for (size_t i = 0; i < count; i++)
        parsed->by_name[i] = i;
    qsort_r(parsed->by_name, count, sizeof *parsed->by_name, compare_names, parsed->declarations);
}

/* A part of Parsed.by_name. */
typedef struct {
    size_t first, end;
} Named;

static int order_at(const Parsed *parsed, size_t place, const char *name)
{
    return strcmp(without_namespaces(parsed->declarations[parsed->by_name[place]].name), name);
}

/* The declarations that have the name in any namespace, in their own order. */
static Named all_named(const Parsed *parsed, const char *name)
{
    size_t low = 0, high = parsed->declaration_count;
    name = without_namespaces(name);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (order_at(parsed, middle, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < parsed->declaration_count && order_at(parsed, high, name) == 0)
        high++;
    return (Named){low, high};
}

/* The last of that kind and full name, or NULL. `count` gains how many there are. */
static const Declaration *last_named(const Parsed *parsed, DeclarationKind kind, const char *name,
                                     size_t *count)
{
    const Declaration *found = NULL;
    Named named = all_named(parsed, name);
    for (size_t i = named.first; i < named.end; i++) {
        const Declaration *each = &parsed->declarations[parsed->by_name[i]];
        if (each->kind == kind && same_string(each->name, name)) {
            found = each;
            ++*count;
        }
    }
    return found;
}

static const Declaration *only_one(const Parsed *parsed, DeclarationKind kind, const char *name)
{
    size_t count = 0;
    const Declaration *found = last_named(parsed, kind, name, &count);
    return count == 1 ? found : NULL;
}

const Declaration *parsed_kernel(const Parsed *parsed, const char *name)
{
    const Declaration *instance = only_one(parsed, DECLARES_INSTANCE, name);
    name += starts_with(name, "::") ? strlen("::") : 0;
    Label plain = label_printf("%.*s", (int)strcspn(name, "< \t"), name);
    return instance ? instance : only_one(parsed, DECLARES_KERNEL, plain.text);
}

const Declaration *parsed_macro(const Parsed *parsed, const char *name)
{
    return last_named(parsed, DECLARES_MACRO, name, &(size_t){0});
}

/* A search outward from the kernels. */
typedef struct {
    const Parsed *parsed;
    const Declaration **queue;
    size_t queued;
    bool *reached;
    const bool *closed; /* or NULL */
} Reach;

static void reach_name(Reach *reach, const char *name)
{
    Named named = all_named(reach->parsed, name);
    for (size_t i = named.first; i < named.end; i++) {
        size_t index = reach->parsed->by_name[i];
        const Declaration *each = &reach->parsed->declarations[index];
        if (reach->reached[index] || each->kind == DECLARES_INSTANCE ||
            (reach->closed && reach->closed[index]))
            continue;
        reach->reached[index] = true;
        reach->queue[reach->queued++] = each;
    }
}

void parsed_reach_from(const Parsed *parsed, const Strings *kernels, const bool *closed,
                       bool *reached, Arena *arena)
{
    size_t count = parsed->declaration_count;
    Reach reach = {parsed, arena_allocate(arena, count, sizeof *reach.queue), .closed = closed};
    reach.reached = reached;
    for (size_t i = 0; i < count; i++)
        if (reached[i])
            reach.queue[reach.queued++] = &parsed->declarations[i];
    /* The names in a call include the template's arguments. */
    for (size_t i = 0; i < kernels->count; i++)
        for (const char *at = kernels->items[i]; *at;) {
            size_t length = identifier_length(at);
            reach_name(&reach, arena_copy(arena, at, length));
            at += length ? length : 1;
        }
    for (size_t i = 0; i < reach.queued; i++)
        for (size_t at = 0; at < reach.queue[i]->text.count; at++)
            if (is_identifier(reach.queue[i]->text.items[at]))
                reach_name(&reach, reach.queue[i]->text.items[at]);
}

bool *parsed_reach(const Parsed *parsed, const Strings *kernels, Arena *arena)
{
    bool *reached = arena_allocate(arena, parsed->declaration_count, sizeof *reached);
    parsed_reach_from(parsed, kernels, NULL, reached, arena);
    return reached;
}
