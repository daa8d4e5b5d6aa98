#include "explain/index_use.h"

#include "base/phrase.h"

#include <string.h>

enum { MOST_PASSES = 8 }; /* each follows a value through one more macro or function */

static const char LOCAL_KEYWORDS[] = "__shared__ __local local";

static const struct {
    const char *function, *variable;
    Inputs inputs;
} TERMS[] = {{"get_group_id", "blockIdx", GROUP_INDEX},  {"get_local_id", "threadIdx", LOCAL_INDEX},
             {"get_local_size", "blockDim", GROUP_SIZE}, {"get_num_groups", "gridDim", GROUP_COUNT},
             {"get_global_id", NULL, GLOBAL_INDEX},      {"get_global_size", NULL, GLOBAL_SIZE}};

Inputs launch_term_at(Span words, size_t at, size_t *length)
{
    bool is_call = span_is(words, at + 1, "(");
    if (!is_call && !span_is(words, at + 1, "."))
        return 0;
    for (size_t i = 0; i < COUNT_OF(TERMS); i++) {
        if (!span_is(words, at, is_call ? TERMS[i].function : TERMS[i].variable))
            continue;
        size_t axis = (size_t)(*span_at(words, at + 2) - (is_call ? '0' : 'x'));
        *length = is_call ? span_close(words, at + 1) + 1 - at : 3;
        return axis < AXES ? on_axis(TERMS[i].inputs, axis) : TERMS[i].inputs * 0x111;
    }
    return 0;
}

Span expression_at(Span words, size_t at)
{
    size_t end = at;
    for (; end < words.count && !token_among(words.items[end], ", ; ) ] }"); end++)
        if (token_among(words.items[end], "( [ {"))
            end = span_close(words, end);
    return span_part(words, at, end);
}

size_t statement_end(Span words, size_t at)
{
    while (token_among(span_at(words, at), "if for while") || *span_at(words, at) == '#')
        at = *words.items[at] == '#' ? at + 1 : span_close(words, at + 1) + 1;
    size_t last = span_is(words, at, "{") ? span_close(words, at)
                                          : at + span_find(span_part(words, at, words.count), ";");
    return last < words.count ? last + 1 : words.count;
}

Span statement_around(Span words, size_t at)
{
    size_t first = at;
    while (first > 0 && !token_among(words.items[first - 1], "; { }"))
        first--;
    return span_until(span_part(words, first, words.count), "; { }");
}

bool declares_local_array(Span statement)
{
    Span declared = span_from(span_until(statement, "= ("), LOCAL_KEYWORDS);
    return span_has(declared, "[") && !span_has(statement, "extern");
}

static struct Derived *find_derived(const IndexUse *use, const char *name)
{
    for (size_t i = 0; i < use->derived_count; i++)
        if (same_string(use->derived[i].name, name))
            return &use->derived[i];
    return NULL;
}

Inputs index_use_inputs(const IndexUse *use, Span words)
{
    Inputs inputs = 0;
    for (size_t at = 0, length; at < words.count; at++) {
        const struct Derived *name =
            token_among(span_at(words, at - 1), ". ->") ? NULL : find_derived(use, words.items[at]);
        inputs |= launch_term_at(words, at, &length) | (name ? name->inputs : 0);
    }
    return inputs;
}

/* Returns true if that is news. */
static bool derive(IndexUse *use, const char *name, Span value, bool reaches_memory, Arena *arena)
{
    Inputs inputs = index_use_inputs(use, value);
    struct Derived *known = find_derived(use, name);
    if (!inputs || (known && !(inputs & ~known->inputs)))
        return false;
    known = known ? known : ARENA_PUSH(arena, use->derived, use->derived_count);
    *known =
        (struct Derived){name, known->inputs | inputs, known->reaches_memory || reaches_memory};
    return true;
}

static bool is_assigned(Span words, size_t at)
{
    return token_among(span_at(words, at + 1), "= += -= *=") && is_identifier(words.items[at]) &&
           !token_among(span_at(words, at - 1), ". ->");
}

static bool derive_in(IndexUse *use, const Declaration *each, Arena *arena)
{
    bool news = false;
    for (size_t at = 0; at < each->text.count; at++)
        if (is_assigned(each->text, at))
            news |=
                derive(use, each->text.items[at], expression_at(each->text, at + 2), false, arena);
    if (each->kind == DECLARES_MACRO || each->kind == DECLARES_FUNCTION)
        news |= derive(use, without_namespaces(each->name), each->body,
                       span_has(each->body, "[ ->"), arena);
    return news;
}

/* Whether one of the clauses compares the group's index on that axis with a bound that does not
 * depend on the launch. */
static bool has_bound(const IndexUse *use, Span condition, const char *comparisons, size_t axis)
{
    while (condition.count) {
        Span clause = span_until(condition, "&& || ;"), left = span_until(clause, comparisons);
        Span right = span_part(clause, left.count + 1, clause.count);
        if (right.count && !token_among(right.items[0], "< >") && !span_has(left, "% & [ ! ?") &&
            (index_use_inputs(use, left) & on_axis(GROUP_INDEX, axis)) &&
            !(index_use_inputs(use, right) & on_axis(GROUP_INDEX | GROUP_COUNT, axis)))
            return true;
        condition = span_part(condition, clause.count + 1, condition.count);
    }
    return false;
}

/* What decides the address, if the word at `at` may reach memory. */
static Span address_at(const IndexUse *use, Span body, size_t at)
{
    const char *word = body.items[at];
    const struct Derived *name = find_derived(use, word);
    size_t length;
    if (token_among(span_at(body, at + 1), "[ ->") || (name && name->reaches_memory))
        return span_part(body, at, span_is(body, at + 1, "[") ? span_close(body, at + 1) : at + 1);
    if (same_string(word, "*") && token_among(span_at(body, at - 1), " = += -= ( , ; { } + - * /"))
        return expression_at(body, at);
    if (same_string(word, "*") && (at == 0 || span_is(body, at + 1, "(")) &&
        !is_identifier(span_at(body, at - 1)))
        return expression_at(body, at);
    if (span_is(body, at + 1, "(") && is_identifier(word) && !launch_term_at(body, at, &length) &&
        !token_among(word, "if for while switch return min max"))
        return span_part(body, at + 1, span_close(body, at + 1));
    return (Span){0};
}

static bool is_guarded(const IndexUse *use, Span body, size_t axis)
{
    bool has_guard = false;
    for (size_t at = 0, depth = 0; at < body.count; at++) {
        depth += (size_t)span_is(body, at, "{") - (size_t)span_is(body, at, "}");
        if (token_among(body.items[at], "if for while")) {
            size_t close = span_close(body, at + 1);
            Span condition = span_part(body, at + 2, close);
            bool returns = span_is(body, close + 1 + span_is(body, close + 1, "{"), "return");
            if (returns && depth == 0 && !token_among(span_at(body, at - 1), ") else") &&
                !span_has(condition, "&&") && has_bound(use, condition, ">= >", axis))
                return true;
            if (!span_has(condition, "||") && has_bound(use, condition, "< <=", axis) &&
                !span_is(body, close + 1, ";")) {
                has_guard = true;
                at = statement_end(body, at) - 1;
                continue;
            }
        }
        if (index_use_inputs(use, address_at(use, body, at)) & on_axis(GROUP_INDEX, axis))
            return false;
    }
    return has_guard;
}

static void judge_word(IndexUse *use, Span words, size_t at)
{
    bool is_assignment = is_assigned(words, at), is_subscript = span_is(words, at, "[");
    if (token_among(words.items[at], LOCAL_KEYWORDS))
        use->has_local_array |= declares_local_array(statement_around(words, at));
    use->cooperates |= token_among(words.items[at], LOCAL_KEYWORDS) ||
                       strstr(words.items[at], "barrier") || strstr(words.items[at], "_sync") ||
                       starts_with(words.items[at], "sub_group_") ||
                       starts_with(words.items[at], "work_group_");
    if (!is_assignment && !is_subscript)
        return;
    Span value = expression_at(words, at + 1 + is_assignment);
    Inputs inputs = index_use_inputs(use, value);
    bool steps =
        is_assignment && (span_is(words, at + 1, "+=") || span_is(value, 0, words.items[at]));
    for (size_t axis = 0; axis < AXES; axis++) {
        use->axes[axis].strides |=
            steps && (inputs & on_axis(GROUP_COUNT, axis)) && !span_has(value, "[") &&
            (index_use_inputs(use, span_part(words, at, at + 1)) & on_axis(GROUP_INDEX, axis));
        use->axes[axis].is_tiled |=
            (inputs & on_axis(GROUP_INDEX | GROUP_SIZE, axis)) == on_axis(GROUP_INDEX, axis) &&
            (is_subscript || span_has(value, "* <"));
    }
}

IndexUse index_use_read(const Parsed *parsed, const Declaration *kernel, Arena *arena)
{
    IndexUse use = {0};
    const char *name = kernel->name;
    const bool *reached = parsed_reach(parsed, &(Strings){&name, 1}, arena);
    for (size_t i = 0; i < parsed->declaration_count; i++)
        if (reached[i])
            *ARENA_PUSH(arena, use.reached, use.reached_count) = &parsed->declarations[i];
    for (size_t pass = 0, news = 1; news && pass < MOST_PASSES; pass++) {
        news = 0;
        for (size_t i = 0; i < use.reached_count; i++)
            news += derive_in(&use, use.reached[i], arena);
    }
    for (size_t i = 0; i < use.reached_count; i++)
        for (size_t at = 0; at < use.reached[i]->text.count; at++)
            judge_word(&use, use.reached[i]->text, at);
    for (size_t axis = 0; axis < AXES; axis++)
        use.axes[axis].is_guarded = is_guarded(&use, kernel->body, axis);
    return use;
}
