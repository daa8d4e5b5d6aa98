/* The commands, in the order that the help lists them. */
#include "command/command.h"

extern const Command COMMAND_RUN, COMMAND_DEVICES, COMMAND_GEOMETRY, COMMAND_CONVERT,
    COMMAND_FFT_TABLE, COMMAND_LESSON, COMMAND_DRAFT, COMMAND_CHECK, COMMAND_REPORT,
    COMMAND_COMPARE, COMMAND_EXAMPLES, COMMAND_SUBMIT, COMMAND_MERGE, COMMAND_RECORD, COMMAND_TUNE,
    COMMAND_REPLAY, COMMAND_DIFF, COMMAND_EXTRACT;

const Command *const COMMANDS[] = {&COMMAND_RUN,
                                   &COMMAND_DEVICES,
                                   &COMMAND_GEOMETRY,
                                   &COMMAND_CONVERT,
                                   &COMMAND_FFT_TABLE,
                                   &COMMAND_LESSON,
                                   &COMMAND_DRAFT,
                                   &COMMAND_CHECK,
                                   &COMMAND_REPORT,
                                   &COMMAND_COMPARE,
                                   &COMMAND_EXAMPLES,
                                   &COMMAND_TUNE,
                                   &COMMAND_SUBMIT,
                                   &COMMAND_MERGE,
                                   &COMMAND_RECORD,
                                   &COMMAND_REPLAY,
                                   &COMMAND_DIFF,
                                   &COMMAND_EXTRACT,
                                   NULL};
