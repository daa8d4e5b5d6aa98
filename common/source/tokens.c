#include "source/tokens.h"

#include "base/files.h"
#include "base/phrase.h"
#include "base/random.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

enum { MACRO_BUCKETS = 1024, DEEPEST_MACRO = 16, MOST_HEADERS = 64, LONGEST_TOKEN = 128 };

typedef struct Macro {
    const char *name;
    Span body;
    bool defined, takes_arguments, expanding;
    struct Macro *next;
} Macro;

typedef struct {
    Arena *arena;
    Strings *tokens;
    Definitions *unexpanded;
    Strings headers; /* each is read once */
    Macro *macros[MACRO_BUCKETS];
    size_t steps;
    long skipping;         /* how many conditions deep, counting from the one that is false */
    bool branch_was_taken; /* of that condition */
} Lexer;

static void read_source(Lexer *lexer, const char *at, const char *path);

static size_t splice_length(const char *at)
{
    return at[0] != '\\' ? 0 : at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

/* Passes over spaces and comments, but not the end of a line. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (splice_length(at)) {
            at += splice_length(at);
        } else if (strncmp(at, "//", 2) == 0) {
            at += strcspn(at, "\n");
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (*at && *at != '\n' && !isgraph((unsigned char)*at)) {
            at++; /* a byte-order mark too */
        } else {
            return at;
        }
    }
}

static const char *skip_literal(const char *at)
{
    if (*at == 'R') { /* R"tag(...)tag", which is how host code holds other kernels */
        int tag = (int)strcspn(at + 2, "( \n");
        Label close = label_printf(")%.*s\"", tag, at + 2);
        const char *end = strstr(at + 2, close.text);
        return end ? end + strlen(close.text) : at + strlen(at);
    }
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += splice_length(at) ? splice_length(at) : *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *read_token(const char *at, Arena *arena, const char **token)
{
    if (*at == '"' || *at == '\'' || strncmp(at, "R\"", 2) == 0) {
        *token = "\"";
        return skip_literal(at);
    }
    size_t length = identifier_length(at);
    while (isdigit((unsigned char)*at) &&
           (isalnum((unsigned char)at[length]) || at[length] == '.' || at[length] == '\''))
        length++;
    if (length == 0)
        length = at[1] && token_among((char[]){at[0], at[1], 0},
                                      ":: -> == != <= >= += -= *= /= %= &= |= ^= ++ -- && ||")
                     ? 2
                     : 1;
    *token = arena_copy(arena, at, length < LONGEST_TOKEN ? length : LONGEST_TOKEN);
    return at + length;
}

static Macro *find_macro(Lexer *lexer, const char *name, bool create)
{
    Macro **link = &lexer->macros[hash_bytes(HASH_START, name, strlen(name)) % MACRO_BUCKETS];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    if (!*link && create) {
        *link = arena_allocate(lexer->arena, 1, sizeof **link);
        (*link)->name = name;
    }
    return *link && (create || (*link)->defined) ? *link : NULL;
}

static void emit(Lexer *lexer, const char *token, int depth)
{
    if (lexer->steps++ >= MOST_TOKENS)
        return;
    Macro *macro = find_macro(lexer, token, false);
    if (!macro || macro->takes_arguments || macro->expanding || depth == DEEPEST_MACRO) {
        *ARENA_PUSH(lexer->arena, lexer->tokens->items, lexer->tokens->count) = token;
        return;
    }
    macro->expanding = true;
    for (size_t i = 0; i < macro->body.count; i++)
        emit(lexer, macro->body.items[i], depth + 1);
    macro->expanding = false;
}

/* Knows NAME, 0, defined(NAME) and their negations. Any other condition is taken to hold. */
static bool holds(Lexer *lexer, Span line)
{
    if (span_is(line, 0, "else"))
        return true;
    if (!token_among(span_at(line, 0), "if elif"))
        return (find_macro(lexer, span_at(line, 1), false) != NULL) == span_is(line, 0, "ifdef");
    bool negated = span_is(line, 1, "!");
    Span condition = span_part(line, negated ? 2 : 1, line.count);
    bool bracketed = span_is(condition, 1, "(");
    if (span_is(condition, 0, "defined") && condition.count == (bracketed ? 4U : 2U))
        return (find_macro(lexer, span_at(condition, bracketed ? 2 : 1), false) != NULL) != negated;
    if (condition.count != 1)
        return true;
    const Macro *macro = find_macro(lexer, span_at(condition, 0), false);
    bool is_unknown = !macro && is_identifier(span_at(condition, 0));
    return (is_unknown || span_is(macro ? macro->body : condition, 0, "0")) == negated;
}

static void follow_condition(Lexer *lexer, Span line)
{
    if (token_among(span_at(line, 0), "if ifdef ifndef")) {
        if (!lexer->skipping)
            lexer->branch_was_taken = false;
        lexer->skipping += lexer->skipping || !holds(lexer, line);
    } else if (span_is(line, 0, "endif")) {
        lexer->skipping -= lexer->skipping > 0;
    } else if (!lexer->skipping) {
        lexer->skipping = 1;
        lexer->branch_was_taken = true;
    } else if (lexer->skipping == 1 && !lexer->branch_was_taken && holds(lexer, line)) {
        lexer->skipping = 0;
    }
}

/* A header that is not there may be on the compiler's path, so it is no mistake. */
static void include(Lexer *lexer, const char *at, const char *includer)
{
    Arena *arena = lexer->arena;
    if (!includer || *at != '"' || lexer->headers.count == MOST_HEADERS)
        return;
    const char *name = arena_copy(arena, at + 1, strcspn(at + 1, "\"\n"));
    const char *path = path_join(path_folder(includer, arena), name, arena);
    struct stat facts;
    if (strings_contain(&lexer->headers, path) || stat(path, &facts) || !S_ISREG(facts.st_mode))
        return;
    strings_add(&lexer->headers, arena, path);
    Text header = {0};
    Error ignored;
    if (file_read(path, LARGEST_SOURCE, &header, &ignored) == STATUS_OK)
        read_source(lexer, text_string(&header), path);
    text_release(&header);
}

/* Starts after the #, and gives the end of the line. */
static const char *read_directive(Lexer *lexer, const char *at, const char *path)
{
    Strings words = {0};
    const char *operand = "";
    for (at = skip_blanks(at); *at && *at != '\n'; at = skip_blanks(at), lexer->steps++) {
        operand = words.count == 1 ? at : operand;
        at = read_token(at, lexer->arena, ARENA_PUSH(lexer->arena, words.items, words.count));
    }
    Span line = {words.items, words.count};
    if (token_among(span_at(line, 0), "if ifdef ifndef elif else endif")) {
        follow_condition(lexer, line);
    } else if (!lexer->skipping && span_is(line, 0, "include")) {
        include(lexer, operand, path);
    } else if (!lexer->skipping && token_among(span_at(line, 0), "define undef") &&
               identifier_length(operand) &&
               !token_among(span_at(line, 1), "__global__ __kernel")) {
        Macro *macro = find_macro(lexer, span_at(line, 1), true);
        macro->defined = span_is(line, 0, "define");
        macro->takes_arguments = operand[identifier_length(operand)] == '(';
        macro->body = span_part(line, 2, line.count);
        if (macro->takes_arguments)
            *ARENA_PUSH(lexer->arena, lexer->unexpanded->items, lexer->unexpanded->count) =
                (Definition){macro->name, macro->body};
    }
    return at;
}

static void read_source(Lexer *lexer, const char *at, const char *path)
{
    bool starts_line = true;
    for (at = skip_blanks(at); *at && lexer->steps <= MOST_TOKENS; at = skip_blanks(at)) {
        bool ends_line = *at == '\n';
        const char *token;
        if (ends_line) {
            at++;
        } else if (starts_line && *at == '#') {
            at = read_directive(lexer, at + 1, path);
        } else {
            at = read_token(at, lexer->arena, &token);
            if (lexer->skipping)
                lexer->steps++;
            else
                emit(lexer, token, 0);
        }
        starts_line = ends_line;
    }
}

Status tokens_read(const char *source, const char *path, Api api, Arena *arena, Strings *tokens,
                   Definitions *macros, Error *error)
{
    static const char *const PREDEFINED[API_COUNT] = {
        "#define __CUDACC__ 1\n#define __CUDA_ARCH__ 750\n#define __cplusplus 1\n",
        "#define __OPENCL_VERSION__ 120\n#define cl_khr_fp64 1\n",
    };
    Lexer lexer = {.arena = arena, .tokens = tokens, .unexpanded = macros};
    read_source(&lexer, PREDEFINED[api], NULL);
    read_source(&lexer, source, path);
    if (lexer.steps > MOST_TOKENS)
        return FAIL(error, STATUS_USAGE, "the source is too large: the limit is %d tokens",
                    MOST_TOKENS);
    return STATUS_OK;
}
