/* The files of a Source, which may be held in memory. Compilers read only from disk, so for them
 * the files are written to the cache, each at its own absolute path below one new root. */
#ifndef TWINBENCH_SOURCE_FILES_H
#define TWINBENCH_SOURCE_FILES_H

#include "model/job.h"

const SourceFile *source_held_file(const Source *source, const char *path); /* or NULL */

/* file_read for the source's own file, or one of its headers. Memory comes first. */
Status source_read(const Source *source, const char *path, size_t limit, Text *contents,
                   Error *error);

/* The same code with all of its files on disk: the source itself, or else a copy in the cache,
 * whose `files` are in the same order. */
Status source_on_disk(const Source *source, Arena *arena, Source *on_disk, Error *error);

#endif
