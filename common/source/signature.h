/* The kernels of a source file, as far as its text shows them without a compiler. */
#ifndef TWINBENCH_SOURCE_SIGNATURE_H
#define TWINBENCH_SOURCE_SIGNATURE_H

#include "model/type.h"
#include "source/indexing.h"

enum { MOST_PARAMETERS = 100 };

/* A kernel's parameter, or a __constant__ variable. */
typedef struct {
    const char *name;      /* "" where it has none */
    const char *type_name; /* without qualifiers or stars, and with typedefs followed */
    Type type;             /* SCALAR_UNKNOWN for any name that is not a built-in type */
    enum { PARAMETER_VALUE, PARAMETER_BUFFER, PARAMETER_LOCAL } kind;
    bool is_const, is_struct;
    uint64_t length; /* of an array, where the source shows it; or 0 */

    /* How the kernel's body uses a buffer. One that it passes on may be both read and written. */
    bool is_read, is_written;
    Span other_use; /* the first that is not of the item's own element; or empty */
} TextParameter;

typedef struct {
    const char *name;
    const char *fallback; /* its default, or NULL */
    bool is_type, is_bool;
} TemplateParameter;

/* The first KERNEL<TEMPLATES><<<PARTS>>>(ARGUMENTS) in the file, as three lists; or all empty. */
typedef struct {
    Span templates, parts, arguments;
    bool has_others; /* that differ from it */
} HostLaunch;

typedef struct {
    const char *name; /* with its namespaces */
    TextParameter *parameters, *symbols;
    size_t parameter_count, symbol_count;
    TemplateParameter *templates;
    size_t template_count;
    Indexing indexing;
    HostLaunch launch;
    const TextParameter *dynamic_shared; /* the extern __shared__ array, or NULL */
    Shape required_group;                /* reqd_work_group_size, or zeros */
    uint64_t largest_group;              /* __launch_bounds__, or 0 */
} TextSignature;

typedef struct {
    const char *name;
    Span head, parameters, body; /* the head is all that precedes the parameters */
} KernelText;

/* What a file declares outside its functions. Lives in an arena. */
typedef struct {
    Api api;
    Strings structs;
    Definitions helpers; /* all that a kernel could call */
    KernelText *kernels;
    Span *typedefs, *constants, *shared; /* each a declaration without its semicolon */
    size_t kernel_count, typedef_count, constant_count, shared_count;
} Outline;

/* `path` is as for tokens_read. */
Status outline_read(const char *source, const char *path, Api api, Arena *arena, Outline *outline,
                    Error *error);

Status signature_read(const Outline *outline, const KernelText *kernel, Arena *arena,
                      TextSignature *signature, Error *error);

#endif
