/* Memory that OpenCL can use too. CUDA makes it, and exports it as a file descriptor. cudaMalloc's
 * memory cannot be exported so, which leaves the driver's calls for virtual memory. */
#include "private.h"

bool cuda_can_export(const Device *device)
{
    int can = 0;
    cuDeviceGetAttribute(&can, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
                         device->ordinal);
    return can;
}

Status cuda_create_exportable(Buffer *buffer, Error *error)
{
    CUmemAllocationProp properties = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = buffer->device->ordinal}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr address;
    size_t step;
    TRY_DRIVER(cuMemGetAllocationGranularity(&step, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
               error);
    size_t bytes = (extent_with_guards(buffer->extent) + step - 1) / step * step;
    buffer->exportable_bytes = bytes;
    TRY_DRIVER(cuMemCreate(&buffer->exportable, bytes, &properties, 0), error);
    TRY_DRIVER(cuMemAddressReserve(&address, bytes, 0, 0, 0), error);
    buffer->whole = (char *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    TRY_DRIVER(cuMemMap(address, bytes, 0, buffer->exportable, 0), error);
    TRY_DRIVER(cuMemSetAccess(address, bytes, &access, 1), error);
    return STATUS_OK;
}

/* Unlike cudaFree, these calls do not wait for work that still uses the memory. */
void cuda_destroy_exportable(Buffer *buffer)
{
    cudaDeviceSynchronize();
    if (buffer->whole) {
        cuMemUnmap((uintptr_t)buffer->whole, buffer->exportable_bytes);
        cuMemAddressFree((uintptr_t)buffer->whole, buffer->exportable_bytes);
    }
    cuMemRelease(buffer->exportable);
}

Status cuda_export(Buffer *buffer, Exported *exported, Error *error)
{
    if (!buffer->exportable)
        return FAIL(error, STATUS_UNAVAILABLE, "CUDA cannot export this memory");
    cuda_select(buffer->device);
    exported->bytes = buffer->exportable_bytes;
    TRY_DRIVER(cuMemExportToShareableHandle(&exported->descriptor, buffer->exportable,
                                            CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
               error);
    return STATUS_OK;
}
