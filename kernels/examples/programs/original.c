/* Stirs a ring of hot cells and lets them cool, a few times over. */
#include "host.h"

int main(void)
{
    build("original.cl");
    cl_mem heat = first_heat(), stirred = first_heat();
    cl_kernel stir = kernel_of("stir", heat, stirred), cool = kernel_of("cool", stirred, heat);
    for (int step = 0; step < STEPS; step++) {
        launch(stir);
        launch(cool);
    }
    print_mean(heat);
    return 0;
}
