#include "library/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

Status plugin_load(Api api, const Borrowing **borrowing, Error *error)
{
    /* The loader noted our folder when it loaded us, so a change of directory since is harmless. */
    char folder[PATH_MAX], path[2 * PATH_MAX];
    void *self;
    if (!dladdr1(API_NAMES, &(Dl_info){0}, &self, RTLD_DL_LINKMAP) ||
        dlinfo(self, RTLD_DI_ORIGIN, folder) != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "libtwinbench cannot find its own folder");
    snprintf(path, sizeof path, "%s/twinbench/library/%s.so", folder, API_NAMES[api]);
    if (access(path, F_OK) != 0)
        return FAIL(error, STATUS_UNAVAILABLE, "libtwinbench was built without %s: there is no %s",
                    API_TITLES[api], path);
    void *plugin = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!plugin)
        return FAIL(error, STATUS_UNAVAILABLE, "library missing: %s", dlerror());
    *borrowing = dlsym(plugin, BORROWING_SYMBOL);
    if (!*borrowing || (*borrowing)->backend.version != BACKEND_VERSION)
        return FAIL(error, STATUS_UNAVAILABLE, "%s is from another build; run make install", path);
    return STATUS_OK;
}
