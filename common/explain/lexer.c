#include "explain/lexer.h"

#include "base/files.h"
#include "base/phrase.h"
#include "explain/conditions.h"
#include "explain/flags.h"

#include <ctype.h>
#include <string.h>

enum { MOST_FILES = 64, DEEPEST_CONDITION = 64 };

static const char *const PREDEFINED[API_COUNT][4][2] = {
    {{"__CUDACC__", "1"}, {"__NVCC__", "1"}, {"__CUDA_ARCH__", "800"}, {"__cplusplus", "201703"}},
    {{"__OPENCL_VERSION__", "120"}, {"__OPENCL_C_VERSION__", "120"}, {"cl_khr_fp64", "1"}},
};

typedef struct {
    Arena *arena;
    Lexed *lexed;
    Strings folders; /* of the -I flags */
    /* For each open condition: whether its present branch is compiled, and whether one has been. */
    bool live[DEEPEST_CONDITION], taken[DEEPEST_CONDITION];
    size_t depth;
} Lexer;

typedef struct {
    const char *text;
    Place place; /* of what comes next */
} Cursor;

static void read_file(Lexer *lexer, size_t file);

void words_add(Words *words, Arena *arena, const char *word, Place place)
{
    words->places = arena_grow(arena, words->places, words->count, sizeof place);
    words->places[words->count] = place;
    *ARENA_PUSH(arena, words->items, words->count) = word;
}

static size_t length_through(const char *at, size_t skipped, const char *end)
{
    const char *found = strstr(at + skipped, end);
    return found ? (size_t)(found - at) + strlen(end) : strlen(at);
}

/* Of a comment, a space or a continuation; the end of a line is none. */
static size_t blank_length(const char *at)
{
    if (starts_with(at, "/*"))
        return length_through(at, 2, "*/");
    if (starts_with(at, "//"))
        return strcspn(at, "\n");
    if (starts_with(at, "\\\n") || starts_with(at, "\\\r\n"))
        return length_through(at, 0, "\n");
    return *at && *at != '\n' && !isgraph((unsigned char)*at);
}

static size_t word_length(const char *at)
{
    size_t length = 1;
    if (starts_with(at, "R\""))
        return length_through(at, 2,
                              label_printf(")%.*s\"", (int)strcspn(at + 2, "(\n"), at + 2).text);
    if (*at == '"' || *at == '\'') {
        while (at[length] && at[length] != *at && at[length] != '\n')
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == *at);
    }
    if (isdigit((unsigned char)at[*at == '.'])) {
        while (isalnum((unsigned char)at[length]) || at[length] == '.' || at[length] == '\'' ||
               ((at[length] == '+' || at[length] == '-') && strchr("eEpP", at[length - 1])))
            length++;
        return length;
    }
    if (identifier_length(at))
        return identifier_length(at);
    return at[1] && token_among((char[]){at[0], at[1], 0}, ":: -> == != <= >= && || ++ --") ? 2 : 1;
}

static void advance(Cursor *cursor, size_t length)
{
    for (; length; length--)
        cursor->place.line += cursor->text[cursor->place.offset++] == '\n';
}

/* Adds the words up to the end of the line, and passes that. */
static void read_line(Cursor *cursor, Words *words, Arena *arena)
{
    for (const char *at; *(at = cursor->text + cursor->place.offset);) {
        size_t blank = *at == '\n' ? 1 : blank_length(at);
        cursor->place.length = blank ? blank : word_length(at);
        if (!blank)
            words_add(words, arena, arena_copy(arena, at, cursor->place.length), cursor->place);
        advance(cursor, cursor->place.length);
        if (*at == '\n')
            return;
    }
}

static bool is_live(const Lexer *lexer)
{
    return lexer->depth < DEEPEST_CONDITION && lexer->live[lexer->depth];
}

static void follow_condition(Lexer *lexer, const char *directive, Span rest)
{
    bool opens = starts_with(directive, "if"), closes = same_string(directive, "endif");
    if (!opens && !lexer->depth)
        return;
    lexer->depth = lexer->depth + opens - closes;
    size_t depth = lexer->depth;
    if (closes || depth >= DEEPEST_CONDITION)
        return;
    bool taken = !opens && lexer->taken[depth];
    bool holds = token_among(directive, "if elif")
                     ? condition_holds(rest, &lexer->lexed->definitions)
                     : !opens || (macro_find(&lexer->lexed->definitions, span_at(rest, 0)) !=
                                  NULL) == same_string(directive, "ifdef");
    lexer->live[depth] = lexer->live[depth - 1] && !taken && holds;
    lexer->taken[depth] = taken || holds;
}

static void define(Lexer *lexer, const char *name, Span body)
{
    static const char *const NOTHING[] = {""};
    *ARENA_PUSH(lexer->arena, lexer->lexed->definitions.items, lexer->lexed->definitions.count) =
        (Definition){name, body.items ? body : (Span){NOTHING, 0}};
}

/* Gives the file's index; or the count of the files, if it cannot be read. Each is read once. */
static size_t open_file(Lexer *lexer, const char *path, Error *error)
{
    Lexed *lexed = lexer->lexed;
    size_t index = 0;
    while (index < lexed->file_count && !same_file(lexed->files[index].path, path))
        index++;
    if (index < lexed->file_count || index == MOST_FILES || file_is_special(path))
        return index;
    Text text = {0};
    Status status = file_read(path, LARGEST_SOURCE, &text, error);
    SourceFile file = {path, .text = text_finish(&text, lexer->arena)};
    if (status == STATUS_OK) {
        *ARENA_PUSH(lexer->arena, lexed->files, lexed->file_count) = file;
        read_file(lexer, index);
    }
    return index;
}

/* A header that is found nowhere is the system's. */
static void include(Lexer *lexer, Place place)
{
    Lexed *lexed = lexer->lexed;
    const SourceFile includer = lexed->files[place.file];
    const char *at = includer.text + place.offset;
    place.length = strcspn(at + 1, "\">\n") + 2;
    const char *name = arena_copy(lexer->arena, at + 1, place.length - 2);
    if (at[place.length - 1] != (*at == '<' ? '>' : '"'))
        return;
    for (size_t i = *at == '<'; i <= lexer->folders.count; i++) {
        const char *folder =
            i ? lexer->folders.items[i - 1] : path_folder(includer.path, lexer->arena);
        size_t file = open_file(lexer, path_join(folder, name, lexer->arena), &(Error){""});
        if (file < lexed->file_count) {
            *ARENA_PUSH(lexer->arena, lexed->includes, lexed->include_count) =
                (Include){place, file};
            return;
        }
    }
}

static void read_directive(Lexer *lexer, const Words *line)
{
    Lexed *lexed = lexer->lexed;
    Span all = words_span(line), rest = span_part(all, 2, all.count);
    const char *directive = span_at(all, 1);
    if (token_among(directive, "if ifdef ifndef elif else endif"))
        follow_condition(lexer, directive, rest);
    if (!is_live(lexer) || line->count <= 2)
        return;
    if (same_string(directive, "include")) {
        include(lexer, line->places[2]);
    } else if (same_string(directive, "undef")) {
        ARENA_PUSH(lexer->arena, lexer->lexed->definitions.items, lexer->lexed->definitions.count)
            ->name = *rest.items;
    } else if (same_string(directive, "define")) {
        define(lexer, *rest.items, span_part(rest, 1, rest.count));
        for (size_t i = 1; i < line->count; i++)
            words_add(&lexed->macros, lexer->arena, i > 1 ? line->items[i] : "#define",
                      line->places[i]);
    } else if (same_string(directive, "pragma")) {
        Place place = *line->places, last = line->places[line->count - 1];
        place.length = last.offset + last.length - place.offset;
        words_add(&lexed->code, lexer->arena,
                  arena_printf(lexer->arena, "#pragma %s", span_text(rest, lexer->arena)), place);
    }
}

static void read_file(Lexer *lexer, size_t file)
{
    Cursor cursor = {lexer->lexed->files[file].text, {file, .line = 1}};
    while (cursor.text[cursor.place.offset] && lexer->lexed->code.count <= MOST_TOKENS) {
        Words line = {0};
        read_line(&cursor, &line, lexer->arena);
        if (span_is(words_span(&line), 0, "#"))
            read_directive(lexer, &line);
        else
            for (size_t i = 0; i < line.count && is_live(lexer); i++)
                words_add(&lexer->lexed->code, lexer->arena, line.items[i], line.places[i]);
    }
}

static void define_as(Lexer *lexer, const char *name, const char *value)
{
    Words body = {0};
    read_line(&(Cursor){.text = value}, &body, lexer->arena);
    define(lexer, name, words_span(&body));
}

/* A header that the flags include is no part of the source, so only its macros are kept. */
static void define_from_headers(Lexer *lexer, const Source *source)
{
    Flag flag;
    for (size_t at = 0; flags_next(&source->flags, &at, &flag, lexer->arena);)
        if (token_among(flag.name, "include pre-include"))
            open_file(lexer, path_join(source->folder, flag.value, lexer->arena), &(Error){""});
    *lexer->lexed = (Lexed){.definitions = lexer->lexed->definitions};
}

Status lexer_read(const Source *source, Api api, Arena *arena, Lexed *lexed, Error *error)
{
    Lexer lexer = {arena, lexed, .live = {true}};
    Flag flag;
    *lexed = (Lexed){0};
    for (size_t i = 0; i < COUNT_OF(PREDEFINED[api]) && *PREDEFINED[api][i]; i++)
        define_as(&lexer, PREDEFINED[api][i][0], PREDEFINED[api][i][1]);
    for (size_t at = 0; flags_next(&source->flags, &at, &flag, arena);)
        if (*flag.name == 'D')
            define_as(&lexer, flag.name + 1, *flag.value ? flag.value : "1");
        else if (*flag.name == 'I')
            strings_add(&lexer.folders, arena, path_join(source->folder, flag.value, arena));
    define_from_headers(&lexer, source);
    error_set(error, "%s is not a plain file", source->path);
    if (open_file(&lexer, source->path, error) == lexed->file_count)
        return STATUS_USAGE;
    if (lexed->code.count > MOST_TOKENS)
        return FAIL(error, STATUS_USAGE, "%s has more than %d tokens", source->path, MOST_TOKENS);
    return STATUS_OK;
}
