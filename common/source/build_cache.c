/* An entry is a Header, the binary, and then strings that each end in a NUL: the key, the PTX, the
 * paths of the inputs, and each note's code and text. */
#include "source/build_cache.h"

#include "base/files.h"
#include "base/random.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise FORMAT when an entry's layout changes, or what is put in its notes. */
enum { FORMAT = 3, LARGEST_FILE = 512 << 20 };

typedef struct {
    uint64_t checksum; /* of all that follows it */
    uint64_t inputs_hash, files_hash, binary_size, path_count, note_count;
} Header;

static const char *entry_path(const char *folder, const char *key, Arena *arena)
{
    return arena_printf(arena, "%s/%016" PRIx64 ".%d", folder,
                        hash_bytes(HASH_START, key, strlen(key)), FORMAT);
}

/* A missing path, a folder and each content of a file all hash differently. */
static uint64_t hash_input(uint64_t hash, const char *path)
{
    Text text = {0};
    bool is_file =
        !file_is_special(path) && file_read(path, LARGEST_FILE, &text, &(Error){""}) == STATUS_OK;
    hash = is_file ? content_hash(hash, text.bytes, text.length)
                   : random_bits(~hash, access(path, F_OK) == 0);
    text_release(&text);
    return hash;
}

static bool changed_since(const char *path, const char *older_than)
{
    struct stat file, start;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    return stat(older_than, &start) != 0 || file.st_ctim.tv_sec > start.st_ctim.tv_sec ||
           (file.st_ctim.tv_sec == start.st_ctim.tv_sec &&
            file.st_ctim.tv_nsec > start.st_ctim.tv_nsec);
}

static uint64_t checksum_of(const char *entry, size_t size)
{
    return content_hash(0, entry + sizeof(uint64_t), size - sizeof(uint64_t));
}

static void put_string(Text *entry, const char *string)
{
    text_append(entry, string, strlen(string) + 1);
}

static const char *take_string(const char **at)
{
    const char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

bool build_cache_read(const char *folder, const char *key, Arena *arena, Compiled *compiled)
{
    Text text = {0};
    file_read(entry_path(folder, key, arena), LARGEST_FILE, &text, &(Error){""});
    size_t size = text.length;
    const Header *header = (const Header *)text_finish(&text, arena);
    if (size < sizeof *header || header->checksum != checksum_of((const char *)header, size))
        return false;
    const char *binary = (const char *)(header + 1), *at = binary + header->binary_size;
    if (!same_string(take_string(&at), key))
        return false;
    const char *ptx = take_string(&at);
    uint64_t inputs_hash = 0;
    for (size_t i = 0; i < header->path_count; i++)
        inputs_hash = hash_input(inputs_hash, take_string(&at));
    if (inputs_hash != header->inputs_hash)
        return false;
    *compiled = (Compiled){ptx, binary, header->binary_size, .files_hash = header->files_hash,
                           .was_cached = true};
    for (size_t i = 0; i < header->note_count; i++) {
        const char *code = take_string(&at);
        notes_add(&compiled->notes, arena, NOTE_REMARK, code, "%s", take_string(&at));
    }
    return true;
}

void build_cache_write(const char *folder, const char *key, const BuildInputs *inputs,
                       const Compiled *compiled)
{
    Header header = {.files_hash = compiled->files_hash,
                     .binary_size = compiled->binary_size,
                     .path_count = inputs->paths.count,
                     .note_count = compiled->notes.count};
    for (size_t i = 0; i < inputs->paths.count; i++) {
        header.inputs_hash = hash_input(header.inputs_hash, inputs->paths.items[i]);
        if (changed_since(inputs->paths.items[i], inputs->older_than))
            return;
    }
    Text entry = {0};
    text_append(&entry, (const char *)&header, sizeof header);
    text_append(&entry, compiled->binary ? compiled->binary : "", compiled->binary_size);
    put_string(&entry, key);
    put_string(&entry, compiled->ptx ? compiled->ptx : "");
    for (size_t i = 0; i < inputs->paths.count; i++)
        put_string(&entry, inputs->paths.items[i]);
    for (size_t i = 0; i < compiled->notes.count; i++) {
        put_string(&entry, compiled->notes.items[i].code);
        put_string(&entry, compiled->notes.items[i].text);
    }
    header.checksum = checksum_of(entry.bytes, entry.length);
    memcpy(entry.bytes, &header, sizeof header);
    Arena arena = {0};
    file_write_private(entry_path(folder, key, &arena), entry.bytes, entry.length, &(Error){""});
    arena_release(&arena);
    text_release(&entry);
}
