#include "run/phases.h"
