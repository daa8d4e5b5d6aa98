/* The values of a .npy file that is accepted must lie within it, and end where it ends. */
#include "fuzz/fuzz.h"
#include "model/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Scalar SCALARS[] = {SCALAR_UNKNOWN, SCALAR_UCHAR, SCALAR_FLOAT, SCALAR_LONG};
    for (size_t i = 0; i < COUNT_OF(SCALARS); i++) {
        Error error = {""};
        DataLayout layout;
        if (!accepted(npy_layout(data, size, size, SCALARS[i], &layout, &error), &error))
            continue;
        MUST(layout.offset <= size && layout.offset + layout.size == size);
        MUST(layout.size % scalar_size(SCALARS[i]) == 0);
    }
    return 0;
}
