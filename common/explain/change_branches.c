/* An experiment on how a compiler treats a conditional sum, as in `if (a < b) count++;`. One
 * compiler keeps the branch, which the assembler turns into one predicated addition. Another
 * selects between two values, which makes each turn of the loop wait for two instructions of the
 * last. */
#include "explain/change.h"

#include "base/phrase.h"
#include "explain/ptx.h"

/* The update of a plain variable that is all that the `if` at this word does; or nothing. */
static Span conditional_update(Span words, size_t at)
{
    size_t end = statement_end(words, at), first = span_close(words, at + 1) + 1;
    bool has_braces = span_is(words, first, "{");
    Span update = span_part(words, first + has_braces, end - has_braces);
    size_t sign = token_among(span_at(update, 0), "++ --") ? 0 : 1;
    return is_identifier(span_at(update, 1 - sign)) &&
                   token_among(span_at(update, sign), "++ -- += -=") &&
                   span_find(update, "; [ (") == update.count - 1 && !span_is(words, end, "else")
               ? update
               : (Span){0};
}

/* An empty statement of assembly cannot be run speculatively, so the branch stays. */
void propose_kept_branches(Change *change)
{
    static const char *const KEYWORDS[] = {"asm", "__asm__"}; /* NVRTC has only the first */
    ONE_ROW_PER_API(KEYWORDS);
    Span words = change->code->words;
    size_t mine = mix_count(&change->own->figures, MIX_BRANCH);
    size_t theirs = mix_count(&change->other->figures, MIX_BRANCH);
    if (!change->is_slower || !mine || 2 * theirs < 3 * mine)
        return;
    for (size_t at = 0, loop_end = 0; at < words.count; at++) {
        if (at >= loop_end && token_among(words.items[at], "for while"))
            loop_end = statement_end(words, at);
        Span update =
            at < loop_end && span_is(words, at, "if") && code_function_at(change->code, at)
                ? conditional_update(words, at)
                : (Span){0};
        if (!update.count)
            continue;
        size_t first = (size_t)(update.items - words.items);
        bool has_braces = span_is(words, first - 1, "{");
        change_replace(change, first, 0, "%s%s volatile(\"\"); ", has_braces ? "" : "{ ",
                       KEYWORDS[side_api(change->own)]);
        if (!has_braces)
            change_replace(change, first + update.count - 1, 1, "; }");
        if (side_api(change->own) == API_OPENCL)
            change->trade = "Not every OpenCL compiler takes a statement of assembly.";
        change_differs(
            change,
            label_printf("has %zu branches in its PTX, and a conditional sum in a loop", mine).text,
            label_printf("has %zu branches", theirs).text,
            "keep the branch, with an empty statement of assembly in it");
    }
}
