/* The one reader of CUDA and OpenCL source: its active code, declarations and signatures, as clang
 * sees them under a build's flags. libclang runs in a program of its own (source/reader), and what
 * it finds is cached until a file that it read changes. Everything lives in the caller's arena. */
#ifndef TWINBENCH_SOURCE_PARSE_H
#define TWINBENCH_SOURCE_PARSE_H

#include "model/job.h"
#include "model/signature.h"
#include "source/span.h"

/* Limits on one source with its headers. The time is the processor's. */
enum { MOST_TOKENS = 1 << 20, MOST_READING_SECONDS = 10 };

#define NO_FILE SIZE_MAX /* for the tokens of a macro that the flags define */

typedef struct {
    size_t file, offset, length;
    size_t line; /* from 1 */
} TokenPlace;

typedef enum {
    DECLARES_KERNEL,   /* a definition, which may be a template */
    DECLARES_INSTANCE, /* of a template, as Source.kernels names it, with the template's tokens */
    DECLARES_FUNCTION, /* any other definition */
    DECLARES_VARIABLE,
    DECLARES_TYPE, /* a struct with its methods, an enum or a typedef */
    DECLARES_MACRO,
    DECLARES_PRAGMA /* outside any other declaration */
} DeclarationKind;

/* Something at the top level of a file or of a namespace. Its spans are parts of Parsed.tokens.
 * Those of `float a, b;` or of `typedef struct {...} T;` overlap. */
typedef struct {
    DeclarationKind kind;
    const char *name; /* with its namespaces */
    Span text;        /* all of it; a macro's starts at its name */

    /* Of a function or a macro, without their brackets. The head is what precedes the name. A
     * function that a macro wrote has none of them. */
    Span head, parameters, body;
    bool takes_arguments; /* a macro */
    bool returns_void;    /* a function */

    /* A function's parameters; or for a variable one item, which describes it. */
    Signature signature;
} Declaration;

/* The tokens are the active code as it is written: no macro is expanded, and comments and
 * directives are left out. `+=` is one token, `<<` and `>>` are two each, and a #pragma is one, as
 * in "#pragma unroll 4". The tokens of the macros follow those of the code. */
typedef struct {
    SourceFile *files; /* the source's own, and then the headers that it read */
    Span tokens;
    TokenPlace *places;        /* of each token */
    Declaration *declarations; /* the macros, the code's in the compiler's order, and the pragmas */
    size_t *by_name;           /* their indices, sorted by their names without namespaces */
    size_t file_count, declaration_count;
    Strings inputs; /* the paths where a changed or new file would change all this */
} Parsed;

/* Errors in the code are no failure: they make unknown the types that they bear on. So does a
 * condition on a macro that only the device's compiler knows, if it changes the type. This fails
 * if the file cannot be read, or if the reader crashes or takes too long; `parsed` is then empty.
 */
Status source_parse(const Source *source, Api api, Arena *arena, Parsed *parsed, Error *error);

/* The kernel that a call names, with any namespaces and template arguments. NULL unless there is
 * exactly one. A template's types are known only for an instance that Source.kernels named. */
const Declaration *parsed_kernel(const Parsed *parsed, const char *name);

const Declaration *parsed_macro(const Parsed *parsed, const char *name); /* the last; or NULL */

const char *without_namespaces(const char *name);

/* For each declaration, whether the kernels reach it: by naming it, or something that does. */
bool *parsed_reach(const Parsed *parsed, const Strings *kernels, Arena *arena);

/* The same, but also from the declarations that `reached` marks, and through none that is `closed`.
 */
void parsed_reach_from(const Parsed *parsed, const Strings *kernels, const bool *closed,
                       bool *reached, Arena *arena);

/* The reader's last step, which sets `by_name`. */
void parsed_sort_names(Parsed *parsed, Arena *arena);

/* How the reader's answer travels and is cached. Only the same build can decode it. */
void parsed_encode(const Parsed *parsed, Text *bytes);
bool parsed_decode(const void *bytes, size_t size, Arena *arena, Parsed *parsed);

static inline TokenPlace parsed_place(const Parsed *parsed, Span span, size_t index)
{
    return parsed->places[(size_t)(span.items - parsed->tokens.items) + index];
}

#endif
