/* A row for each card that ran the same cases, and a line for each that is slow. */
#ifndef TWINBENCH_REPORT_CARDS_H
#define TWINBENCH_REPORT_CARDS_H

#include "report/section.h"

void describe_cards(const Result *result, Unit unit, ReportSection *section);

#endif
