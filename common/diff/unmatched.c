/* What the receipts with no match mean. Some need none, some show that the second program receives
 * less, and the rest leave the verdict open. */
#include "diff/receipts.h"

#include "base/numbers.h"
#include "capture/format.h"
#include "diff/summary.h"

#include <stdlib.h>

/* As in "In CUDA, 4 KiB of out is downloaded after launch 3". */
static const char *receipt_phrase(Diff *diff, size_t side, const Receipt *receipt)
{
    const Operand *operand = receipt->writer.operand;
    const char *name = !operand        ? "data"
                       : operand->pair ? buffer_name(operand->pair)
                                       : operand->name;
    return arena_printf(&diff->arena, "In %s, %s of %s is %s", diff->titles[side],
                        format_bytes(receipt->size).text, name,
                        receipt->download
                            ? label_printf("downloaded after launch %u", receipt->after).text
                            : "left on the device");
}

/* Says why the first of one side's remaining receipts was not compared. */
static void note_uncompared(DiffSearch *search, size_t side, const Pending pending[2])
{
    Diff *diff = search->diff;
    Receipt *own = pending[side].items[0];
    const char *code = "download-not-compared", *other = diff->titles[!side];
    Label why = label_printf("nothing in %s matches it", other);
    Difference difference = receipt_against_rival(search, own);
    if (!own->bytes || (pending[!side].count && !pending[!side].items[0]->bytes)) {
        code = "download-not-kept";
        why = label_printf("too little data was kept to compare it");
    } else if (difference_is_untyped(&difference)) {
        code = "type-unknown";
        why = label_printf("its bytes differ in %s. Their type is unknown, so this may be rounding",
                           other);
    } else if (difference.gap.beyond) {
        why = label_printf("what is most like it in %s has other values, and may be something else",
                           other);
    } else if (own->compared) {
        why = label_printf("%s has only %s of it", other, format_bytes(own->compared).text);
    }
    size_t count = pending[side].count;
    notes_add(&search->tally.uncompared, &diff->arena, NOTE_WARNING, code, "%s, and %s.%s",
              receipt_phrase(diff, side, own), why.text,
              count > 1 ? label_printf(" In all, %zu were not compared.", count).text : "");
}

/* Whether a hash is that of nothing but one of the NaNs that devices make. */
static bool is_hash_of_nans(const Content *content)
{
    static const uint64_t NANS[] = {0x7fc000007fc00000, 0xffc00000ffc00000, 0x7fffffff7fffffff,
                                    0x7ff8000000000000, 0xfff8000000000000, 0x7fff7fff7fff7fff};
    size_t count = content->size / sizeof *NANS + 1;
    uint64_t *words = malloc(count * sizeof *words);
    bool found = false;
    for (size_t kind = 0; words && kind < COUNT_OF(NANS) && !found; kind++) {
        for (size_t i = 0; i < count; i++)
            words[i] = NANS[kind];
        found = content_hash(0, words, content->size) == content->hash;
    }
    free(words);
    return found;
}

/* Bytes of an unknown type are read as floats. `tried` is the size of the last hash that was. */
static bool is_all_nan(const Receipt *own, uint64_t *tried)
{
    const char *bytes = own->bytes ? own->bytes : own->last_kept;
    Type type = type_is_known(receipt_type(own)) ? receipt_type(own) : type_of(SCALAR_FLOAT, 1);
    Arrays arrays = arrays_of((const char *[]){bytes, bytes}, (uint64_t[]){own->size, own->size},
                              (Type[]){type, type});
    arrays.earlier[0] = arrays.earlier[1] = own->initial;
    if (bytes && arrays_are_nan(arrays))
        return true;
    if (own->bytes || !own->content || *tried == own->size || !scalar_is_real(type.scalar))
        return false;
    *tried = own->size;
    return is_hash_of_nans(own->content);
}

/* It goes backwards, since values that have become NaN stay so. */
static void note_nan(DiffSearch *search, size_t side, const Receipts *receipts)
{
    Notes *notes = &search->tally.uncompared;
    uint64_t tried = 0;
    for (size_t i = receipts->count; i-- > 0 && !notes_find(notes, "outputs-all-nan");) {
        Receipt own = receipts->items[i];
        own.compared = 0;
        if (own.size && is_all_nan(&own, &tried))
            notes_add(notes, &search->diff->arena, NOTE_WARNING, "outputs-all-nan",
                      "%s, and no value that was computed there is a number: they are NaN.",
                      receipt_phrase(search->diff, side, &own));
    }
}

/* What no kernel computed needs no match, unless the other program has something in its place. */
static void excuse_uncomputed(DiffSearch *search, const Receipts receipts[2], Arena *arena)
{
    uint64_t bytes = 0;
    for (size_t side = 0; side < 2; side++) {
        bool is_alone = receipts_pending(&receipts[!side], arena).count == 0;
        for (size_t i = 0; i < receipts[side].count; i++) {
            Receipt *own = &receipts[side].items[i];
            if ((own->compared || is_alone) &&
                receipt_is_untouched(own, own->compared, bytes_left(own))) {
                bytes += side ? 0 : bytes_left(own);
                own->size = own->compared;
            }
        }
    }
    if (bytes)
        strings_printf(&search->tally.remarks, &search->diff->arena,
                       "Only %s receives %s that no kernel changed.", search->diff->titles[0],
                       format_bytes(bytes).text);
}

/* Whether the first program computed these values too, or they come from a kernel that it lacks.
 * More turns of a kernel, or a larger problem, may be the fault itself. */
static bool is_extra_look(const DiffSearch *search, const Receipt *own)
{
    const Diff *diff = search->diff;
    uint32_t number = own->writer.number, partner = diff->partners[1][number];
    if (!own->writer.operand)
        return false;
    if (!partner)
        return own->download && !own->compared &&
               !kernel_of(&diff->kernels[1], diff_launch(diff, 1, number))->pair;
    return own->writer.buffer && search_agreed(search, partner) &&
           (!own->match ||
            (own->match->allocation && own->match->allocation->size >= own->allocation->size));
}

/* Lists what only the second receives, once all that the first received has a match. */
static void list_extras(DiffSearch *search, Pending extras)
{
    const Receipt *shown = NULL;
    uint64_t bytes = 0;
    size_t count = 0;
    for (Receipt **own = extras.items; own < extras.items + extras.count; own++) {
        if (!is_extra_look(search, *own))
            continue;
        shown = shown ? shown : *own;
        bytes += bytes_left(*own);
        count++;
        (*own)->compared = (*own)->size;
    }
    if (shown)
        strings_printf(&search->tally.remarks, &search->diff->arena,
                       "Only %s receives a further %s, in %zu download%s. %s%s.",
                       search->diff->titles[1], format_bytes(bytes).text, count,
                       count == 1 ? "" : "s", receipt_phrase(search->diff, 1, shown),
                       count == 1 ? "" : ", for one");
}

/* Whether the second program received the same values through another download. */
static bool is_repeat(const Receipts *receipts, const Receipt *own)
{
    for (const Receipt *other = receipts->items; other < receipts->items + receipts->count; other++)
        if (other != own && other->compared && other->content && own->content &&
            same_content(other->content, own->content))
            return true;
    return false;
}

/* Whether the second program has the same buffer, and surely left these values in it unread or
 * never computed them. Partial results from other groups are no such thing. Nor is memory that the
 * first only shares or maps, since it may read less of that. */
static bool is_missed(const Diff *diff, const Receipts *receipts, const Receipt *own)
{
    const BufferPair *buffer = own->writer.buffer;
    if (!own->download || own->download->flags & EVENT_SHARED || !buffer || own->is_uncomputed)
        return false;
    const Receipt *match = own->match;
    if (!match)
        return buffer->is_certain && !is_repeat(receipts, own);
    bool is_partial = receipt_is_by_group(diff, 0, own) && receipt_is_by_group(diff, 1, match);
    return match->writer.buffer == buffer && !is_partial &&
           (!(own->download->flags & EVENT_MAPPED) ||
            match->allocation->size < own->allocation->size);
}

static bool is_whole(const Recording *recording)
{
    for (size_t i = 0; i < recording->notes.count; i++)
        if (recording->notes.items[i].severity == NOTE_WARNING)
            return false;
    return true;
}

static Divergence find_shortfall(Diff *diff, const Receipts *receipts, const Pending pending[2])
{
    enum { MOST_TRIED = 64 };
    if (pending[1].count || !is_whole(diff->recordings[0]) || !is_whole(diff->recordings[1]))
        return (Divergence){0};
    for (size_t i = 0; i < pending[0].count && i < MOST_TRIED; i++) {
        const Receipt *own = pending[0].items[i];
        if (!is_missed(diff, receipts, own))
            continue;
        uint32_t partner = diff->partners[0][own->writer.number];
        const Event *other =
            own->match && own->match->download
                ? own->match->download
                : diff_launch(diff, 1,
                              partner ? partner : (uint32_t)diff->recordings[1]->launch_count);
        const char *unlike = NULL;
        if (partner) {
            LaunchPair pair = diff_launch_pair(diff, own->writer.number);
            unlike = launches_unlike(diff, &pair, &diff->arena);
        }
        return (Divergence){
            {own->download, other},
            partner ? CULPRIT_DOWNLOAD : CULPRIT_UNPAIRED,
            .output.buffer = own->writer.buffer,
            .shortfall = arena_printf(&diff->arena, "%s, and %s receives %s%s of it.%s%s",
                                      receipt_phrase(diff, 0, own), diff->titles[1],
                                      own->compared ? "only " : "",
                                      own->compared ? format_bytes(own->compared).text : "none",
                                      unlike ? " " : "", unlike ? unlike : "")};
    }
    return (Divergence){0};
}

Divergence unmatched_judge(DiffSearch *search, const Receipts receipts[2], Arena *arena)
{
    LaunchCounts *tally = &search->tally;
    excuse_uncomputed(search, receipts, arena);
    Pending pending[2] = {receipts_pending(&receipts[0], arena)};
    if (pending[0].count == 0)
        list_extras(search, receipts_pending(&receipts[1], arena));
    pending[1] = receipts_pending(&receipts[1], arena);
    tally->compared = tally->bytes = 0;
    for (const Receipt *own = receipts->items; own < receipts->items + receipts->count; own++) {
        tally->compared += own->size && !bytes_left(own);
        tally->bytes += own->compared;
    }
    Divergence found = find_shortfall(search->diff, &receipts[0], pending);
    if (found.events[0])
        return found;
    if (pending[0].count || pending[1].count)
        note_uncompared(search, pending[0].count == 0, pending);
    for (size_t side = 0; side < 2; side++)
        note_nan(search, side, &receipts[side]);
    return found;
}
