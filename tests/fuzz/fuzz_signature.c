/* Any text is scanned as both languages, and drafted where it has a kernel. */
#include "draft/draft.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const PATHS[API_COUNT] = {"a.cu", "a.cl"};
    Arena arena = {0};
    Error error = {""};
    const char *source = arena_copy(&arena, data, size);
    TextSignature signatures[API_COUNT];
    const TextSignature *found[API_COUNT] = {0};
    for (Api api = 0; api < API_COUNT; api++) {
        Outline outline;
        if (accepted(outline_read(source, NULL, api, &arena, &outline, &error), &error) &&
            outline.kernel_count > 0 &&
            accepted(signature_read(&outline, outline.kernels, &arena, &signatures[api], &error),
                     &error))
            found[api] = &signatures[api];
    }
    if (found[API_CUDA] || found[API_OPENCL]) {
        Text draft = {0};
        draft_write(found, PATHS, &draft);
        MUST(strstr(text_string(&draft), "\ncall = "));
        text_release(&draft);
    }
    arena_release(&arena);
    return 0;
}
