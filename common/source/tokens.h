#include "source/includes.h"
#include "source/span.h"
