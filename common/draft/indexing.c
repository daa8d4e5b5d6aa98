#include "draft/parts.h"

#include <string.h>

/* How many tokens at `at` spell the item's number in a flat launch, or 0. */
static size_t item_number_length(Span span, size_t at)
{
    static const char *const SPELLINGS[] = {"get_global_id(0)", "blockIdx.x*blockDim.x+threadIdx.x",
                                            "blockDim.x*blockIdx.x+threadIdx.x",
                                            "threadIdx.x+blockIdx.x*blockDim.x",
                                            "threadIdx.x+blockDim.x*blockIdx.x"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        const char *rest = SPELLINGS[i];
        size_t end = at;
        while (*rest && end < span.count && starts_with(rest, span.items[end]))
            rest += strlen(span.items[end++]);
        if (!*rest)
            return end - at;
    }
    return 0;
}

bool indexing_is_item(const Indexing *indexing, Span index)
{
    return index.count && ((index.count == 1 && span_is(index, 0, indexing->item)) ||
                           item_number_length(index, 0) == index.count);
}

/* `at` is a later use of the variable. One that a `for` declares may step, under its bound. */
static void note_item(Span body, size_t at, bool may_step, Indexing *indexing)
{
    const char *before = span_at(body, at - 1), *after = span_at(body, at + 1);
    bool is_bound = token_among(before, "( ;") && token_among(after, "< >=") &&
                    token_among(span_at(body, at + 3), ") ;");
    bool steps = may_step && span_is(body, at + 1, "+=");
    if (is_bound && !indexing->bound)
        indexing->bound = span_at(body, at + 2);
    else if (!steps)
        indexing->is_unclear |=
            token_among(before, "< > <= >= ++ --") ||
            token_among(after, "< > <= >= = += -= *= /= %= &= |= ^= <<= >>= ++ --");
}

Indexing indexing_read(Span body)
{
    Indexing indexing = {.item = ""};
    bool is_numbered = false, may_step = false;
    size_t branches = 0;
    for (size_t i = 0; i < body.count; i++) {
        size_t length = item_number_length(body, i), end = i + length;
        if (length && !*indexing.item && span_is(body, i - 1, "=") && span_is(body, end, ";")) {
            indexing.item = span_at(body, i - 2);
            may_step = span_is(body, end + 1, indexing.item) && span_is(body, end + 2, "<");
        } else if (length) {
            indexing.is_unclear |= !span_is(body, i - 1, "[");
        } else if (span_is(body, i, indexing.item)) {
            note_item(body, i, may_step, &indexing);
        } else {
            indexing.sees_groups |= token_among(
                body.items[i], "threadIdx blockIdx get_global_id get_local_id get_group_id");
            branches += token_among(body.items[i], "if else for while switch");
        }
        is_numbered |= length > 0;
        i += length ? length - 1 : 0;
    }
    indexing.is_unclear |= !is_numbered;
    indexing.branches = branches > (indexing.bound ? 1 : 0);
    return indexing;
}
