/* For a Player: which loaded module, and which kernel of it, a recorded call uses. Each is made at
 * its first use. Equal code shares one module, unless it has variables. */
#ifndef TWINBENCH_REPLAY_LIVE_CODE_H
#define TWINBENCH_REPLAY_LIVE_CODE_H

#include "capture/table.h"
#include "replay/player.h"

/* The Player defines these, and releases what it makes. */
typedef struct Module Module;
typedef struct LiveKernel LiveKernel;

/* Set the first three. */
typedef struct {
    Playback *playback;
    Status (*load)(Playback *playback, const Code *code, Module **module, bool *has_variables,
                   Error *error);
    Status (*find)(Playback *playback, Module *module, const char *name, LiveKernel **kernel,
                   Error *error);
    Table loaded, sharable; /* the Code that was loaded for each: by index, and by hash */
    Table modules, kernels; /* by that Code's index; and by it and the RecordedKernel's */
} LiveCode;

Status live_module(LiveCode *live, const Code *code, Module **module, Error *error);
Status live_kernel(LiveCode *live, const RecordedCall *call, LiveKernel **kernel, Error *error);
void live_code_release(LiveCode *live);

#endif
