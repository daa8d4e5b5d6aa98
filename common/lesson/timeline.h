/* A lesson's sketch of what each timer spans. It is written as a terminal shows it: a line for each
 * row, which has a name in its first TIMELINE_NAME columns and then the parts below. */
#ifndef TWINBENCH_LESSON_TIMELINE_H
#define TWINBENCH_LESSON_TIMELINE_H

#include "base/text.h"

/* The parts are (the host works), ...the host waits..., ###the-device-works###, | a stamp, and
 * [--what a timer reads--]. Only the first may hold a space. */
enum { TIMELINE_NAME = 16 };

/* The sketch and its key, each line after `lead`. */
void timeline_print(const char *sketch, const char *lead, Text *out);

extern const char TIMELINE_STYLE[]; /* CSS, which the page supplies */
void timeline_html(const char *sketch, Text *out);

#endif
