/* Ties a module to the source that NVRTC made it from. The driver may compile PTX, link it, or load
 * it much later, so the module is known by the kernels of the image that the program handed over.
 */
#include "capture.h"

#include "../nvrtc/compilations.h"
#include "base/files.h"
#include "source/cubin.h"

#include <dlfcn.h>

enum { LARGEST_IMAGE = 256 << 20 };

typedef struct Handed {
    struct Handed *earlier;
    const Compilation *compilation;
    Strings kernels;
    bool is_tied;
} Handed;

/* Both are under the lock. */
static Handed *latest;
static Arena arena;

static const Compilation *compilations(void)
{
    __typeof__(twinbench_compilations) *list;
    *(void **)&list = dlsym(RTLD_DEFAULT, "twinbench_compilations");
    return list ? list() : NULL;
}

static void note_image(const char *image, size_t size)
{
    static const char ENTRY[] = ".entry ";
    uint64_t hash = content_hash(0, image, size);
    const Compilation *made = compilations();
    while (made && made->ptx_hash != hash && made->cubin_hash != hash)
        made = made->earlier;
    if (!made)
        return;
    HOLD_LOCK();
    CubinSymbols symbols = {0};
    cubin_read_symbols(image, size, &arena, &symbols);
    for (const char *at = image;
         made->ptx_hash == hash &&
         (at = memmem(at, size - (size_t)(at - image), ENTRY, strlen(ENTRY)));) {
        at += strlen(ENTRY);
        strings_add(&symbols.kernels, &arena, arena_copy(&arena, at, strcspn(at, "( \n")));
    }
    latest =
        arena_copy(&arena, &(Handed){latest, made, .kernels = symbols.kernels}, sizeof *latest);
}

/* The parameters of each such call have the image, or its path, after the handle's place. */
void hand_over_image(Call *call)
{
    const char *image = ((const cuModuleLoadData_params *)call->parameters)->image;
    if (image && compilations())
        note_image(image, image_size(image));
}

void hand_over_file(Call *call)
{
    const char *path = ((const cuModuleLoad_params *)call->parameters)->fname;
    Text image = {0};
    if (path && compilations() && !file_is_special(path) &&
        file_read(path, LARGEST_IMAGE, &image, &(Error){""}) == STATUS_OK &&
        image.length >= sizeof(Elf64_Ehdr) && image_size(image.bytes) <= image.length)
        note_image(image.bytes, image_size(image.bytes));
    text_release(&image);
}

void hand_over_part(Call *call)
{
    const cuLinkAddData_v2_params *given = call->parameters;
    if (given->data && given->type == CU_JIT_INPUT_PTX && compilations())
        note_image(given->data, strnlen(given->data, given->size));
}

/* The latest that has no module yet; or else the latest, for a module that is loaded again. */
static const Compilation *compilation_with(const Strings *kernels)
{
    Handed *found = NULL;
    HOLD_LOCK();
    for (Handed *at = latest; at && (!found || found->is_tied); at = at->earlier) {
        bool fits = at->kernels.count && (!found || !at->is_tied);
        for (size_t i = 0; fits && i < at->kernels.count; i++)
            fits = strings_contain(kernels, at->kernels.items[i]);
        found = fits ? at : found;
    }
    if (found)
        found->is_tied = true;
    return found ? found->compilation : NULL;
}

static bool add_file(Text *tail, const char *name, const char *text)
{
    uint32_t content = log_code(text, strlen(text));
    text_append(tail, (const char *)&content, sizeof content);
    text_append(tail, name, strlen(name) + 1);
    return content != 0;
}

static void add_strings(Text *tail, const Strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        text_append(tail, strings->items[i], strlen(strings->items[i]) + 1);
}

void write_nvrtc_input(CapturedCode code, const Strings *kernels)
{
    const Compilation *made = code.number ? compilation_with(kernels) : NULL;
    if (!made)
        return;
    NvrtcRecord record = {code.number, (uint32_t)made->header_names.count,
                          (uint32_t)made->options.count, (uint32_t)made->name_expressions.count};
    Text tail = {0};
    bool is_whole = add_file(&tail, made->name, made->text);
    for (size_t i = 0; i < made->header_names.count; i++)
        is_whole &= add_file(&tail, made->header_names.items[i], made->header_texts.items[i]);
    add_strings(&tail, &made->options);
    add_strings(&tail, &made->name_expressions);
    if (is_whole && tail.length < LARGEST_RECORD / 2)
        log_append(RECORD_NVRTC, &record, sizeof record, tail.bytes, tail.length);
    text_release(&tail);
}
