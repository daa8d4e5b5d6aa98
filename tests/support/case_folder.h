/* A folder for the files of a test's cases, and for the copies that --explain makes of them. */
#ifndef TWINBENCH_TESTS_CASE_FOLDER_H
#define TWINBENCH_TESTS_CASE_FOLDER_H

#include "base/files.h"
#include "run/plan.h"
#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>

static char case_folder[] = "/tmp/twinbench-test-XXXXXX";

static inline int case_folder_make(void **state)
{
    (void)state;
    return !mkdtemp(case_folder) || setenv("XDG_CACHE_HOME", case_folder, 1);
}

static inline int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *at)
{
    (void)facts, (void)kind, (void)at;
    return remove(path);
}

static inline int case_folder_remove(void **state)
{
    (void)state;
    return nftw(case_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline const char *case_folder_write(const char *name, const char *text, Arena *arena)
{
    const char *path = path_join(case_folder, name, arena);
    Error error;
    assert_ok(file_write(path, text, strlen(text), &error));
    return path;
}

/* The case in `ini`, on CUDA and then OpenCL, beside k.cu and k.cl. */
static inline Case case_folder_load(const char *ini, const char *cuda, const char *opencl,
                                    Arena *arena)
{
    Plan plan = {0};
    Strings operands = {0};
    Error error;
    case_folder_write("k.cu", cuda, arena);
    case_folder_write("k.cl", opencl, arena);
    strings_add(&operands, arena, case_folder_write("k.ini", ini, arena));
    assert_ok(targets_parse("cuda,opencl", arena, &plan.targets, &error));
    assert_ok(plan_add(&plan, &operands, &(Strings){0}, arena, &error));
    return *plan.cases;
}

#endif
