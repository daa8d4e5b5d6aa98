#include "capture/code.h"

#include "base/files.h"
#include "capture/table.h"
#include "source/includes.h"

#include <string.h>

typedef struct {
    Arena arena;
    Strings folders;       /* of -I, after the working folder */
    Strings names, places; /* as spelled, and the folder where each was found */
    Strings texts;
} Headers;

static void add_string(Text *text, const char *string)
{
    text_append(text, string, strlen(string) + 1);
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

static void add_header(Headers *headers, const char *name, const char *place, const char *text)
{
    strings_add(&headers->names, &headers->arena, name);
    strings_add(&headers->places, &headers->arena, place);
    strings_add(&headers->texts, &headers->arena, text);
}

/* A file beside its includer is named through the includer's own name, as "lib/" and "b.h" give
 * "lib/b.h". So the headers can be laid out again under one folder. */
static void find_header(Headers *headers, const char *name, const char *includer,
                        const char *includer_place)
{
    Arena *arena = &headers->arena;
    for (size_t i = 0; i <= headers->folders.count; i++) {
        const char *place = i ? headers->folders.items[i - 1] : includer_place;
        const char *full_name = i ? name : path_join(path_folder(includer, arena), name, arena);
        if (strings_contain(&headers->names, full_name) || headers->names.count == MOST_HEADERS)
            return;
        const char *path = path_join(place, full_name, arena);
        Text text = {0};
        Error unread;
        bool found =
            !file_is_special(path) && file_read(path, LARGEST_SOURCE, &text, &unread) == STATUS_OK;
        if (found)
            add_header(headers, full_name, place, text_string(&text));
        text_release(&text);
        if (found)
            return;
    }
}

static void follow(Headers *headers, const char *text, const char *includer, const char *place)
{
    for (const char *at = text; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (!starts_with(at, "include"))
            continue;
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at == '"' || *at == '<')
            find_header(headers, arena_copy(&headers->arena, at + 1, strcspn(at + 1, "\">\n")),
                        includer, place);
    }
}

static void find_headers(Headers *headers, const char *source, const char *flags)
{
    while (*flags) {
        const char *word = next_word(&flags, &headers->arena);
        if (starts_with(word, "-I"))
            strings_add(&headers->folders, &headers->arena,
                        word[2] ? word + 2 : next_word(&flags, &headers->arena));
    }
    strings_add(&headers->folders, &headers->arena, ".");
    follow(headers, source, "", headers->folders.items[0]);
    for (size_t i = 0; i < headers->names.count; i++)
        follow(headers, headers->texts.items[i], headers->names.items[i], headers->places.items[i]);
}

CapturedCode capture_code(CodeKind kind, const void *bytes, size_t size, const char *flags,
                          const NamedText *given, size_t given_count)
{
    uint64_t start_ns = log_now_ns();
    Headers headers = {0};
    for (size_t i = 0; i < given_count; i++)
        add_header(&headers, given[i].name, ".", given[i].text);
    if (kind == CODE_SOURCE)
        find_headers(&headers, bytes, flags);

    CodeRecord record = {.hash = content_hash(content_hash(0, bytes, size), flags, strlen(flags)),
                         .kind = kind,
                         .content = log_code(bytes, size)};
    const char *folder = path_real(".", &headers.arena);
    Text tail = {0};
    add_string(&tail, flags);
    add_string(&tail, folder ? folder : "");
    for (size_t i = 0; i < headers.names.count; i++) {
        const char *text = headers.texts.items[i];
        uint32_t content = log_code(text, strlen(text));
        if (!content)
            continue;
        record.hash = content_hash(record.hash, text, strlen(text));
        record.header_count++;
        text_append(&tail, (const char *)&content, sizeof content);
        add_string(&tail, headers.names.items[i]);
    }
    CapturedCode code = {.hash = record.hash, .kind = kind};
    if (record.content)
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
    log_lock();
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
    CapturedKernel *kernel = known->pointer;
    log_unlock();
    return kernel;
}
