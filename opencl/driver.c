/* Reaching the driver. A loader finds drivers through .icd files, and a GPU container often has
 * NVIDIA's library with no such file. Then the GPU is missing and platform 0 is a CPU. */
#include "private.h"

#include "base/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char NVIDIA_LIBRARY[] = "libnvidia-opencl.so.1";
static const char VENDORS[] = "/etc/OpenCL/vendors";

/* Copies the system's .icd files into the folder, and gives the libraries that they name. */
static const char *copy_vendors(const char *folder, Arena *arena, Error *error)
{
    Text libraries = {0};
    glob_t found = {0};
    glob(arena_printf(arena, "%s/*.icd", VENDORS), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Text line = {0};
        if (file_read(found.gl_pathv[i], 1 << 12, &line, error) == STATUS_OK)
            file_write(path_join(folder, path_name(found.gl_pathv[i]), arena), line.bytes,
                       line.length, error);
        int length = (int)strcspn(text_string(&line), "\r\n");
        if (length)
            text_printf(&libraries, "%s%.*s", libraries.length ? ":" : "", length, line.bytes);
        text_release(&line);
    }
    globfree(&found);
    return text_finish(&libraries, arena);
}

/* ocl-icd reads OCL_ICD_VENDORS, and the CUDA toolkit's loader OCL_ICD_FILENAMES: set both. */
static bool register_nvidia(const char *folder, Arena *arena, Error *error)
{
    const char *system = copy_vendors(folder, arena, error);
    if (strstr(system, "libnvidia-opencl") ||
        file_write(path_join(folder, "nvidia.icd", arena), NVIDIA_LIBRARY, strlen(NVIDIA_LIBRARY),
                   error) != STATUS_OK)
        return false;
    const char *others = getenv("OCL_ICD_FILENAMES");
    others = others && *others ? others : system;
    if (!strstr(others, "libnvidia-opencl"))
        setenv("OCL_ICD_FILENAMES",
               arena_printf(arena, "%s%s%s", others, *others ? ":" : "", NVIDIA_LIBRARY), 1);
    return setenv("OCL_ICD_VENDORS", folder, 1) == 0;
}

/* A loader reads its settings once, at its first call. */
static cl_uint start_loader(bool *registered, Error *error)
{
    Arena arena = {0};
    const char *cache = NULL;
    char *folder = NULL;
    /* Someone who has set OCL_ICD_VENDORS has chosen their drivers. */
    if (!getenv("OCL_ICD_VENDORS") && dlopen(NVIDIA_LIBRARY, RTLD_LAZY) &&
        folder_for_cache("icd", &arena, &cache, error) == STATUS_OK)
        folder = mkdtemp(arena_printf(&arena, "%s/XXXXXX", cache));
    *registered = folder && register_nvidia(folder, &arena, error);
    cl_uint count = 0;
    if (clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS)
        count = 0;
    if (*registered)
        unsetenv("OCL_ICD_VENDORS");
    if (folder)
        folder_remove(folder);
    arena_release(&arena);
    return count;
}

Status opencl_find_driver(Label *note, Error *error)
{
    static bool registered;
    static cl_uint platforms;
    if (platforms == 0)
        platforms = start_loader(&registered, error);
    if (platforms == 0)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "no driver: the OpenCL loader finds no platform; install your GPU's driver, or "
                    "run `make setup` for PoCL");
    if (registered)
        *note = label_printf("%s has no file in %s, so it was registered for this process alone",
                             NVIDIA_LIBRARY, VENDORS);
    return STATUS_OK;
}

int opencl_mute(void)
{
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved >= 0 && nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    if (nowhere >= 0)
        close(nowhere);
    return saved;
}

void opencl_unmute(int saved)
{
    if (saved < 0)
        return;
    dup2(saved, STDERR_FILENO);
    close(saved);
}
