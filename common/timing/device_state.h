/* Warming a device until it is steady, and watching its clock rate afterwards. */
#ifndef TWINBENCH_TIMING_DEVICE_STATE_H
#define TWINBENCH_TIMING_DEVICE_STATE_H

#include "timing/open_device.h"

/* Does nothing the second time. `steady` is false if the device had not settled in time. */
Status device_warm(OpenDevice *device, bool *steady, Error *error);

/* Cycles a second, read inside a kernel. Zero where the device has no timer. */
Status device_clock_rate(OpenDevice *device, double *hz, Error *error);

#endif
