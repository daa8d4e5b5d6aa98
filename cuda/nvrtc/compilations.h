/* What a recorded program has compiled with NVRTC. CUPTI does not show those calls, and they may
 * come before the driver has loaded the capture library. So watch.c is preloaded, and keeps them in
 * memory until the capture library asks. */
#ifndef TWINBENCH_CUDA_NVRTC_COMPILATIONS_H
#define TWINBENCH_CUDA_NVRTC_COMPILATIONS_H

#include "base/random.h"
#include "base/text.h"

#include <elf.h>
#include <string.h>

/* It never changes, and lasts as long as the process. */
typedef struct Compilation {
    const struct Compilation *earlier;
    const char *name, *text;
    Strings header_names, header_texts, options, name_expressions;
    uint64_t ptx_hash, cubin_hash; /* image_hash of what NVRTC made */
} Compilation;

/* The latest that succeeded; or NULL. */
__attribute__((visibility("default"))) const Compilation *twinbench_compilations(void);

/* The driver is given no size with a cubin or with PTX. */
static inline size_t image_size(const char *image)
{
    Elf64_Ehdr header;
    if (strncmp(image, ELFMAG, SELFMAG) != 0)
        return strlen(image);
    memcpy(&header, image, sizeof header);
    return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
}

static inline uint64_t image_hash(const char *image)
{
    return content_hash(0, image, image_size(image));
}

#endif
