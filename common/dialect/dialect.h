/* What differs between the APIs: their keywords, launch terms, layout and flags. Shared code reads
 * this table instead of asking which API it has. Lists of words are separated by spaces. */
#ifndef TWINBENCH_DIALECT_DIALECT_H
#define TWINBENCH_DIALECT_DIALECT_H

#include "base/text.h"

typedef enum { API_CUDA, API_OPENCL, API_COUNT } Api;

/* Follows each table that has a row for each API, so that a missing row does not compile. */
#define ONE_ROW_PER_API(table)                                                                     \
    _Static_assert(COUNT_OF(table) == API_COUNT, #table " needs a row for each API")

extern const char *const API_NAMES[];  /* cuda, opencl */
extern const char *const API_TITLES[]; /* CUDA, OpenCL */

typedef struct {
    /* Files, by their extensions. */
    const char *kernel_file, *embedded_file, *host_file;

    /* Keywords. */
    const char *kernel_keyword, *restrict_keyword;
    const char *shared_keywords, *constant_keywords;

    /* Launch terms. */
    const char *extent, *group_size; /* the two sizes of a launch */
    const char *group, *groups, *item, *items, *queue;
    const char *extent_function;          /* in a case file: the extent for a number of items */
    const char *shape_open, *shape_close; /* around a shape of several axes */
    bool extent_counts_groups;            /* and not items */
    bool has_auto_group;                  /* the runtime can choose the group's size */
    bool has_dynamic_shared; /* a launch sizes its shared memory, and no argument does */
    bool has_symbols;        /* the host can write a program's variables by name */
    bool has_addresses;      /* every buffer has one, and can be reached by it */
    bool has_samplers;       /* which are passed apart from images; or else textures join the two */
    bool has_templates;      /* and namespaces */
    bool compiles_without_device;

    /* Layout. */
    bool pads_three_lanes; /* to four, and aligns them so; or else aligns them as one lane */
    size_t largest_vector_alignment;

    /* Flags. */
    const char *precise_flags, *fast_flags; /* for `math = precise` and `math = fast` */
    const char *register_limit_flag;
    const char *line_info_flag; /* makes the compiler keep line numbers; or NULL */

    /* What to do when the back end was not built, and when it does not load. */
    const char *fix_to_build, *fix_to_load;
} Dialect;

extern const Dialect DIALECTS[];

/* The API of a twin. */
static inline Api other_api(Api api)
{
    _Static_assert(API_COUNT == 2, "with a third API, each caller must say which twin it means");
    return api == API_CUDA ? API_OPENCL : API_CUDA;
}

#endif
