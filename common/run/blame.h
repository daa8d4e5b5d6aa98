#include "run/scheduler.h"
