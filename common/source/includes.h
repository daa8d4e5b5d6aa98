/* The files that a source brings in, as far as its text tells. Conditions are not evaluated. */
#ifndef TWINBENCH_SOURCE_INCLUDES_H
#define TWINBENCH_SOURCE_INCLUDES_H

#include "base/text.h"

#include <stdint.h>

enum { LARGEST_SOURCE = 16 << 20 };

/* Adds to `files` each one that they name in an #include or __has_include, beside themselves or in
 * one of `folders`, and so on in turn. Places that hold no such file go to `missing`. */
void includes_follow(Strings *files, const Strings *folders, Strings *missing, Arena *arena);

/* A checksum of the files' contents, which does not depend on where they are. */
uint64_t files_hash(const Strings *files);

#endif
