#include "result/matching.h"
