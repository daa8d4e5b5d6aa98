/* The parts of a page of GitHub-flavoured Markdown. Strings stay text. */
#ifndef TWINBENCH_REPORT_MARKDOWN_H
#define TWINBENCH_REPORT_MARKDOWN_H

#include "report/facts.h"

void markdown_facts(Text *out, const Facts *facts); /* a list */
void markdown_grid(Text *out, const Grid *grid);    /* a table, and a blank line */

#endif
