/* The parts of read-source, the only program that loads libclang. An OpenCL driver brings an LLVM
 * of its own, and the two must never share a process. */
#ifndef TWINBENCH_SOURCE_READER_READER_H
#define TWINBENCH_SOURCE_READER_READER_H

#include "source/parse.h"

#include <clang-c/Index.h>

/* Our own headers exist only in memory, in a folder of this name. */
#define STUBS "/twinbench-stubs"
#define FLAGS_HEADER STUBS "/flags.h" /* the macros of the flags, and `templates` */

/* What stands in for an API's compiler. */
typedef struct {
    const char *arguments, *standard_option;
    const char *const (*headers)[2]; /* each name and text; the first is always included */
    const char *device_macros;       /* a pattern for those that only the real compiler knows */
    const char *value_separators;    /* in the values of -D and -I */
    bool has_system_headers;         /* which are not read, so one in <> may well be missing */
} Compiler;

extern const Compiler COMPILERS[];

/* A directive, active or not, without its #. */
typedef struct Directive {
    Span words;
    const TokenPlace *places;
    size_t code_before;              /* how many tokens of the code precede it */
    Declaration macro;               /* what it defines; its name is NULL for any other directive */
    const struct Directive *earlier; /* the last definition of that name before this; or NULL */
} Directive;

/* What the #defines, active or not, do with a name. */
typedef struct {
    const char *name;
    const Directive *latest; /* of its definitions; or NULL */
    bool is_in_macro;        /* a body has it, other than as a parameter or a member */
} NameUse;

/* A source with its flags in clang's terms, and what its first reading found. */
typedef struct {
    const Source *source;
    const Compiler *compiler;
    Arena *arena;
    SourceFile text;
    CXIndex index;
    Strings arguments, folders, macros;
    Strings templates; /* declarations for those of the headers that are not read */
    bool names_standard;
    bool lacks_macros; /* a header is missing, or a flag may define macros in a way not followed */

    Parsed parsed;
    CXFile *files; /* one for each of `parsed` */
    Span code;     /* its tokens before those of the macros, ordered by file and offset */
    Directive *directives;
    size_t directive_count;
    void *names;      /* a tsearch tree of NameUse */
    bool has_repeats; /* a header was read twice, and has its tokens of the first time */
} Build;

typedef struct {
    CXFile file;
    unsigned offset, line;
} Position;

/* An error outside the bodies of functions, which are skipped. */
typedef struct {
    Position where;
    const char *name; /* the first that its message quotes; or "" */
} Problem;

/* One reading of a build. */
typedef struct {
    Build *build;
    Arena *arena;
    CXTranslationUnit clang;
    Problem *problems;
    Declaration *declarations; /* with no tokens yet */
    CXCursor *cursors;         /* of each declaration */
    size_t problem_count, count;
    bool met_error_directive;
} Unit;

/* reader.c. `text` is that of the source's own file. */
Status reader_read(const Source *source, Api api, SourceFile text, Arena *arena, Parsed *parsed,
                   Error *error);

static inline void build_declare(Build *build, Declaration declaration)
{
    *ARENA_PUSH(build->arena, build->parsed.declarations, build->parsed.declaration_count) =
        declaration;
}

/* unit.c. `settings` are directives that are read before the source. */
void build_set_arguments(Build *build);
bool unit_open(Build *build, const char *settings, Arena *arena, Unit *unit);
const char *string_from(CXString string, Arena *arena); /* disposes of it */
const char *name_of(CXCursor cursor, Arena *arena);
Position position_of(CXSourceLocation location); /* for a macro, where it is used */
bool is_in_stubs(CXCursor cursor);

/* declarations.c, types.c */
typedef struct {
    CXCursor *items;
    size_t count;
    Arena *arena;
} Cursors;

Cursors children_of(CXCursor cursor, Arena *arena);
void unit_find_declarations(Unit *unit);
const Problem *problem_behind(const Unit *unit, CXCursor cursor); /* or NULL */
Parameter parameter_describe(const Unit *unit, CXCursor cursor);
void parameter_forget_type(Parameter *parameter);

/* tokens.c. Gives the build its files, its tokens, its directives and its macros. */
void build_lex(Build *build, CXTranslationUnit clang);
size_t build_file(const Build *build, CXFile file); /* or NO_FILE */
NameUse build_name(const Build *build, const char *name);

/* device_macros.c. Takes back what the first reading says wherever the real compiler might not.
 * That reading met `problem_count` errors. */
void doubt_device_macros(Build *build, size_t problem_count);

#endif
