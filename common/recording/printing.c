/* Finding printf in recorded code, since what a kernel prints is a result that is not recorded. */
#include "recording/private.h"

#include "source/parse.h"

#include <string.h>

/* Whether the active code of a source's launched kernels reaches printf, or cannot be read. */
static bool source_prints(Recording *recording, const Code *code, const Strings *kernels)
{
    Source source;
    Parsed parsed;
    Error unread;
    if (code_source(code, "/recorded", "program", &recording->arena, &source, &unread) !=
            STATUS_OK ||
        source_parse(&source, recording->api, &recording->arena, &parsed, &unread) != STATUS_OK)
        return true;
    bool prints = false, *reached = parsed_reach(&parsed, kernels, &recording->arena);
    for (size_t i = 0; i < kernels->count; i++)
        prints |= !parsed_kernel(&parsed, kernels->items[i]);
    for (size_t i = 0; i < parsed.declaration_count; i++) {
        Span text = parsed.declarations[i].text;
        prints |= reached[i] && span_find(text, "printf") < text.count;
    }
    return prints;
}

/* CUDA's vprintf counts. Every PoCL binary has names such as _printf_buffer, which do not. */
static bool names_printf(const char *bytes, size_t size)
{
    static const char NAME[] = "printf";
    const char *at = bytes, *end = bytes + size; /* where there is a NUL */
    while ((at = memmem(at, (size_t)(end - at), NAME, strlen(NAME))) && at[strlen(NAME)] == '_')
        at++;
    return at != NULL;
}

/* SPIR-V has no name for it, but the number of an extended instruction. */
static bool spirv_prints(const Code *code)
{
    enum { MAGIC = 0x07230203, HEADER_WORDS = 5, EXTENDED = 12, NUMBER_AT = 4, PRINTF = 184 };
    const uint32_t *words = code->bytes;
    size_t count = code->size / sizeof *words;
    if (count < HEADER_WORDS || words[0] != MAGIC)
        return false;
    for (size_t at = HEADER_WORDS; at + NUMBER_AT < count && words[at] >> 16; at += words[at] >> 16)
        if ((words[at] & UINT16_MAX) == EXTENDED && words[at + NUMBER_AT] == PRINTF)
            return true;
    return false;
}

static bool mentions_printf(const Code *code)
{
    bool names = names_printf(code->bytes, code->size) || strstr(code->flags, "printf") ||
                 spirv_prints(code);
    for (size_t i = 0; i < code->header_count; i++)
        names |= strstr(code->headers[i].text, "printf") != NULL;
    for (size_t i = 0; i < code->part_count && !names; i++)
        names = mentions_printf(code->parts[i]);
    return names;
}

/* A kernel whose code was not seen may have been linked from any. */
bool kernels_may_print(Recording *recording)
{
    Arena arena = {0};
    Strings *names = arena_allocate(&arena, recording->code_count, sizeof *names);
    bool has_unseen = false, prints = false;
    for (size_t i = 0; i < recording->kernel_count; i++) {
        const RecordedKernel *kernel = recording->kernels[i];
        has_unseen |= !kernel->code;
        if (kernel->code)
            strings_add(&names[kernel->code->index], &arena, kernel->name);
    }
    for (size_t i = 0; i < recording->code_count && !prints; i++) {
        const Code *code = recording->codes[i];
        for (size_t at = 0; has_unseen && at < recording->kernel_count; at++)
            if (!recording->kernels[at]->code)
                strings_add(&names[i], &arena, recording->kernels[at]->name);
        prints = names[i].count && mentions_printf(code) &&
                 (code->kind != CODE_SOURCE || source_prints(recording, code, &names[i]));
    }
    arena_release(&arena);
    return prints;
}
