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
    "__linux__ __CYGWIN__ __MINGW32__ __VA_ARGS__ __FAST_RELAXED_MATH__ __cplusplus defined";
/* These are always defined, but their values vary. */
static const char VERSIONS[] =
    "__CUDA_ARCH__ __CUDACC_VER_MAJOR__ __OPENCL_VERSION__ __OPENCL_C_VERSION__";

#define DEFINEDNESS "ifdef ifndef elifdef elifndef defined"
#define CONDITIONS "if elif " DEFINEDNESS

typedef struct {
    const char *name;
    Strings settings; /* each is the directives that give it one value */
} DeviceMacro;

typedef struct {
    Build *build;
    DeviceMacro *macros;
    size_t count;
    bool is_open; /* no list of values covers what some condition does with one */
} Doubts;

/* The words of a condition and of the macros in it, and the names whose values it takes. */
typedef struct {
    Strings words, valued;
} Condition;

static void add_words(const Build *build, Span span, Condition *condition)
{
    for (size_t i = 0; i < span.count; i++) {
        const char *word = span.items[i];
        size_t before = span_is(span, i - 1, "(") ? i - 2 : i - 1;
        strings_add(&condition->words, build->arena, word);
        if (!is_identifier(word) || token_among(span_at(span, before), DEFINEDNESS) ||
            strings_contain(&condition->valued, word))
            continue;
        strings_add(&condition->valued, build->arena, word);
        for (const Directive *line = build_name(build, word).latest; line; line = line->earlier)
            add_words(build, line->macro.body, condition);
    }
}

/* Whether the flags define it, or a header does so to guard itself. Any other definition may be a
 * default under #ifndef. */
static bool is_users_own(const Build *build, const char *name)
{
    for (const Directive *line = build_name(build, name).latest; line; line = line->earlier) {
        bool is_at_top =
            line < build->directives + 2 || line[-2].places[-1].file != line->places->file;
        if (line->places->file == NO_FILE || !line->macro.body.count ||
            (is_at_top && span_is(line->macro.body, 0, "1")))
            return true;
    }
    return false;
}

static bool is_device_macro(const Build *build, Span words, size_t at)
{
    const Compiler *compiler = build->compiler;
    const char *name = words.items[at];
    if (token_among(name, VERSIONS))
        return !(build->names_standard && same_string(name, "__OPENCL_C_VERSION__"));
    if (same_string(name, "__has_include"))
        return compiler->has_system_headers && span_is(words, at + 2, "<");
    if (!is_identifier(name) || token_among(name, SETTLED) || starts_with(name, "CL_VERSION_") ||
        (starts_with(name, "__") &&
         strstr(compiler->headers[0][1], label_printf("#define %s", name).text)) ||
        is_users_own(build, name))
        return false;
    return build->lacks_macros || fnmatch(compiler->device_macros, name, FNM_EXTMATCH) == 0;
}

/* A `value` below zero leaves it undefined. Those such as __has_builtin take an argument. */
static void add_setting(Doubts *doubts, const char *name, long value)
{
    Arena *arena = doubts->build->arena;
    size_t index = 0;
    while (index < doubts->count && !same_string(doubts->macros[index].name, name))
        index++;
    if (index == doubts->count)
        ARENA_PUSH(arena, doubts->macros, doubts->count)->name = name;
    const char *setting = arena_printf(arena, "#undef %s\n", name);
    if (starts_with(name, "__has_"))
        setting = arena_printf(arena, "%s#define %s(...) %d\n", setting, name, value > 0);
    else if (value >= 0)
        setting = arena_printf(arena, "%s#define %s %ld\n", setting, name, value);
    if (!strings_contain(&doubts->macros[index].settings, setting))
        strings_add(&doubts->macros[index].settings, arena, setting);
}

/* The number that a word of a condition stands for, as CL_VERSION_1_2 does for 120; or 0. */
static long number_of(const char *word)
{
    const char *version = starts_with(word, "CL_VERSION_") ? word + strlen("CL_VERSION_") : "";
    if (strlen(version) == strlen("1_2"))
        return 100L * (version[0] - '0') + 10L * (version[2] - '0');
    return (int)strtol(word, NULL, 0);
}

/* The values that matter are those on either side of each number in the condition, unless it
 * computes with them. */
static void add_macro(Doubts *doubts, const char *name, const Condition *condition)
{
    if (!token_among(name, VERSIONS)) {
        add_setting(doubts, name, -1);
        add_setting(doubts, name, 1);
    }
    if (!strings_contain(&condition->valued, name) || starts_with(name, "__has_"))
        return;
    for (size_t i = 0; i < condition->words.count; i++) {
        long number = number_of(condition->words.items[i]);
        doubts->is_open |= token_among(condition->words.items[i], "+ - * / % & | ^ ~");
        for (long value = number - 1; number > 0 && value <= number + 1; value++)
            add_setting(doubts, name, value);
    }
}

/* The index of the first directive that comes after a token of the code. */
static size_t directive_after(const Build *build, const char *const *token)
{
    size_t low = 0, high = build->directive_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (build->directives[middle].code_before <= (size_t)(token - build->code.items))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    size_t first, end;
} Directives;

static Directives directives_in_body(const Build *build, const Declaration *function)
{
    if (function->kind > DECLARES_FUNCTION || !function->body.items)
        return (Directives){0};
    Span text = function->text;
    size_t open = (size_t)(function->body.items - text.items) - 1, close = text.count - 1;
    if (parsed_place(&build->parsed, text, open).file !=
        parsed_place(&build->parsed, text, close).file)
        return (Directives){0};
    return (Directives){directive_after(build, text.items + open),
                        directive_after(build, text.items + close)};
}

static bool has_directive(const Build *build, Directives some, const char *words)
{
    for (size_t i = some.first; i < some.end; i++)
        if (token_among(span_at(build->directives[i].words, 0), words))
            return true;
    return false;
}

/* For each directive, whether it is in a function that sets no macros. A condition there cannot
 * change a signature. */
static const bool *find_confined(const Build *build)
{
    bool *is_confined = arena_allocate(build->arena, build->directive_count, sizeof *is_confined);
    for (size_t i = 0; i < build->parsed.declaration_count; i++) {
        Directives inside = directives_in_body(build, &build->parsed.declarations[i]);
        if (!has_directive(build, inside, "define undef include"))
            memset(is_confined + inside.first, true, inside.end - inside.first);
    }
    return is_confined;
}

/* Whether any condition, even one inside a function, depends on the device. */
static bool find_macros(Doubts *doubts)
{
    const Build *build = doubts->build;
    const bool *is_confined = find_confined(build);
    bool found = false;
    for (size_t i = 0; i < build->directive_count; i++) {
        const Directive *line = &build->directives[i];
        Condition condition = {0};
        if (token_among(span_at(line->words, 0), CONDITIONS))
            add_words(build, line->words, &condition);
        Span words = {condition.words.items, condition.words.count};
        for (size_t at = 1; at < words.count; at++) {
            if (!is_device_macro(build, words, at))
                continue;
            found = true;
            if (!is_confined[i])
                add_macro(doubts, words.items[at], &condition);
        }
    }
    return found;
}

/* Another branch of a condition in the function's body may read any of its buffers. */
static void doubt_reads(const Build *build, const Declaration *function)
{
    if (has_directive(build, directives_in_body(build, function), CONDITIONS))
        for (size_t i = 0; i < function->signature.count; i++)
            function->signature.items[i].never_read = false;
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

static bool compare_combination(const Doubts *doubts, size_t combination, size_t problem_count)
{
    Arena arena = {0};
    Text settings = {0};
    for (size_t i = 0; i < doubts->count; i++) {
        const Strings *choices = &doubts->macros[i].settings;
        text_add(&settings, choices->items[combination % choices->count]);
        combination /= choices->count;
    }
    Unit unit;
    bool opened = unit_open(doubts->build, text_finish(&settings, &arena), &arena, &unit);
    if (opened && !unit.met_error_directive) /* or else it would not build on that device */
        compare_readings(&doubts->build->parsed, &unit, unit.problem_count > problem_count);
    clang_disposeTranslationUnit(unit.clang);
    arena_release(&arena);
    return opened;
}

void doubt_device_macros(Build *build, size_t problem_count)
{
    Doubts doubts = {.build = build};
    if (!find_macros(&doubts))
        return;
    size_t combinations = 1;
    for (size_t i = 0; i < doubts.count && combinations <= MOST_READINGS; i++)
        combinations *= doubts.macros[i].settings.count;
    bool compared = !doubts.is_open && combinations <= MOST_READINGS;
    for (size_t i = 0; doubts.count && i < combinations && compared; i++)
        compared = compare_combination(&doubts, i, problem_count);
    for (size_t i = 0; i < build->parsed.declaration_count; i++) {
        Declaration *each = &build->parsed.declarations[i];
        doubt_reads(build, each);
        if (!compared)
            keep_agreed(&each->signature, &(Signature){0});
    }
}
