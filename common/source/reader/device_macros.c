/* Only a device's own compiler knows macros such as cl_khr_fp64 or __CUDA_ARCH__. Where conditions
 * test them, the source is read again with every combination of the values that could matter. A
 * type stays known only if all those readings agree on it. */
#include "base/phrase.h"
#include "source/reader/reader.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_READINGS = 256 }; /* with more combinations than this, no type is known */

/* Every device on Linux agrees on whether these are defined, and their values are never tested. */
static const char SETTLED[] =
    "__CUDACC__ __NVCC__ __CUDACC_RTC__ __HIPCC__ __HIP__ __HIP_PLATFORM_AMD__ __APPLE__ __MACH__ "
    "__linux__ __CYGWIN__ __MINGW32__ __has_include __has_attribute __has_builtin __has_feature "
    "__VA_ARGS__ __FAST_RELAXED_MATH__ __cplusplus defined";
/* These are always defined, but their values vary. */
static const char VERSIONS[] =
    "__CUDA_ARCH__ __CUDACC_VER_MAJOR__ __OPENCL_VERSION__ __OPENCL_C_VERSION__";

typedef struct {
    const char *name;
    Strings settings; /* each is the directives that give it one value */
} DeviceMacro;

typedef struct {
    Build *build;
    const Lexed *lexed;
    DeviceMacro *macros;
    size_t count;
    size_t problem_count; /* of the first reading */
} Doubts;

static Declaration definition_at(const Lexed *lexed, size_t index, const char *name)
{
    const Tokens *line = &lexed->directives[index];
    Span words = tokens_span(line);
    return span_is(words, 0, "define") && span_is(words, 1, name)
               ? macro_of(span_part(words, 1, words.count), line->places + 1)
               : (Declaration){0};
}

/* Adds the words of a condition, and those of each macro whose value it takes. */
static void add_words(const Lexed *lexed, Span condition, Strings *words, Strings *followed,
                      Arena *arena)
{
    for (size_t i = 0; i < condition.count; i++) {
        const char *word = condition.items[i];
        bool takes_value =
            is_identifier(word) && !span_is(condition, i - 1, "defined") &&
            !(span_is(condition, i - 1, "(") && span_is(condition, i - 2, "defined"));
        strings_add(words, arena, word);
        if (!takes_value || strings_contain(followed, word))
            continue;
        strings_add(followed, arena, word);
        for (size_t line = 0; line < lexed->directive_count; line++)
            add_words(lexed, definition_at(lexed, line, word).body, words, followed, arena);
    }
}

/* Whether the flags define it, or a header does so to guard itself. Any other definition may be a
 * default under #ifndef. */
static bool is_users_own(const Lexed *lexed, const char *name)
{
    for (size_t i = 0; i < lexed->directive_count; i++) {
        Declaration macro = definition_at(lexed, i, name);
        if (!macro.name)
            continue;
        size_t file = lexed->directives[i].places->file;
        bool is_at_top = i < 2 || lexed->directives[i - 2].places->file != file;
        if (file == NO_FILE || !macro.body.count || (is_at_top && span_is(macro.body, 0, "1")))
            return true;
    }
    return false;
}

static bool is_device_macro(const Doubts *doubts, const char *name)
{
    const Build *build = doubts->build;
    const Compiler *compiler = &COMPILERS[build->api];
    if (token_among(name, VERSIONS))
        return !(build->names_standard && same_string(name, "__OPENCL_C_VERSION__"));
    if (!is_identifier(name) || token_among(name, SETTLED) || starts_with(name, "CL_VERSION_") ||
        (starts_with(name, "__") &&
         strstr(compiler->headers[0][1], label_printf("#define %s", name).text)) ||
        is_users_own(doubts->lexed, name))
        return false;
    return build->lacks_macros || fnmatch(compiler->device_macros, name, FNM_EXTMATCH) == 0;
}

/* A `value` below zero leaves it undefined. */
static void add_setting(DeviceMacro *macro, long value, Arena *arena)
{
    const char *setting = arena_printf(arena, "#undef %s\n", macro->name);
    if (value >= 0)
        setting = arena_printf(arena, "%s#define %s %ld\n", setting, macro->name, value);
    if (!strings_contain(&macro->settings, setting))
        strings_add(&macro->settings, arena, setting);
}

/* The number that a word of a condition stands for, as CL_VERSION_1_2 does for 120; or 0. */
static long number_of(const char *word)
{
    const char *version = starts_with(word, "CL_VERSION_") ? word + strlen("CL_VERSION_") : "";
    if (strlen(version) == strlen("1_2"))
        return 100L * (version[0] - '0') + 10L * (version[2] - '0');
    return (int)strtol(word, NULL, 0);
}

/* The values that matter are those on either side of each number in the condition. */
static void add_macro(Doubts *doubts, const char *name, const Strings *words)
{
    Arena *arena = doubts->build->arena;
    size_t index = 0;
    while (index < doubts->count && !same_string(doubts->macros[index].name, name))
        index++;
    if (index == doubts->count)
        ARENA_PUSH(arena, doubts->macros, doubts->count)->name = name;
    DeviceMacro *macro = &doubts->macros[index];
    if (!token_among(name, VERSIONS)) {
        add_setting(macro, -1, arena);
        add_setting(macro, 1, arena);
    }
    for (size_t i = 0; i < words->count; i++) {
        long number = number_of(words->items[i]);
        for (long value = number - 1; number > 0 && value <= number + 1; value++)
            add_setting(macro, value, arena);
    }
}

static bool precedes(TokenPlace a, TokenPlace b)
{
    return a.file == b.file && a.offset < b.offset;
}

/* A condition inside a function cannot change a signature, but may hide a read of a buffer. */
static bool is_in_body(Parsed *parsed, TokenPlace place)
{
    bool found = false;
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        const Declaration *each = &parsed->declarations[i];
        if (each->kind > DECLARES_FUNCTION || !each->body.items)
            continue;
        size_t brace = (size_t)(each->body.items - each->text.items) - 1;
        if (!precedes(parsed_place(parsed, each->text, brace), place) ||
            !precedes(place, parsed_place(parsed, each->text, each->text.count - 1)))
            continue;
        found = true;
        for (size_t j = 0; j < each->signature.count; j++)
            each->signature.items[j].never_read = false;
    }
    return found;
}

static void find_macros(Doubts *doubts, Parsed *parsed)
{
    for (size_t i = 0; i < doubts->lexed->directive_count; i++) {
        const Tokens *line = &doubts->lexed->directives[i];
        if (!token_among(span_at(tokens_span(line), 0), "if ifdef ifndef elif elifdef elifndef"))
            continue;
        Span condition = span_part(tokens_span(line), 1, line->count);
        Strings words = {0};
        if (token_among(*line->items, "if elif"))
            add_words(doubts->lexed, condition, &words, &(Strings){0}, doubts->build->arena);
        else
            strings_add(&words, doubts->build->arena, span_at(condition, 0));
        for (size_t j = 0; j < words.count; j++)
            if (is_device_macro(doubts, words.items[j]) && !is_in_body(parsed, *line->places))
                add_macro(doubts, words.items[j], &words);
    }
}

static bool same_type(Type a, Type b)
{
    bool same = a.kind == b.kind && a.scalar == b.scalar && a.lanes == b.lanes &&
                a.field_count == b.field_count;
    for (size_t i = 0; same && i < a.field_count; i++)
        same = same_type(a.fields[i].type, b.fields[i].type) &&
               same_string(a.fields[i].name, b.fields[i].name) &&
               memcmp(a.fields[i].offsets, b.fields[i].offsets,
                      a.fields[i].type.lanes * sizeof(size_t)) == 0;
    return same;
}

static void keep_agreed(Signature *own, const Signature *other)
{
    for (size_t i = 0; i < own->count; i++) {
        Parameter *a = &own->items[i];
        const Parameter *b = own->count == other->count ? &other->items[i] : &(Parameter){0};
        if (!same_type(a->type, b->type) || a->size != b->size || a->length != b->length)
            parameter_forget_type(a);
        a->kind = a->kind == b->kind ? a->kind : TAKES_UNKNOWN;
        a->is_const &= b->is_const;
    }
}

/* The search starts after the last find, so that an overloaded function usually meets itself. */
static const Declaration *find_again(const Unit *unit, const Declaration *own, size_t *next)
{
    for (size_t step = 0; step < unit->count; step++) {
        const Declaration *other = &unit->declarations[(*next)++ % unit->count];
        if (other->kind == own->kind && same_string(other->name, own->name))
            return other;
    }
    return NULL;
}

/* What the other reading lacks would not exist on that device, unless a new error hides it. */
static void compare_readings(Parsed *parsed, const Unit *unit, bool has_new_errors)
{
    for (size_t i = 0, next = 0; i < parsed->declaration_count; i++) {
        Declaration *own = &parsed->declarations[i];
        const Declaration *other = own->signature.count ? find_again(unit, own, &next) : NULL;
        if (other || has_new_errors)
            keep_agreed(&own->signature, other ? &other->signature : &(Signature){0});
    }
}

static bool compare_combination(const Doubts *doubts, size_t combination, Parsed *parsed)
{
    Arena arena = {0};
    Text settings = {0};
    for (size_t i = 0; i < doubts->count; i++) {
        const Strings *choices = &doubts->macros[i].settings;
        if (choices->count) {
            text_add(&settings, choices->items[combination % choices->count]);
            combination /= choices->count;
        }
    }
    Unit unit;
    bool opened = unit_open(doubts->build, text_finish(&settings, &arena), &arena, &unit);
    if (opened && !unit.met_error_directive) /* or else it would not build on that device */
        compare_readings(parsed, &unit, unit.problem_count > doubts->problem_count);
    clang_disposeTranslationUnit(unit.clang);
    arena_release(&arena);
    return opened;
}

void doubt_device_macros(const Unit *first, const Lexed *lexed, Parsed *parsed)
{
    Doubts doubts = {first->build, lexed, .problem_count = first->problem_count};
    find_macros(&doubts, parsed);
    size_t combinations = 1;
    for (size_t i = 0; i < doubts.count && combinations <= MOST_READINGS; i++)
        combinations *= doubts.macros[i].settings.count ? doubts.macros[i].settings.count : 1;
    bool compared = combinations <= MOST_READINGS;
    for (size_t i = 0; combinations > 1 && i < combinations && compared; i++)
        compared = compare_combination(&doubts, i, parsed);
    for (size_t i = 0; !compared && i < parsed->declaration_count; i++)
        keep_agreed(&parsed->declarations[i].signature, &(Signature){0});
}
