/* Experiments on the types that a kernel computes in, and on what its compiler knows. */
#include "explain/change.h"

#include "base/phrase.h"
#include "explain/ptx.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNSIGNED_WIDE "size_t ulong uint64_t uintptr_t"

static const char WIDE[] = "long int64_t ptrdiff_t intptr_t " UNSIGNED_WIDE;
static const char DOUBLE_MACROS[] =
    "M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_E M_LN2 M_LN10 M_LOG2E M_SQRT2 M_SQRT1_2";

/* Gives how many words, from `at` on, are an instance of what is sought; or 0. */
typedef size_t Match(Span words, size_t at);

/* What identifies a match on both sides: a literal's value, or a declaration's name. */
static Label key_of(Span words, size_t at, size_t length)
{
    const char *word = words.items[at];
    if (!is_identifier(word))
        return label_printf("%a", strtod(word, NULL));
    return label_printf("%s",
                        token_among(word, DOUBLE_MACROS) ? word : span_at(words, at + length));
}

/* The key of each match in the side's code. */
static Strings matches_in(const SideCode *side, Match *match, Arena *arena)
{
    Strings keys = {0};
    for (size_t i = 0; i < side->source_count; i++) {
        Span words = side->sources[i].words;
        for (size_t at = 0; at < words.count; at++)
            if (match(words, at))
                strings_add(&keys, arena, key_of(words, at, match(words, at)).text);
    }
    return keys;
}

/* Gives `length`, or 0 if the type is a pointer's or in sizeof. Those describe buffers, and stay.
 */
static size_t type_of_value(Span words, size_t at, size_t length)
{
    size_t next = at + length + span_is(words, at + length, "const");
    return token_among(span_at(words, next), "* & double") || span_is(words, at - 2, "sizeof")
               ? 0
               : length;
}

/* A literal that is only stored or cast does not count, since the compiler converts it. */
static size_t match_double(Span words, size_t at)
{
    const char *word = words.items[at];
    if (same_string(word, "double"))
        return type_of_value(words, at, 1);
    bool is_literal = isdigit((unsigned char)word[*word == '.']) && !strpbrk(word, "xX") &&
                      strpbrk(word, ".eE") && strchr("0123456789.", word[strlen(word) - 1]);
    bool is_stored = span_is(words, at - 1, "=") && token_among(span_at(words, at + 1), "; ,");
    bool is_cast = span_is(words, at - 1, ")") && span_is(words, at - 2, "float");
    return (is_literal || token_among(word, DOUBLE_MACROS)) && !is_stored && !is_cast;
}

static size_t match_wide(Span words, size_t at)
{
    size_t length = 1;
    if (!token_among(words.items[at], WIDE) || span_is(words, at - 1, "long"))
        return 0;
    while (token_among(span_at(words, at + length), "long int"))
        length++;
    return type_of_value(words, at, length);
}

/* A kernel's parameter must keep the size of its argument, so a variable takes over its name. */
static void retype(Change *change, size_t at, size_t length, const char *type)
{
    const ReachedCode *code = change->code;
    const Declaration *kernel = code_function_at(code, at);
    if (!kernel || kernel->kind != DECLARES_KERNEL || at >= code_index(code, kernel->body)) {
        change_replace(change, at, length, "%s", type);
        return;
    }
    for (const Written *each = change_parameters(change); each->kernel; each++)
        if (at >= code_index(code, each->type) && at <= each->name)
            change_shadow(change, each,
                          each->declared->type.scalar == SCALAR_ULONG ? "unsigned" : type, NULL);
}

static void narrow_one(Change *change, size_t at, size_t length)
{
    const char *word = change->code->words.items[at];
    if (token_among(word, WIDE))
        retype(change, at, length, token_among(word, UNSIGNED_WIDE) ? "unsigned" : "int");
    else if (same_string(word, "double"))
        retype(change, at, length, "float");
    else
        change_replace(change, at, 1, is_identifier(word) ? "(float)%s" : "%sf", word);
}

/* Narrows each instance that the other side lacks, if this one has more of them. */
static void narrow(Change *change, Match *match, const char *what, const char *action)
{
    Span words = change->code->words;
    Strings others = matches_in(change->other, match, change->arena);
    size_t own = matches_in(change->own, match, change->arena).count;
    for (size_t at = 0; own > others.count && at < words.count; at++)
        if (match(words, at) && !strings_contain(&others, key_of(words, at, match(words, at)).text))
            narrow_one(change, at, match(words, at));
    if (change->edit_count)
        change_differs(
            change, label_printf("has %s in %zu place%s", what, own, own > 1 ? "s" : "").text,
            others.count ? label_printf("has one in %zu", others.count).text : "has none", action);
}

/* Where the side first passes the case's value of this name; or else the end of its bindings. */
static const Binding *value_named(const SideCode *side, const char *name)
{
    const Binding *at = side->bindings;
    while (at->argument &&
           !(name && at->argument->kind == ARGUMENT_VALUE && same_string(at->argument->name, name)))
        at++;
    return at;
}

/* A case's sides have the same buffers and values, each in its own types. */
static void take_others_types(Change *change)
{
    for (const Binding *at = change->own->bindings; at->argument; at++) {
        Argument *own = &change_call(change, at->launch)->arguments[at->position];
        const Argument *value = value_named(change->other, own->name)->argument;
        if (own->kind == ARGUMENT_BUFFER)
            own->type = change->other->side.buffers[own->buffer].type;
        else if (own->kind == ARGUMENT_VALUE && value)
            *own = *value;
    }
    change->side.buffers = change->other->side.buffers;
}

/* For a side that holds in double what the other holds in float. */
void propose_precision(Change *change)
{
    Span words = change->code->words;
    if (!change->own->side.types_vary || !side_code_takes_doubles(change->own) ||
        side_code_takes_doubles(change->other))
        return;
    for (size_t at = 0; at < words.count; at++)
        if (token_among(words.items[at], "double double2 double3 double4 double8 double16"))
            change_replace(change, at, 1, "float%s", words.items[at] + strlen("double"));
        else if (match_double(words, at))
            narrow_one(change, at, 1);
    take_others_types(change);
    change_differs(change, "has buffers of double", "holds them in float",
                   "hold the data in float, and compute in it");
}

void propose_single(Change *change)
{
    if (!side_code_takes_doubles(change->own))
        narrow(change, match_double, "a double literal or variable",
               "end each literal in f, and declare each variable float");
}

void propose_narrow(Change *change)
{
    narrow(change, match_wide, "a 64-bit integer",
           "use a 32-bit integer, if it holds the values at every size");
}

/* Only on NVIDIA. Other compilers, such as PoCL's, need get_global_id in order to vectorise. */
void propose_no_offset(Change *change)
{
    Span words = change->code->words;
    if (!has_ptx(&change->own->figures) || side_code_has(change->other, "get_global_id"))
        return;
    for (size_t at = 0; at < words.count; at++) {
        if (!span_is(words, at, "get_global_id") || !span_is(words, at + 1, "(") ||
            !span_is(words, at + 3, ")"))
            continue;
        const char *axis = words.items[at + 2];
        change_replace(change, at, 4, "(get_group_id(%s) * get_local_size(%s) + get_local_id(%s))",
                       axis, axis, axis);
        change_differs(change, "calls get_global_id, which adds the launch's offset", "does not",
                       "compute the index from the group's and the local one");
    }
}

/* The parameter's argument, if every launch gives it the same 32-bit integer, which is not
 * negative. */
static const Argument *fixed_argument(const Change *change, const Written *parameter,
                                      int32_t *value)
{
    const Argument *found = NULL;
    for (const Binding *at = change->own->bindings; at->argument; at++) {
        const Argument *given = at->argument;
        if (!written_takes(parameter, at))
            continue;
        if (given->kind != ARGUMENT_VALUE || given->size != sizeof *value ||
            (given->type.scalar != SCALAR_INT && given->type.scalar != SCALAR_UINT) ||
            (found && memcmp(given->bytes, value, sizeof *value) != 0))
            return NULL;
        found = given;
        memcpy(value, given->bytes, sizeof *value);
    }
    return found && *value >= 0 ? found : NULL;
}

/* A macro of that value which a function uses. Unless `name` is NULL, it must have that name. */
static const char *macro_for(const ReachedCode *code, int32_t value, const char *name)
{
    for (size_t at = 0; at < code->words.count; at++) {
        const char *word = code->words.items[at];
        if (!is_identifier(word) || (name && strcasecmp(word, name) != 0))
            continue;
        const Declaration *macro = parsed_macro(&code->parsed, word);
        if (!macro || macro->takes_arguments || !code_function_at(code, at))
            continue;
        bool bracketed = macro->body.count == 3 && span_is(macro->body, 0, "(");
        if ((bracketed || macro->body.count == 1) &&
            span_is(macro->body, bracketed, label_printf("%" PRId32, value).text))
            return macro->name;
    }
    return NULL;
}

/* Compiles in each argument's value that the other side has as a macro. */
void propose_constants(Change *change)
{
    Arena *arena = change->arena;
    Strings fixed = {0}, macros = {0};
    for (const Written *each = change_parameters(change); each->kernel; each++) {
        const char *name = each->declared->name;
        int32_t value = 0;
        const Argument *argument = fixed_argument(change, each, &value);
        if (!argument || !span_has(each->kernel->body, name))
            continue;
        const char *macro = macro_for(change->other_code, value,
                                      value_named(change->other, argument->name)->parameter->name);
        macro = macro ? macro : macro_for(change->other_code, value, name);
        if (!macro || macro_for(change->code, value, macro))
            continue;
        change_shadow(change, each, span_text(each->type, arena),
                      label_printf("%" PRId32, value).text);
        if (!strings_contain(&fixed, name))
            strings_add(&fixed, arena, name);
        if (!strings_contain(&macros, macro))
            strings_add(&macros, arena, macro);
    }
    if (fixed.count)
        change_differs(
            change, arena_printf(arena, "takes %s at run time", strings_join(&fixed, ", ", arena)),
            arena_printf(arena, "has the same as a macro, %s", strings_join(&macros, ", ", arena)),
            "give the compiler the value, as with -D");
}

void propose_fast_functions(Change *change)
{
    static const char *const NAMES[] = {"sin",   "cos", "tan",  "exp",
                                        "exp10", "log", "log2", "log10"};
    Span words = change->code->words;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Label fast[] = {label_printf("__%sf", NAMES[i]), label_printf("native_%s", NAMES[i])};
        ONE_ROW_PER_API(fast);
        Label plain = label_printf("%s %sf", NAMES[i], NAMES[i]);
        const char *others = fast[side_api(change->other)].text;
        if (!side_code_has(change->other, others) || side_code_has(change->other, plain.text))
            continue;
        for (size_t at = 0; at < words.count; at++) {
            if (!token_among(words.items[at], plain.text) || !span_is(words, at + 1, "("))
                continue;
            change_replace(change, at, 1, "%s", fast[side_api(change->own)].text);
            change_differs(
                change, label_printf("calls %s", words.items[at]).text,
                label_printf("calls %s", others).text,
                "call the hardware's less accurate function wherever the other side does");
        }
    }
}
