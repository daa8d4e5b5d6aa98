/* An entry is a row of numbers and of strings that follow their lengths, and then a checksum. */
#include "source/build_cache.h"

#include "base/files.h"
#include "base/random.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise FORMAT when an entry's layout changes, or what is put in its notes. */
enum { FORMAT = 2, LARGEST_FILE = 512 << 20 };
enum { STAMP_MISSING, STAMP_NO_FILE };

typedef struct {
    const char *at, *end;
    Arena *arena;
} Reader;

static const char *entry_path(const char *folder, const char *key, Arena *arena)
{
    return arena_printf(arena, "%s/%016" PRIx64 ".%d", folder,
                        hash_bytes(HASH_START, key, strlen(key)), FORMAT);
}

static uint64_t stamp_of(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return STAMP_MISSING;
    Text text = {0};
    Error unread;
    uint64_t stamp = STAMP_NO_FILE;
    if (S_ISREG(facts.st_mode) && file_read(path, LARGEST_FILE, &text, &unread) == STATUS_OK)
        stamp = content_hash(0, text.bytes, text.length);
    text_release(&text);
    return stamp;
}

static bool changed_since(const char *path, const char *older_than)
{
    struct stat file, start;
    if (!older_than || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    return stat(older_than, &start) != 0 || file.st_ctim.tv_sec > start.st_ctim.tv_sec ||
           (file.st_ctim.tv_sec == start.st_ctim.tv_sec &&
            file.st_ctim.tv_nsec > start.st_ctim.tv_nsec);
}

/* Only as much of the path as it takes to be missing, which many paths then share. */
static void add_place(BuildInputs *inputs, const char *folder, const char *name, Arena *arena)
{
    char *path = arena_printf(arena, "%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(path, F_OK) != 0)
            break;
        *slash = '/';
    }
    if (!strings_contain(&inputs->paths, path))
        strings_add(&inputs->paths, arena, path);
}

/* The name that a header was included by is some tail of its path. */
void build_inputs_add_shadows(BuildInputs *inputs, const char *folder, const Strings *headers,
                              Arena *arena)
{
    struct stat facts;
    if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode)) {
        strings_add(&inputs->paths, arena, folder);
        return;
    }
    for (size_t i = 0; i < headers->count; i++)
        for (const char *slash = headers->items[i]; (slash = strchr(slash, '/'));)
            add_place(inputs, folder, ++slash, arena);
}

static void put_number(Text *entry, uint64_t number)
{
    text_append(entry, (const char *)&number, sizeof number);
}

static void put_bytes(Text *entry, const void *bytes, size_t size)
{
    put_number(entry, size);
    text_append(entry, size ? bytes : "", size);
}

static void put_string(Text *entry, const char *string)
{
    put_bytes(entry, string, string ? strlen(string) : 0);
}

static uint64_t take_number(Reader *reader)
{
    uint64_t number = 0;
    if ((size_t)(reader->end - reader->at) >= sizeof number) {
        memcpy(&number, reader->at, sizeof number);
        reader->at += sizeof number;
    }
    return number;
}

static const char *take_bytes(Reader *reader, size_t *size)
{
    *size = take_number(reader);
    if (*size > (size_t)(reader->end - reader->at))
        *size = 0;
    reader->at += *size;
    return arena_copy(reader->arena, reader->at - *size, *size);
}

static const char *take_string(Reader *reader)
{
    size_t size;
    return take_bytes(reader, &size);
}

static bool decode(const Text *entry, const char *key, Arena *arena, Compiled *compiled)
{
    uint64_t checksum;
    if (entry->length < sizeof checksum)
        return false;
    size_t length = entry->length - sizeof checksum;
    Reader reader = {entry->bytes, entry->bytes + length, arena};
    memcpy(&checksum, reader.end, sizeof checksum);
    if (checksum != hash_bytes(HASH_START, entry->bytes, length) ||
        !same_string(take_string(&reader), key))
        return false;
    for (uint64_t left = take_number(&reader); left; left--) {
        const char *path = take_string(&reader);
        if (stamp_of(path) != take_number(&reader))
            return false;
    }
    *compiled = (Compiled){.files_hash = take_number(&reader)};
    compiled->ptx = take_string(&reader);
    compiled->binary = take_bytes(&reader, &compiled->binary_size);
    while ((size_t)(reader.end - reader.at) >= sizeof(uint64_t)) {
        Severity severity = (Severity)(take_number(&reader) % SEVERITY_COUNT);
        const char *code = take_string(&reader);
        notes_add(&compiled->notes, arena, severity, code, "%s", take_string(&reader));
    }
    return true;
}

bool build_cache_read(const char *folder, const char *key, Arena *arena, Compiled *compiled)
{
    Text entry = {0};
    Error unread;
    bool found =
        file_read(entry_path(folder, key, arena), LARGEST_FILE, &entry, &unread) == STATUS_OK &&
        decode(&entry, key, arena, compiled);
    text_release(&entry);
    return found;
}

void build_cache_write(const char *folder, const char *key, const BuildInputs *inputs,
                       const Compiled *compiled)
{
    Text entry = {0};
    bool changed = false;
    put_string(&entry, key);
    put_number(&entry, inputs->paths.count);
    for (size_t i = 0; i < inputs->paths.count; i++) {
        put_string(&entry, inputs->paths.items[i]);
        put_number(&entry, stamp_of(inputs->paths.items[i]));
        changed |= changed_since(inputs->paths.items[i], inputs->older_than);
    }
    put_number(&entry, compiled->files_hash);
    put_string(&entry, compiled->ptx);
    put_bytes(&entry, compiled->binary, compiled->binary_size);
    for (size_t i = 0; i < compiled->notes.count; i++) {
        put_number(&entry, compiled->notes.items[i].severity);
        put_string(&entry, compiled->notes.items[i].code);
        put_string(&entry, compiled->notes.items[i].text);
    }
    put_number(&entry, hash_bytes(HASH_START, entry.bytes, entry.length));
    Arena arena = {0};
    Error unwritten;
    if (!changed)
        file_write_private(entry_path(folder, key, &arena), entry.bytes, entry.length, &unwritten);
    arena_release(&arena);
    text_release(&entry);
}
