/* The parts of an HTML page that has no script and nothing to fetch. Strings stay text. */
#ifndef TWINBENCH_REPORT_HTML_PARTS_H
#define TWINBENCH_REPORT_HTML_PARTS_H

#include "report/facts.h"

/* Up to the page's <h1>. `style` is CSS of its own, beside that of these parts and the charts. */
void html_begin(Text *out, const char *title, const char *style);
void html_end(Text *out);

/* The string, escaped, between two pieces of markup. */
void html_element(Text *out, const char *open, const char *string, const char *close);

void html_facts(Text *out, const Facts *facts);
void html_grid(Text *out, const Grid *grid, const char *highlighted); /* a row's name, or NULL */

#endif
