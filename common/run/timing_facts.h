#include "run/side_facts.h"
