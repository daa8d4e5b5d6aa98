/* Any text is read as both languages, sent as the reader sends it, and drafted where it has a
 * kernel. */
#include "draft/draft.h"
#include "fuzz/fuzz.h"
#include "source/reader/reader.h"

static void read_side(DraftSide *side, Api api, const uint8_t *data, size_t size, Arena *arena)
{
    SourceFile file = {side->path, arena_copy(arena, data, size), size};
    Source source = {.path = side->path, .folder = "/"};
    strings_add(&source.kernels, arena, "group_sum<float>");
    Parsed parsed;
    Error error = {""};
    if (!accepted(reader_read(&source, api, file, arena, &parsed, &error), &error))
        return;
    Text bytes = {0};
    parsed_encode(&parsed, &bytes);
    MUST(!parsed_decode(bytes.bytes, bytes.length / 2, arena, &side->parsed));
    MUST(parsed_decode(bytes.bytes, bytes.length, arena, &side->parsed));
    text_release(&bytes);
    MUST(side->parsed.tokens.count == parsed.tokens.count);
    for (size_t i = 0; i < parsed.tokens.count; i++) {
        TokenPlace place = side->parsed.places[i];
        MUST(place.file == NO_FILE || place.offset + place.length <= parsed.files[place.file].size);
    }
    for (size_t i = 0; i < parsed.declaration_count && !side->kernel; i++)
        if (parsed.declarations[i].kind == DECLARES_KERNEL)
            side->kernel = &side->parsed.declarations[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    DraftSide sides[API_COUNT] = {{.path = "/nowhere/a.cu"}, {.path = "/nowhere/a.cl"}};
    for (Api api = 0; api < API_COUNT; api++)
        read_side(&sides[api], api, data, size, &arena);
    Text draft = {0};
    Error error = {""};
    size_t open_lines;
    if ((sides[API_CUDA].kernel || sides[API_OPENCL].kernel) &&
        accepted(draft_write(sides, &arena, &draft, &open_lines, &error), &error))
        MUST(strstr(text_string(&draft), "\ncall = "));
    text_release(&draft);
    arena_release(&arena);
    return 0;
}
