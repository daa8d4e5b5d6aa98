/* Modules and kernels. CUDA loads compiled code, so a cubin is all there is to keep, and the driver
 * tells the parameters' sizes and no more. CUPTI shows a cubin without its module's handle, so the
 * two are tied by the call that loaded it, or else by a kernel's name. */
#include "capture.h"

#include "source/cubin.h"

#include <string.h>

struct Module {
    Module *next;
    uint32_t id;
    CapturedCode code;
    CubinSymbols symbols;
};

/* All are under the lock. The arena is never released, since other threads may be reading. */
static Module *modules;
static Table by_handle, known_kernels;
static Arena arena;

/* Any call may load a module. Its time until now is recorded as a build, unless the call is making
 * a context. */
void add_module(Call *call, const CUpti_ModuleResourceData *loaded)
{
    if (!loaded || !loaded->pCubin)
        return;
    Capture build = capture_begin(EVENT_BUILD, 0);
    capture_end(&build);
    CapturedCode code = capture_code(CODE_CUBIN, loaded->pCubin, loaded->cubinSize, NULL);
    log_lock();
    Module *module = arena_allocate(&arena, 1, sizeof *module);
    *module = (Module){.next = modules, .id = loaded->moduleId, .code = code};
    cubin_read_symbols(loaded->pCubin, loaded->cubinSize, &arena, &module->symbols);
    modules = module;
    log_unlock();
    capture_pause(build.record.end_ns);
    if (call && call->watched->kind == EVENT_SETUP)
        return;
    if (call) {
        call->loaded = module;
        build.record.start_ns = call->capture.record.start_ns;
        call->capture.record.start_ns = host_now_ns();
    }
    capture_write(&build, code.number);
}

/* Their handles may be used again. */
void forget_kernels(void)
{
    HOLD_LOCK();
    table_release(&known_kernels);
}

void forget_module(uint32_t id)
{
    HOLD_LOCK();
    Module **at = &modules;
    while (*at && (*at)->id != id)
        at = &(*at)->next;
    if (*at) {
        (*at)->symbols.kernels.count = 0; /* so that its handle leads nowhere */
        *at = (*at)->next;
    }
    forget_kernels();
}

static void tie(CUmodule handle, const Module *module)
{
    HOLD_LOCK();
    table_place(&by_handle, (uintptr_t)handle)->pointer = (void *)module;
}

/* Each of these calls starts with where the module's handle goes. */
static void got_module(Call *call)
{
    if (call->loaded)
        tie(*((const cuModuleLoad_params *)call->parameters)->module, call->loaded);
    else if (call->watched->kind == EVENT_BUILD)
        capture_write(&call->capture, 0);
}

static bool has_kernel(const Module *module, const char *name)
{
    return module && strings_contain(&module->symbols.kernels, name);
}

/* The only code that has a kernel of this name. `*present` tells several from none. */
static const Module *module_by_name(const char *name, bool *present)
{
    const Module *found = NULL;
    bool several = false;
    HOLD_LOCK();
    for (const Module *at = modules; at; at = at->next)
        if (has_kernel(at, name)) {
            several |= found && found->code.hash != at->code.hash;
            found = at;
        }
    *present = found != NULL;
    return several ? NULL : found;
}

/* cudart launches a CUkernel where the call says CUfunction, and each has its own query. */
static CUresult parameter_of(CUfunction handle, bool is_kernel, size_t index,
                             DriverParameter *parameter)
{
    return is_kernel
               ? driver()->cuKernelGetParamInfo((CUkernel)handle, index, &parameter->offset,
                                                &parameter->size)
               : driver()->cuFuncGetParamInfo(handle, index, &parameter->offset, &parameter->size);
}

/* Returns whether the handle is a CUkernel. */
static bool describe_parameters(KnownKernel *kernel, CUfunction handle)
{
    DriverParameter parameter;
    CUresult code = parameter_of(handle, false, 0, &parameter);
    bool is_kernel = code != CUDA_SUCCESS && code != CUDA_ERROR_INVALID_VALUE;
    while ((code = parameter_of(handle, is_kernel, kernel->parameter_count, &parameter)) ==
           CUDA_SUCCESS) {
        HOLD_LOCK();
        *ARENA_PUSH(&arena, kernel->parameters, kernel->parameter_count) = parameter;
    }
    kernel->parameters_known = code == CUDA_ERROR_INVALID_VALUE; /* past the last */
    return is_kernel;
}

static void describe_variables(KnownKernel *kernel, CUcontext context, CUmodule handle,
                               const Module *module)
{
    for (size_t i = 0; i < module->symbols.variables.count; i++) {
        const char *name = module->symbols.variables.items[i];
        CUdeviceptr address;
        size_t size;
        if (driver()->cuModuleGetGlobal(&address, &size, handle, name) != CUDA_SUCCESS || !size)
            continue;
        HOLD_LOCK();
        *ARENA_PUSH(&arena, kernel->variables, kernel->variable_count) =
            add_variable(context, address, size, name);
    }
}

static const Module *module_of(const Call *call, CUmodule handle, const char *name)
{
    HOLD_LOCK();
    const Module *module = has_kernel(call->loaded, name)
                               ? call->loaded
                               : table_get(&by_handle, (uintptr_t)handle).pointer;
    if (!has_kernel(module, name))
        module = module_by_name(name, &(bool){false});
    if (module && handle)
        tie(handle, module);
    return module;
}

static void describe_code(KnownKernel *kernel, const Call *call, CUfunction function,
                          bool is_kernel, const char *name)
{
    CUmodule handle = NULL;
    if (!is_kernel || driver()->cuKernelGetFunction(&function, (CUkernel)function) == CUDA_SUCCESS)
        driver()->cuFuncGetModule(&handle, function);
    const Module *module = module_of(call, handle, name);
    if (module && module->symbols.has_managed)
        capture_unfollowed("__managed__ variables");
    if (module && handle && log_takes_data())
        describe_variables(kernel, call->data->context, handle, module);
    Text parameters = {0};
    for (size_t i = 0; i < kernel->parameter_count; i++)
        capture_parameter(&parameters, SPACE_UNKNOWN, false, "", "");
    kernel->captured = capture_kernel(name, module ? module->code : (CapturedCode){0}, &parameters,
                                      kernel->parameter_count);
    text_release(&parameters);
}

static void name_device(void)
{
    CUdevice device;
    char name[256];
    if (driver()->cuCtxGetDevice(&device) == CUDA_SUCCESS &&
        driver()->cuDeviceGetName(name, sizeof name, device) == CUDA_SUCCESS)
        capture_device((uint64_t)device, name);
}

const KnownKernel *find_kernel(const Call *call, CUfunction handle, bool launched)
{
    uint64_t key =
        content_hash((uintptr_t)call->data->context, (const void *)&handle, sizeof handle);
    log_lock();
    KnownKernel *kernel = launched ? NULL : table_get(&known_kernels, key).pointer;
    bool known = kernel != NULL;
    kernel = known ? kernel : arena_allocate(&arena, 1, sizeof *kernel);
    log_unlock();
    if (known)
        return kernel;
    const char *name = call->data->symbolName ? call->data->symbolName : "(unknown)";
    bool is_kernel = describe_parameters(kernel, handle), present;
    module_by_name(name, &present);
    if (!present && !launched)
        return kernel;
    describe_code(kernel, call, handle, is_kernel, name);
    name_device();
    HOLD_LOCK();
    table_place(&known_kernels, key)->pointer = kernel;
    return kernel;
}

/* The last two rows are watched only for the modules that their calls may load. */
const Watched CODE_CALLS[] = {
    {"cuModuleLoad?(Data|DataEx|FatBinary)", EVENT_BUILD, .leave = got_module},
    {"cuLibraryLoad@(Data|FromFile)", .kind = EVENT_BUILD},
    {"cuLink@(AddData_v2|AddFile_v2|Complete)", .kind = EVENT_BUILD},
    {"cuLibraryGetModule", EVENT_OTHER, .leave = got_module},
    {"cu@(LibraryGetKernel|KernelGetFunction|ModuleGetFunction)", .kind = EVENT_OTHER},
    {0}};
