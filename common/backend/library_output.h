/* OpenCL's compilers count their warnings aloud, and clFFT and VkFFT print a compiler's log where
 * they should return it. This keeps such text out of the tables, so that it can go into a message.
 */
#ifndef TWINBENCH_BACKEND_LIBRARY_OUTPUT_H
#define TWINBENCH_BACKEND_LIBRARY_OUTPUT_H

#include "base/text.h"

typedef struct {
    int file, saved[2]; /* descriptors, or -1 */
} LibraryOutput;

/* Between the two, the whole process's standard output and error are diverted. */
LibraryOutput library_output_begin(void);
const char *library_output_end(LibraryOutput output, Arena *arena);

/* STATUS_FAILED, with the first lines of the log from its first error on. */
Status library_did_not_compile(const char *log, Error *error);

#endif
