/* Experiments on the types that a kernel computes in, and on what its compiler knows. */
#include "explain/experiments.h"

#include "base/phrase.h"
#include "explain/conditions.h"
#include "explain/inspection.h"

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

static size_t count_in(const SideCode *side, Match *match)
{
    size_t count = 0;
    for (size_t i = 0; i < side->source_count; i++)
        for (size_t at = 0; at < side->sources[i].code.words.count; at++)
            count += match(side->sources[i].code.words, at) > 0;
    return count;
}

/* A literal by its value, and a declaration by its name. */
static Label key_of(Span words, size_t at, size_t length)
{
    const char *word = words.items[at];
    if (!is_identifier(word))
        return label_printf("%a", strtod(word, NULL));
    return label_printf("%s",
                        token_among(word, DOUBLE_MACROS) ? word : span_at(words, at + length));
}

static bool other_has_it(const Change *change, Match *match, size_t word, size_t length)
{
    Label key = key_of(change->code->words, word, length);
    for (size_t i = 0; i < change->other->source_count; i++) {
        Span words = change->other->sources[i].code.words;
        for (size_t at = 0; at < words.count; at++)
            if (match(words, at) && same_string(key_of(words, at, match(words, at)).text, key.text))
                return true;
    }
    return false;
}

/* A pointer's type is that of its buffer, and stays. */
static size_t type_of_value(Span words, size_t at, size_t length)
{
    size_t next = at + length + span_is(words, at + length, "const");
    return token_among(span_at(words, next), "* & double") || span_is(words, at - 2, "sizeof")
               ? 0
               : length;
}

/* One that is only stored, or cast, is converted by the compiler. */
static size_t match_double(Span words, size_t at)
{
    const char *word = words.items[at], *last = word + strlen(word) - 1;
    if (same_string(word, "double"))
        return type_of_value(words, at, 1);
    bool is_literal = isdigit((unsigned char)word[*word == '.']) && !strpbrk(word, "xX") &&
                      strpbrk(word, ".eE") && (isdigit((unsigned char)*last) || *last == '.');
    bool is_stored = span_is(words, at - 1, "=") && token_among(span_at(words, at + 1), "; ,") &&
                     !token_among(span_at(words, at - 2), "+ - * /");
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

/* A kernel's parameter keeps its size, since the argument does. */
static void retype(Change *change, size_t at, size_t length, const char *type)
{
    const Code *code = change->code;
    const Function *function = code_function_at(code, at);
    if (!function || !function->is_kernel || at >= code_index(code, function->body)) {
        change_replace(change, at, length, type);
        return;
    }
    for (Span list = function->parameters; list.count;) {
        Span parameter = span_take_item(&list);
        if (parameter.count && at >= code_index(code, parameter) &&
            at < code_index(code, parameter) + parameter.count)
            change_shadow(change, function, parameter,
                          span_is(code->words, at - 1, "unsigned") ? "unsigned" : type, NULL);
    }
}

static void narrow_one(Change *change, size_t at, size_t length)
{
    const char *word = change->code->words.items[at];
    if (token_among(word, WIDE))
        retype(change, at, length, token_among(word, UNSIGNED_WIDE) ? "unsigned" : "int");
    else if (same_string(word, "double"))
        retype(change, at, length, "float");
    else
        change_replace(
            change, at, 1,
            arena_printf(change->arena, is_identifier(word) ? "(float)%s" : "%sf", word));
}

/* Narrows each instance that the other side lacks, if this one has more of them. */
static void narrow(Change *change, Match *match, const char *what, const char *action)
{
    size_t own = count_in(change->own, match), other = count_in(change->other, match);
    for (size_t at = 0; own > other && at < change->code->words.count; at++) {
        size_t length = match(change->code->words, at);
        if (length && !(other && other_has_it(change, match, at, length)))
            narrow_one(change, at, length);
    }
    if (!change->edit_count)
        return;
    change_differs(change,
                   label_printf("has %s in %zu place%s", what, own, own > 1 ? "s" : "").text,
                   other ? label_printf("has one in %zu", other).text : "has none");
    change->action = action;
}

void change_double_literal(Change *change, size_t word)
{
    if (match_double(change->code->words, word))
        narrow_one(change, word, 1);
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

/* Elsewhere the sum would only hide the work-item's index from the compiler. */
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
        change_replace(change, at, 4,
                       arena_printf(change->arena,
                                    "(get_group_id(%s) * get_local_size(%s) + get_local_id(%s))",
                                    axis, axis, axis));
        change_differs(change, "calls get_global_id, which adds the launch's offset", "does not");
        change->action = "compute the index from the group's and the local one";
    }
}

static bool integer_of(const Argument *argument, int64_t *value)
{
    int32_t narrow_value;
    if (argument->kind != ARGUMENT_VALUE || argument->struct_name ||
        argument->size != sizeof narrow_value ||
        (argument->type.scalar != SCALAR_INT && argument->type.scalar != SCALAR_UINT))
        return false;
    memcpy(&narrow_value, argument->bytes, sizeof narrow_value);
    *value = narrow_value;
    return narrow_value >= 0;
}

/* The argument at that position, if every launch of the kernel gives it the same integer. */
static const Argument *fixed_argument(const Change *change, const Function *kernel, size_t position,
                                      int64_t *value)
{
    const Argument *found = NULL;
    for (size_t i = 0; i < change->own->kernels.count; i++) {
        const KernelCall *call = &change->own->kernels.items[i]->call;
        int64_t given;
        if (!change_launches(change, i, kernel))
            continue;
        if (position >= call->argument_count || !integer_of(&call->arguments[position], &given) ||
            (found && given != *value))
            return NULL;
        found = &call->arguments[position];
        *value = given;
    }
    return found;
}

/* The name of the parameter that takes the value on the other side; or NULL. */
static const char *other_name(const Change *change, const char *value)
{
    for (size_t i = 0; i < change->other->kernels.count; i++) {
        const KernelCall *call = &change->other->kernels.items[i]->call;
        const Function *kernel = code_kernel(change->other_code, call->kernel);
        for (size_t j = 0; j < call->argument_count && kernel; j++) {
            Span parameter = function_parameter(kernel, j);
            if (same_string(call->arguments[j].name, value) && parameter.count)
                return span_at(parameter, parameter_name(parameter));
        }
    }
    return NULL;
}

/* A macro of that value which the code's functions use; of that name too, unless it is NULL. */
static const char *macro_for(const Code *code, int64_t value, const char *name)
{
    for (const Function *function = code->functions;
         function < code->functions + code->function_count; function++)
        for (size_t at = 0; at < function->body.count; at++) {
            const Definition *macro =
                macro_find(&code->lexed.definitions, function->body.items[at]);
            if (!macro || (name && strcasecmp(macro->name, name) != 0))
                continue;
            bool bracketed = macro->body.count == 3 && span_is(macro->body, 0, "(");
            if ((bracketed || macro->body.count == 1) &&
                same_string(macro->body.items[bracketed], label_printf("%" PRId64, value).text))
                return macro->name;
        }
    return NULL;
}

void propose_constants(Change *change)
{
    const Code *code = change->code;
    Arena *arena = change->arena;
    Strings fixed = {0}, macros = {0};
    for (const Function *kernel = code->functions; kernel < code->functions + code->function_count;
         kernel++)
        for (size_t i = 0; kernel->is_kernel && function_parameter(kernel, i).count; i++) {
            Span parameter = function_parameter(kernel, i);
            size_t at = parameter_name(parameter);
            int64_t value = 0;
            const Argument *argument = fixed_argument(change, kernel, i, &value);
            const char *name = span_at(parameter, at);
            if (!argument || at == 0 || !span_has(kernel->body, name))
                continue;
            const char *theirs = other_name(change, argument->name);
            const char *macro = macro_for(change->other_code, value, theirs);
            macro = macro ? macro : macro_for(change->other_code, value, name);
            if (!macro || macro_for(code, value, macro))
                continue;
            change_shadow(change, kernel, parameter, span_text(span_part(parameter, 0, at), arena),
                          label_printf("%" PRId64, value).text);
            if (!strings_contain(&fixed, name))
                strings_add(&fixed, arena, name);
            if (!strings_contain(&macros, macro))
                strings_add(&macros, arena, macro);
        }
    if (!fixed.count)
        return;
    change_differs(
        change, arena_printf(arena, "takes %s at run time", strings_join(&fixed, ", ", arena)),
        arena_printf(arena, "has the same as a macro, %s", strings_join(&macros, ", ", arena)));
    change->action = "give the compiler the value, as with -D";
}

void propose_fast_functions(Change *change)
{
    static const char *const NAMES[] = {"sin",   "cos", "tan",  "exp",
                                        "exp10", "log", "log2", "log10"};
    Span words = change->code->words;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Label fast[API_COUNT] = {label_printf("__%sf", NAMES[i]),
                                 label_printf("native_%s", NAMES[i])};
        Label plain = label_printf("%s %sf", NAMES[i], NAMES[i]);
        const char *others = fast[side_api(change->other)].text;
        if (!side_code_has(change->other, others) || side_code_has(change->other, plain.text))
            continue;
        for (size_t at = 0; at < words.count; at++) {
            if (!token_among(words.items[at], plain.text) || !span_is(words, at + 1, "("))
                continue;
            change_replace(change, at, 1, fast[side_api(change->own)].text);
            change_differs(change, label_printf("calls %s", words.items[at]).text,
                           label_printf("calls %s", others).text);
            change->action =
                "call the hardware's less accurate function wherever the other side does";
        }
    }
}
