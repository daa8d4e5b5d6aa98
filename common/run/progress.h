/* One line on a terminal that says how a long run is going. */
#ifndef TWINBENCH_RUN_PROGRESS_H
#define TWINBENCH_RUN_PROGRESS_H

#include "base/text.h"

#include <stdint.h>

typedef struct {
    uint64_t start_ns, shown_ns;
    bool wanted, visible;
} ProgressLine;

ProgressLine progress_begin(void);

/* Shows nothing in the first second, or where standard error is not a terminal. */
void progress_show(ProgressLine *line, const char *format, ...) PRINTF_LIKE(2);
/* Shows a step at once, until the next line or progress_clear. */
ProgressLine progress_announce(const char *step);
void progress_clear(ProgressLine *line);

Label progress_bar(size_t done, size_t total); /* as in [####......] */

#endif
