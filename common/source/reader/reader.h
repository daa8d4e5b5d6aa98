/* The parts of read-source, the only program that loads libclang. An OpenCL driver brings an LLVM
 * of its own, and the two must never share a process. */
#ifndef TWINBENCH_SOURCE_READER_READER_H
#define TWINBENCH_SOURCE_READER_READER_H

#include "source/parse.h"

#include <clang-c/Index.h>

/* Our own headers exist only in memory, in a folder of this name. */
#define STUBS "/twinbench-stubs"
#define FLAGS_HEADER STUBS "/flags.h" /* the macros of the flags */

/* What stands in for an API's compiler. */
typedef struct {
    const char *arguments, *standard_option, *usual_standard;
    const char *const (*headers)[2]; /* each name and text; the first is always included */
    const char *device_macros;       /* a pattern for those that only the real compiler knows */
    bool splits_at_commas;           /* in the values of -D and -I */
    bool has_system_headers;         /* which are not read, so one in <> may well be missing */
} Compiler;

extern const Compiler COMPILERS[];

/* A source with its flags, in clang's terms. */
typedef struct {
    const Source *source;
    Api api;
    Arena *arena;
    CXIndex index;
    SourceFile text;
    Strings arguments, folders, macros;
    bool names_standard;
    bool lacks_macros; /* a header is missing, or a flag may define macros in a way not followed */
} Build;

/* An error outside the bodies of functions, which are skipped. */
typedef struct {
    CXSourceLocation where;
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

typedef struct {
    const char **items;
    TokenPlace *places;
    size_t count;
} Tokens;

typedef struct {
    CXFile *files;      /* as in Parsed */
    Tokens code;        /* ordered by file and offset */
    Tokens *directives; /* active or not, each without its # */
    size_t file_count, directive_count;
    bool has_repeats; /* a header was read twice, and these are its tokens of the first time */
} Lexed;

typedef struct {
    CXFile file;
    unsigned offset, line;
} Position;

/* reader.c. `text` is that of the source's own file. */
Status reader_read(const Source *source, Api api, SourceFile text, Arena *arena, Parsed *parsed,
                   Error *error);

/* unit.c. `settings` are directives that are read before the source. */
Build build_describe(const Source *source, Api api, SourceFile text, Arena *arena);
bool unit_open(Build *build, const char *settings, Arena *arena, Unit *unit);
const char *string_from(CXString string, Arena *arena); /* disposes of it */
Position position_of(CXSourceLocation location);        /* for a macro, where it is used */
bool is_stub(CXFile file);

/* declarations.c, types.c */
void unit_find_declarations(Unit *unit);
const Problem *problem_behind(const Unit *unit, CXCursor cursor); /* or NULL */
Parameter parameter_describe(const Unit *unit, CXCursor cursor);
void parameter_forget_type(Parameter *parameter);

/* tokens.c. Also sets the files of `parsed`. */
Lexed unit_lex(const Unit *unit, Parsed *parsed);
void tokens_add(Tokens *tokens, const char *token, TokenPlace place, Arena *arena);
size_t lexed_file(const Lexed *lexed, CXFile file); /* or NO_FILE */
Declaration macro_of(Span words, const TokenPlace *places);

static inline Span tokens_span(const Tokens *tokens)
{
    return (Span){tokens->items, tokens->count};
}

/* device_macros.c. Takes back what `parsed` says wherever the real compiler might disagree. */
void doubt_device_macros(const Unit *first, const Lexed *lexed, Parsed *parsed);

#endif
