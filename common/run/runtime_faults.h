/* Some failures are a library's, a runtime's or a display's, and not the workload's. */
#ifndef TWINBENCH_RUN_RUNTIME_FAULTS_H
#define TWINBENCH_RUN_RUNTIME_FAULTS_H

#include "run/phases.h"

/* Once the sides have run: adds whose fault it is to their messages, and warns of the rest. */
void name_runtime_faults(CaseRun *run);

#endif
