/* The same as original.c, but that it passes the number of cells as an argument. */
#include "host.h"

int main(void)
{
    build("port.cl");
    cl_mem heat = first_heat(), stirred = first_heat();
    cl_kernel stir = kernel_of("stir", heat, stirred), cool = kernel_of("cool", stirred, heat);
    cl_uint cells = CELLS;
    check(clSetKernelArg(stir, 2, sizeof cells, &cells), "setting an argument");
    for (int step = 0; step < STEPS; step++) {
        launch(stir);
        launch(cool);
    }
    print_mean(heat);
    return 0;
}
