#include "run/progress.h"

#include "base/host.h"
#include "base/terminal.h"
#include "units/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double QUIET_NS = 1e9, REDRAW_NS = 90e6;

ProgressLine progress_begin(void)
{
    return (ProgressLine){.start_ns = host_now_ns(),
                          .wanted = isatty(STDERR_FILENO) && !same_string(getenv("TERM"), "dumb")};
}

void progress_show(ProgressLine *line, const char *format, ...)
{
    double elapsed_ns = host_since_ns(line->start_ns);
    if (!line->wanted || elapsed_ns < QUIET_NS || host_since_ns(line->shown_ns) < REDRAW_NS)
        return;
    char doing[TERMINAL_COLUMNS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doing, sizeof doing, format, arguments);
    va_end(arguments);
    Text text = {0};
    text_add_printable(&text, doing);
    /* The cursor goes back to the start, so that a worker's message replaces the line. */
    fprintf(stderr, "\033[K%3.0f s  %.70s\r", elapsed_ns / unit_in_ns(UNIT_S), text_string(&text));
    text_release(&text);
    line->shown_ns = host_now_ns();
    line->visible = true;
}

ProgressLine progress_announce(const char *step)
{
    ProgressLine line = progress_begin();
    line.visible = line.wanted;
    if (line.wanted)
        fprintf(stderr, "\033[K%s\r", step);
    return line;
}

void progress_clear(ProgressLine *line)
{
    if (line->visible)
        fputs("\033[K", stderr);
    line->visible = false;
}

Label progress_bar(size_t done, size_t total)
{
    static const char FULL[] = "################", EMPTY[] = "................";
    size_t width = sizeof FULL - 1, filled = done < total ? width * done / total : width;
    return label_printf("[%.*s%s]", (int)filled, FULL, EMPTY + filled);
}
