/* Looks among the user's files for the one that nvcc built a kernel from, and for its headers. */
#ifndef TWINBENCH_PORT_CUDA_FILES_H
#define TWINBENCH_PORT_CUDA_FILES_H

#include "port/flags.h"
#include "recording/recording.h"

/* The caller sets the fields down to `best`, which starts as NOT_REBUILT. */
typedef struct {
    Arena *arena;
    const Code *code;
    const char *plain;        /* the kernel's name, without template arguments */
    Wanted wanted;            /* that kernel */
    Wanted all;               /* that kernel, and then others of its module that were launched */
    bool has_lambda;          /* among those */
    const char *architecture; /* as a flag */
    uint64_t deadline_ns;
    Rebuild best;

    const char *rival; /* a file with another copy of the kernel, which fits as well; or NULL */
    Source plainest;   /* the best source, without the flags that were recovered */
    Strings headers;   /* the files that an #include may mean, where its own folder has none */
    Strings tried;
} SourceSearch;

/* A source with the kernel and the architecture. */
Source search_source_at(const SourceSearch *search, const char *path);

/* Tries the files of --source, then those of the line information, and if neither has the kernel,
 * the recorded program's folder. */
void search_files(SourceSearch *search, const Strings *given);

#endif
