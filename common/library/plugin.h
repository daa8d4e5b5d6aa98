/* Loads libtwinbench's back ends, from twinbench/library/ beside it. None is ever unloaded. */
#ifndef TWINBENCH_LIBRARY_PLUGIN_H
#define TWINBENCH_LIBRARY_PLUGIN_H

#include "backend/borrowing.h"

Status plugin_load(Api api, const Borrowing **borrowing, Error *error);

#endif
