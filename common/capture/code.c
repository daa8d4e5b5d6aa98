/* Writing down a program's code, the headers that it includes, and its kernels. */
#include "capture/recorder.h"

#include "base/files.h"
#include "source/includes.h"

#include <string.h>

typedef struct {
    Arena arena;
    Strings folders;            /* which the compiler searches */
    Strings paths, keys, texts; /* of each header */
} Headers;

static void add_string(Text *text, const char *string)
{
    text_append(text, string, strlen(string) + 1);
}

static void add_header(Headers *headers, const char *path, const char *text)
{
    strings_add(&headers->paths, &headers->arena, path);
    strings_add(&headers->keys, &headers->arena, include_key(path, &headers->arena));
    strings_add(&headers->texts, &headers->arena, text);
}

/* Returns false if there is no such file. */
static bool keep_header(Headers *headers, const char *path)
{
    if (strings_contain(&headers->keys, include_key(path, &headers->arena)))
        return true;
    Text text = {0};
    Error unread;
    bool found =
        !file_is_special(path) && file_read(path, LARGEST_SOURCE, &text, &unread) == STATUS_OK;
    if (found)
        add_header(headers, path, text_string(&text));
    text_release(&text);
    return found;
}

static void follow(Headers *headers, const char *text, const char *includer)
{
    for (Include include; headers->paths.count < MOST_HEADERS && include_next(&text, &include);) {
        Strings places = include_places(include, includer, &headers->folders, &headers->arena);
        for (size_t i = 0; i < places.count && !keep_header(headers, places.items[i]); i++)
            continue;
    }
}

static void find_headers(Headers *headers, const char *source, const CodeBuild *build)
{
    headers->folders = include_folders(build->flags ? build->flags : "", &headers->arena);
    for (size_t i = 0; i < build->given_count; i++)
        add_header(headers, build->given_names[i], build->given_texts[i]);
    follow(headers, source, "");
    for (size_t i = 0; i < headers->paths.count; i++)
        follow(headers, headers->texts.items[i], headers->paths.items[i]);
}

/* Returns whether all of them were seen. */
static bool add_parts(CodeRecord *record, Text *tail, const CodeBuild *build)
{
    bool seen = true;
    for (const CapturedCode *at = build->parts; at < build->parts + build->part_count; at++) {
        record->hash = content_hash(record->hash, &at->hash, sizeof at->hash);
        record->part_count++;
        text_append(tail, (const char *)&at->number, sizeof at->number);
        seen &= at->number != 0;
    }
    return seen;
}

CapturedCode capture_code(CodeKind kind, const void *bytes, size_t size, const CodeBuild *build)
{
    uint64_t start_ns = host_now_ns();
    const char *flags = build && build->flags ? build->flags : "";
    Headers headers = {0};
    if (build && kind == CODE_SOURCE)
        find_headers(&headers, bytes, build);

    CodeRecord record = {.hash = content_hash(content_hash(0, bytes, size), flags, strlen(flags)),
                         .kind = kind,
                         .content = kind == CODE_LINKED ? 0 : log_code(bytes, size)};
    const char *folder = path_real(".", &headers.arena);
    Text tail = {0};
    bool is_whole =
        kind == CODE_LINKED ? build && add_parts(&record, &tail, build) : record.content;
    add_string(&tail, flags);
    add_string(&tail, folder ? folder : "");
    for (size_t i = 0; i < headers.paths.count; i++) {
        const char *text = headers.texts.items[i];
        uint32_t content = log_code(text, strlen(text));
        if (!content)
            continue;
        record.hash = content_hash(record.hash, text, strlen(text));
        record.header_count++;
        text_append(&tail, (const char *)&content, sizeof content);
        add_string(&tail, headers.paths.items[i]);
    }
    CapturedCode code = {.hash = record.hash, .kind = kind};
    if (is_whole)
        code.number = log_append(RECORD_CODE, &record, sizeof record, tail.bytes, tail.length);
    text_release(&tail);
    arena_release(&headers.arena);
    capture_pause(start_ns);
    return code;
}

void capture_parameter(Text *parameters, AddressSpace space, bool is_const, const char *name,
                       const char *type)
{
    text_append(parameters, (const char[]){(char)space, (char)is_const}, 2);
    add_string(parameters, name);
    add_string(parameters, type);
}

CapturedKernel *capture_kernel(const char *name, CapturedCode code, const Text *parameters,
                               size_t parameter_count)
{
    static Table kernels;
    static Arena arena;
    HOLD_LOCK();
    TableValue *known =
        table_place(&kernels, content_hash(code.hash + parameter_count, name, strlen(name)));
    if (!known->pointer) {
        KernelRecord record = {code.number, (uint32_t)parameter_count};
        Text tail = {0};
        add_string(&tail, name);
        text_append(&tail, text_string(parameters), parameters->length);
        CapturedKernel kernel = {
            .number = log_append(RECORD_KERNEL, &record, sizeof record, tail.bytes, tail.length),
            .unreplayable = code.number ? 0 : 1U << FEATURE_UNSEEN_CODE};
        known->pointer = arena_copy(&arena, &kernel, sizeof kernel);
        text_release(&tail);
    }
    return known->pointer;
}
