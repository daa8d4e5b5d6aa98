/* Sets each byte that the first program received against one that the second did. The two may
 * split, order and shape their reads differently, so receipts are matched in rounds, from the
 * surest kind of match to the least sure. What is left over is a divergence, or is not compared. */
#include "diff/receipts.h"

#include "base/numbers.h"
#include "capture/format.h"
#include "diff/divergence.h"

#include <float.h>
#include <stdlib.h>

/* A counterpart is sought among this many receipts on either side of where it is expected. */
enum { REACH = 64 };

typedef enum { ROUND_SAME_HASH, ROUND_SAME_LENGTH, ROUND_ANY_LENGTH, ROUND_COUNT } Round;

/* One program's receipts that have bytes left to compare. */
typedef struct {
    Receipt **items;
    size_t count;
    uint64_t bytes;
} Pending;

/* The part of two receipts that would be compared next. */
typedef struct {
    Receipt *receipts[2];
    uint64_t sizes[2];
    Arrays arrays; /* their values are NULL unless both were kept */
    bool is_equal; /* by hashes */
} Overlap;

static uint64_t bytes_left(const Receipt *receipt)
{
    return receipt->size - receipt->compared;
}

/* Whether what is left lies past the end of the other program's buffer, no kernel changed it, and
 * it is no more than rounding a size up can add. */
static bool has_only_padding_left(const Receipt *own)
{
    return own->counterpart_ended && own->bytes && own->initial &&
           bytes_left(own) < own->compared &&
           memcmp(own->bytes + own->compared, own->initial + own->compared, bytes_left(own)) == 0;
}

static Pending pending_of(const Receipts *receipts, Arena *arena)
{
    Pending pending = {arena_allocate(arena, receipts->count, sizeof(Receipt *)), 0, 0};
    for (Receipt *own = receipts->items; own < receipts->items + receipts->count; own++)
        if (bytes_left(own)) {
            pending.items[pending.count++] = own;
            pending.bytes += bytes_left(own);
        }
    return pending;
}

/* Where in its allocation the bytes that are left begin. */
static uint64_t place_of(const Receipt *receipt)
{
    return receipt->offset + receipt->compared;
}

/* Of the bytes that are left. It is unknown if they do not begin with a whole value. */
static Type type_left(const Receipt *receipt)
{
    Type type = receipt->writer.type;
    bool is_flat = !type.field_count && type.lanes != 3;
    size_t step = is_flat ? scalar_size(type.scalar) : type_size(type);
    return (place_of(receipt) - receipt->writer.offset) % step == 0 && bytes_left(receipt) >= step
               ? type
               : type_of(SCALAR_UNKNOWN, 1);
}

static Overlap overlap_of(Receipt *a, Receipt *b)
{
    Overlap own = {.receipts = {a, b}};
    const uint64_t left[2] = {bytes_left(a), bytes_left(b)};
    if (a->content && b->content && a->size == b->size && a->compared == b->compared)
        own.is_equal = same_content(a->content, b->content);
    else if (a->memory && b->memory && place_of(a) == place_of(b))
        own.is_equal = same_content(a->memory, b->memory);
    const char *values[2] = {0};
    for (size_t side = 0; side < 2 && a->bytes && b->bytes; side++)
        values[side] = own.receipts[side]->bytes + own.receipts[side]->compared;
    if (!own.is_equal)
        own.arrays = arrays_of(values, left, (Type[]){type_left(a), type_left(b)});
    if (own.arrays.count == 0)
        own.arrays = arrays_of(values, left, (Type[2]){0});
    for (size_t side = 0; side < 2; side++)
        own.sizes[side] = own.arrays.count * type_size(own.arrays.types[side]);
    return own;
}

static bool covers_both(const Overlap *overlap)
{
    return overlap->sizes[0] == bytes_left(overlap->receipts[0]) &&
           overlap->sizes[1] == bytes_left(overlap->receipts[1]);
}

static bool writers_are_partners(const Diff *diff, const Receipt *a, const Receipt *b)
{
    return a->writer.buffer && a->writer.buffer == b->writer.buffer &&
           diff->partners[0][a->writer.number] == b->writer.number;
}

static bool writer_agreed(const DiffSearch *search, size_t side, const Receipt *receipt)
{
    uint32_t number = receipt->writer.number;
    return receipt->writer.buffer &&
           search_agreed(search, side ? search->diff->partners[1][number] : number);
}

/* Where each side's values agreed with other values at their launches, these are two different
 * things, however close they are: as are the last two turns of a solver. Only drift may part them.
 */
static Allowance overlap_allowance(const DiffSearch *search, const Receipt *a, const Receipt *b)
{
    Allowance allowance = search_allowance(search);
    if (allowance.rtol == 0 && writer_agreed(search, 0, a) && writer_agreed(search, 1, b) &&
        !writers_are_partners(search->diff, a, b))
        allowance.rtol = DBL_EPSILON;
    return allowance;
}

/* All of the buffers that two receipts are parts of. It has no values unless both were kept. */
static Arrays whole_buffers(Diff *diff, const Overlap *overlap)
{
    const char *values[2];
    uint64_t sizes[2];
    for (size_t side = 0; side < 2; side++) {
        const Receipt *own = overlap->receipts[side];
        values[side] = diff_bytes(diff, own->memory, own->writer.offset);
        if (!values[side])
            return (Arrays){0};
        sizes[side] = own->memory->size - own->writer.offset;
    }
    return arrays_of(values, sizes, overlap->arrays.types);
}

/* Sets `difference`, and returns true, unless the values agree. */
static bool overlap_differs(const DiffSearch *search, const Overlap *overlap,
                            Difference *difference)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    const Region regions[2] = {{a->allocation, place_of(a), .type = a->writer.type},
                               {b->allocation, place_of(b), .type = b->writer.type}};
    Allowance allowance = overlap_allowance(search, a, b);
    *difference = (Difference){.buffer = a->writer.buffer, .arrays = overlap->arrays};
    if (overlap->is_equal || !difference_measure(difference, regions, allowance))
        return false;
    /* Past all that was uploaded, memory holds garbage except where a kernel wrote it. */
    Arrays *arrays = &difference->arrays, whole = whole_buffers(search->diff, overlap);
    if (a->initial && difference->places[0].offset >= a->offset + a->uploaded && b->initial &&
        difference->places[1].offset >= b->offset + b->uploaded) {
        arrays->earlier[0] = a->initial + a->compared;
        arrays->earlier[1] = b->initial + b->compared;
    }
    /* Values that are read alone may be small, and still have the error of their neighbours. */
    if (whole.count && writers_are_partners(search->diff, a, b))
        arrays->whole = &whole;
    bool differs = difference_measure(difference, regions, allowance);
    arrays->whole = NULL;
    return differs;
}

/* How likely the two are to be the same thing; negative if this round does not try them. */
static double overlap_score(const Diff *diff, const Overlap *overlap, Round round)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    const char *const *values = overlap->arrays.values;
    if ((!overlap->is_equal && (round == ROUND_SAME_HASH || !values[0])) ||
        (round != ROUND_ANY_LENGTH && !covers_both(overlap)))
        return -1;
    return (overlap->is_equal
                ? 1
                : likeness(values[0], values[1], least(overlap->sizes[0], overlap->sizes[1]))) +
           0.5 * (a->writer.buffer == b->writer.buffer) + 0.25 * writers_are_partners(diff, a, b);
}

/* Returns the index of the likeliest counterpart near either centre, or `others->count`. */
static size_t find_counterpart(const Diff *diff, Receipt *own, const Pending *others,
                               const size_t centres[2], Round round)
{
    double best_score = -1;
    double top_score = 1.5 + 0.25 * (own->writer.buffer && diff->partners[0][own->writer.number]);
    size_t best = others->count;
    for (size_t i = 0; i < 4 * (size_t)REACH && best_score < top_score; i++) {
        size_t centre = centres[i % 2], at = i / 2 % 2 ? centre - i / 4 - 1 : centre + i / 4;
        if (at >= others->count || !bytes_left(others->items[at]))
            continue;
        Overlap overlap = overlap_of(own, others->items[at]);
        double score = overlap_score(diff, &overlap, round);
        best = score > best_score ? at : best;
        best_score = fmax(best_score, score);
    }
    return best;
}

/* Returns true, and advances both receipts, if their next values agree. */
static bool settle(DiffSearch *search, Receipt *first, Receipt *second)
{
    Overlap overlap = overlap_of(first, second);
    Difference difference;
    if (overlap_differs(search, &overlap, &difference)) {
        first->rival = first->rival && bytes_left(first->rival) ? first->rival : second;
        return false;
    }
    search->download_drift = fmax(search->download_drift, difference.gap.largest);
    search->downloads_drifted |=
        difference.gap.largest >
        rounding_allowed(arrays_scalar(&difference.arrays), search->diff->rtol);
    search->subnormals_differ |= difference.gap.only_subnormals;
    for (size_t side = 0; side < 2; side++) {
        Receipt *own = overlap.receipts[side];
        own->compared += overlap.sizes[side];
        overlap.receipts[!side]->counterpart_ended =
            own->allocation && place_of(own) == own->allocation->size;
    }
    return true;
}

/* A counterpart is expected after the last match, or where the writer's partner is. */
static void match_round(DiffSearch *search, const Pending pending[2], Round round)
{
    const Diff *diff = search->diff;
    const Pending *others = &pending[1];
    size_t centres[2] = {0};
    uint32_t launch = 0, partner = 0;
    for (size_t i = 0; i < pending[0].count; i++) {
        Receipt *own = pending[0].items[i];
        while (launch < own->writer.number)
            partner = diff->partners[0][++launch] ? diff->partners[0][launch] : partner;
        while (centres[1] > 0 && others->items[centres[1] - 1]->writer.number >= partner)
            centres[1]--;
        while (centres[1] < others->count && others->items[centres[1]]->writer.number < partner)
            centres[1]++;
        while (bytes_left(own)) {
            size_t at = find_counterpart(diff, own, others, centres, round);
            if (at == others->count || !settle(search, own, others->items[at]))
                break;
            centres[0] = at + !bytes_left(others->items[at]);
        }
    }
}

/* Values that differ convict only if they are the same thing: their launches and buffers are
 * paired, or both programs have as many bytes left over, in the same shape. */
static bool is_divergence(const DiffSearch *search, const Overlap *overlap,
                          const Pending pending[2], Divergence *found)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    bool same_place = a->allocation && b->allocation && !a->is_strided && !b->is_strided &&
                      a->allocation->size == b->allocation->size && place_of(a) == place_of(b);
    bool is_paired = writers_are_partners(search->diff, a, b) && a->writer.buffer->is_certain;
    bool same_shape = covers_both(overlap);
    if (!a->download || !b->download || !a->allocation || !b->allocation ||
        !((pending[0].bytes == pending[1].bytes && (same_shape || same_place)) ||
          (is_paired && same_shape && (same_place || a->is_strided || b->is_strided))))
        return false;
    *found = (Divergence){.events = {a->download, b->download}};
    if (!overlap_differs(search, overlap, &found->output) || difference_is_untyped(&found->output))
        return false;
    for (size_t side = 0; side < 2; side++) /* its rows lie apart there */
        if (overlap->receipts[side]->is_strided)
            found->output.places[side] = (Bytes){overlap->receipts[side]->allocation, 0,
                                                 overlap->receipts[side]->allocation->size};
    if (!a->is_strided && place_of(a) > a->writer.offset)
        found->output.skipped =
            (place_of(a) - a->writer.offset) / type_size(overlap->arrays.types[0]);
    found->input = found->output;
    origins_trace(search->diff, found);
    if (found->cause == CULPRIT_ARGUMENT || found->cause == CULPRIT_ORDER)
        found->cause = CULPRIT_DOWNLOAD;
    return found->cause != CULPRIT_UNINITIALISED;
}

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
    Difference difference = {0};
    if (own->rival && bytes_left(own->rival)) {
        Overlap overlap = overlap_of(own, own->rival);
        (void)overlap_differs(search, &overlap, &difference);
    }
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
    Type type = type_is_known(type_left(own)) ? type_left(own) : type_of(SCALAR_FLOAT, 1);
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
        if (is_all_nan(&own, &tried))
            notes_add(notes, &search->diff->arena, NOTE_WARNING, "outputs-all-nan",
                      "%s, and no value that was computed there is a number: they are NaN.",
                      receipt_phrase(search->diff, side, &own));
    }
}

/* A port may look at its values more often than the original. Such a download needs no match if its
 * values agreed on the device, and it repeats a matched download or comes before the last. */
static void excuse_extra_downloads(DiffSearch *search, const Receipts *receipts)
{
    const Receipt *matched = NULL;
    size_t last_key = 0;
    for (const Receipt *own = receipts->items; own < receipts->items + receipts->count; own++)
        last_key = !bytes_left(own) && own->key > last_key ? own->key : last_key;
    for (Receipt *own = receipts->items; own < receipts->items + receipts->count; own++) {
        bool repeats = matched && matched->content && own->content &&
                       same_content(matched->content, own->content);
        bool agreed = own->is_as_launched && writer_agreed(search, 1, own);
        if (!bytes_left(own)) {
            matched = own;
        } else if (!own->compared &&
                   (repeats || (agreed && (own->key < last_key || !search->tally.downloads)))) {
            search->tally.second_only += own->download != NULL;
            own->compared = own->size;
        }
    }
}

static void tally_receipts(DiffSearch *search, const Receipts receipts[2], Arena *arena)
{
    LaunchCounts *tally = &search->tally;
    Pending pending[2];
    bool lacks_data = false;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < receipts[side].count; i++) {
            Receipt *own = &receipts[side].items[i];
            own->compared = has_only_padding_left(own) ? own->size : own->compared;
        }
        if (side == 1 && pending[0].count == 0)
            excuse_extra_downloads(search, &receipts[1]);
        pending[side] = pending_of(&receipts[side], arena);
        for (size_t i = 0; i < pending[side].count; i++)
            lacks_data |= !pending[side].items[i]->bytes;
    }
    tally->compared = receipts[0].count - pending[0].count;
    if (pending[0].count || pending[1].count)
        note_uncompared(search, pending[0].count == 0, pending);
    for (size_t side = 0; side < 2; side++) {
        note_nan(search, side, &receipts[side]);
        for (size_t i = 0; i < pending[side].count && lacks_data; i++) {
            const Receipt *own = pending[side].items[i];
            *ARENA_PUSH(&search->diff->arena, tally->lacking[side], tally->lacking_count[side]) =
                own->download ? own->after : own->writer.number;
        }
    }
}

static Divergence compare(DiffSearch *search, Arena *arena)
{
    Receipts receipts[2] = {receipts_find(search->diff, 0, false, arena)};
    bool has_none = !receipts[0].has_downloads;
    search->tally.downloads = receipts[0].count;
    for (size_t side = has_none ? 0 : 1; side < 2; side++)
        receipts[side] = receipts_find(search->diff, side, has_none, arena);
    Pending pending[2];
    for (Round round = 0; round <= ROUND_COUNT; round++) {
        for (size_t side = 0; side < 2; side++)
            pending[side] = pending_of(&receipts[side], arena);
        if (round < ROUND_COUNT)
            match_round(search, pending, round);
    }
    for (size_t i = 0; i < pending[0].count && i < REACH; i++) {
        Receipt *own = pending[0].items[i];
        Divergence found;
        if (!own->rival || !bytes_left(own->rival))
            continue;
        Overlap overlap = overlap_of(own, own->rival);
        if (is_divergence(search, &overlap, pending, &found))
            return found;
    }
    tally_receipts(search, receipts, arena);
    return (Divergence){0};
}

Divergence downloads_compare(DiffSearch *search)
{
    Arena arena = {0};
    Divergence found = compare(search, &arena);
    arena_release(&arena);
    return found;
}
