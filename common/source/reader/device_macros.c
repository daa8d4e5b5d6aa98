/* Only a device's own compiler knows macros such as cl_khr_fp64 or __CUDA_ARCH__. Where conditions
 * test them, the source is read again with every combination of the values that could matter. A
 * type stays known only if all those readings agree on it. */
#include "base/phrase.h"
#include "source/reader/reader.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_READINGS = 256 }; /* with more combinations than this, no type is known */

/* Every device on Linux agrees on whether these are defined, and their values are never tested. */
static const char SETTLED[] =
    "__CUDACC__ __NVCC__ __CUDACC_RTC__ __HIPCC__ __HIP__ __HIP_PLATFORM_AMD__ __APPLE__ __MACH__ "
    "__linux__ __CYGWIN__ __MINGW32__ __has_include __has_attribute __has_builtin __has_feature "
    "__VA_ARGS__ __FAST_RELAXED_MATH__ __cplusplus";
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
} Doubts;

static Declaration definition_at(const Lexed *lexed, size_t index, const char *name)
{
    const Tokens *line = &lexed->directives[index];
    Span words = tokens_span(line);
    return span_is(words, 0, "define") && span_is(words, 1, name)
               ? macro_of(span_part(words, 1, words.count), line->places + 1)
               : (Declaration){0};
}

/* The words of a condition, and of every definition of the macros that it names. */
static Strings words_behind(const Lexed *lexed, Span condition, Arena *arena)
{
    Strings words = {0};
    for (size_t i = 1; i < condition.count; i++)
        strings_add(&words, arena, condition.items[i]);
    for (size_t i = 0; i < words.count; i++)
        for (size_t line = 0; is_identifier(words.items[i]) && line < lexed->directive_count;
             line++) {
            Span body = definition_at(lexed, line, words.items[i]).body;
            for (size_t j = 0; j < body.count; j++)
                if (!strings_contain(&words, body.items[j]))
                    strings_add(&words, arena, body.items[j]);
        }
    return words;
}

static bool is_device_macro(const Doubts *doubts, const char *name)
{
    const Build *build = doubts->build;
    if (!is_identifier(name) || token_among(name, SETTLED) || same_string(name, "defined") ||
        starts_with(name, "CL_VERSION_") ||
        (build->names_standard && same_string(name, "__OPENCL_C_VERSION__")))
        return false;
    for (size_t i = 0; i < doubts->lexed->directive_count; i++) {
        Declaration macro = definition_at(doubts->lexed, i, name);
        /* A header's guard has no body. One with a body may be a default, under #ifndef. */
        if (macro.name &&
            (!macro.body.count || doubts->lexed->directives[i].places->file == NO_FILE))
            return false;
    }
    for (const char *prefix = COMPILERS[build->api].device_prefixes; *prefix;) {
        size_t length = strcspn(prefix, " ");
        if (strncmp(name, prefix, length) == 0)
            return true;
        prefix += length + (prefix[length] == ' ');
    }
    return build->lacks_macros;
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
        Strings words = words_behind(doubts->lexed, tokens_span(line), doubts->build->arena);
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

/* What the other reading lacks would not exist on that device. It is sought from its own position
 * on, so that an overloaded function usually meets itself. */
static void compare_readings(Parsed *parsed, const Unit *unit)
{
    for (size_t i = 0, next = 0; i < parsed->declaration_count; i++) {
        Declaration *own = &parsed->declarations[i];
        for (size_t step = 0; own->signature.count && step < unit->count; step++) {
            const Declaration *other = &unit->declarations[(next + step) % unit->count];
            if (other->kind == own->kind && same_string(other->name, own->name)) {
                keep_agreed(&own->signature, &other->signature);
                next += step + 1;
                break;
            }
        }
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
        compare_readings(parsed, &unit);
    clang_disposeTranslationUnit(unit.clang);
    arena_release(&arena);
    return opened;
}

void doubt_device_macros(Build *build, const Lexed *lexed, Parsed *parsed)
{
    Doubts doubts = {.build = build, .lexed = lexed};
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
