#include "result/result.h"

#define REPORT_SHOWS_TOTALS 1
