/* The tokens of the files that a reading took in, sorted into active code and directives. */
#include "source/reader/reader.h"

#include <string.h>

typedef struct {
    const Unit *unit;
    Lexed lexed;
    Parsed *parsed;
} Lexer;

void tokens_add(Tokens *tokens, const char *token, TokenPlace place, Arena *arena)
{
    tokens->places = arena_grow(arena, tokens->places, tokens->count, sizeof place);
    tokens->places[tokens->count] = place;
    *ARENA_PUSH(arena, tokens->items, tokens->count) = token;
}

size_t lexed_file(const Lexed *lexed, CXFile file)
{
    for (size_t i = 0; i < lexed->file_count; i++)
        if (lexed->files[i] == file)
            return i;
    return NO_FILE;
}

Declaration macro_of(Span words, const TokenPlace *places)
{
    Declaration macro = {DECLARES_MACRO, span_at(words, 0), .text = words};
    macro.takes_arguments =
        span_is(words, 1, "(") && places[1].offset == places[0].offset + places[0].length;
    size_t last = macro.takes_arguments ? span_close(words, 1) : 0;
    macro.parameters = span_part(words, 2, last);
    macro.body = span_part(words, last + 1, words.count);
    return macro;
}

/* `>>` may close two templates, so each shift becomes two tokens. */
static void add_token(Tokens *tokens, const char *token, TokenPlace place, Arena *arena)
{
    if (!token_among(token, "<< >>")) {
        tokens_add(tokens, token, place, arena);
        return;
    }
    for (size_t i = 0; i < 2; i++)
        tokens_add(tokens, token + 1, (TokenPlace){place.file, place.offset + i, 1, place.line},
                   arena);
}

static bool has_line_break(const char *text, size_t from, size_t to)
{
    for (size_t at = from; at < to; at++) {
        if (text[at] == '\\') /* between tokens, it can only join two lines */
            at += strcspn(text + at, "\n");
        else if (text[at] == '\n')
            return true;
    }
    return false;
}

/* Asked in the order of the file, which is that of the ranges. */
static bool is_skipped(const CXSourceRangeList *skipped, unsigned *next, size_t offset)
{
    while (*next < skipped->count &&
           position_of(clang_getRangeEnd(skipped->ranges[*next])).offset <= offset)
        ++*next;
    return *next < skipped->count &&
           position_of(clang_getRangeStart(skipped->ranges[*next])).offset <= offset;
}

/* `line` has the tokens of one line, joined to any that continue it. */
static void add_line(Lexer *lexer, const Tokens *line, bool is_active)
{
    Lexed *lexed = &lexer->lexed;
    Arena *arena = lexer->unit->arena;
    Span words = tokens_span(line);
    if (!span_is(words, 0, "#")) {
        for (size_t i = 0; is_active && i < line->count; i++)
            tokens_add(&lexed->code, line->items[i], line->places[i], arena);
        return;
    }
    *ARENA_PUSH(arena, lexed->directives, lexed->directive_count) =
        (Tokens){line->items + 1, line->places + 1, line->count - 1};
    if (is_active && span_is(words, 1, "pragma")) {
        TokenPlace place = line->places[0], last = line->places[line->count - 1];
        const char *rest = span_text(span_part(words, 2, words.count), arena);
        place.length = last.offset + last.length - place.offset;
        tokens_add(&lexed->code, arena_printf(arena, "#pragma %s", rest), place, arena);
    }
}

static void lex_file(Lexer *lexer, CXFile file, size_t index, size_t size)
{
    CXTranslationUnit clang = lexer->unit->clang;
    Arena *arena = lexer->unit->arena;
    const char *text = clang_getFileContents(clang, file, NULL);
    CXSourceRangeList *skipped = clang_getSkippedRanges(clang, file);
    CXToken *tokens;
    unsigned count, next_skipped = 0;
    clang_tokenize(clang,
                   clang_getRange(clang_getLocationForOffset(clang, file, 0),
                                  clang_getLocationForOffset(clang, file, (unsigned)size)),
                   &tokens, &count);
    Tokens line = {0};
    for (size_t i = 0, end = 0; i <= count; i++) {
        CXSourceRange extent =
            i < count ? clang_getTokenExtent(clang, tokens[i]) : clang_getNullRange();
        Position start = position_of(clang_getRangeStart(extent));
        unsigned stop = position_of(clang_getRangeEnd(extent)).offset;
        bool is_over = i == count || start.offset >= size || stop > size;
        if (line.count && (is_over || has_line_break(text, end, start.offset))) {
            add_line(lexer, &line, !is_skipped(skipped, &next_skipped, line.places->offset));
            line = (Tokens){0};
        }
        if (is_over)
            break;
        end = stop;
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            add_token(&line, string_from(clang_getTokenSpelling(clang, tokens[i]), arena),
                      (TokenPlace){index, start.offset, end - start.offset, start.line}, arena);
    }
    clang_disposeTokens(clang, tokens, count);
    clang_disposeSourceRangeList(skipped);
}

static void add_file(Lexer *lexer, CXFile file, SourceFile contents)
{
    Arena *arena = lexer->unit->arena;
    Lexed *lexed = &lexer->lexed;
    *ARENA_PUSH(arena, lexer->parsed->files, lexer->parsed->file_count) = contents;
    *ARENA_PUSH(arena, lexed->files, lexed->file_count) = file;
    lex_file(lexer, file, lexed->file_count - 1, contents.size);
}

static void add_header(CXFile file, CXSourceLocation *includers, unsigned depth, CXClientData data)
{
    Lexer *lexer = data;
    Arena *arena = lexer->unit->arena;
    SourceFile header = {.path = string_from(clang_getFileName(file), arena)};
    const char *text = clang_getFileContents(lexer->unit->clang, file, &header.size);
    bool is_known = lexed_file(&lexer->lexed, file) != NO_FILE;
    (void)includers;
    lexer->lexed.has_repeats |= is_known && depth > 0;
    if (!text || is_known)
        return;
    header.text = arena_copy(arena, text, header.size);
    if (same_string(header.path, FLAGS_HEADER))
        lex_file(lexer, file, NO_FILE, header.size);
    else if (!is_stub(file))
        add_file(lexer, file, header);
}

Lexed unit_lex(const Unit *unit, Parsed *parsed)
{
    Lexer lexer = {unit, .parsed = parsed};
    add_file(&lexer, clang_getFile(unit->clang, unit->build->text.path), unit->build->text);
    clang_getInclusions(unit->clang, add_header, &lexer);
    return lexer.lexed;
}
