/* Sets each byte that the first program received against one that the second did. The two may
 * split, order and shape their reads differently, so receipts are matched in rounds, from the
 * surest kind of match to the least sure. What is left over is a divergence, or is not compared. */
#include "diff/receipts.h"

#include <float.h>

/* A counterpart is sought among this many receipts on either side of where it is expected. */
enum { REACH = 64 };

typedef enum { ROUND_SAME_HASH, ROUND_SAME_LENGTH, ROUND_ANY_LENGTH, ROUND_COUNT } Round;

/* The part of two receipts that would be compared next. */
typedef struct {
    Receipt *receipts[2];
    uint64_t sizes[2];
    Arrays arrays;       /* their values are NULL unless both were kept */
    bool is_equal;       /* by hashes */
    Untouched untouched; /* overlap_differs sets it */
} Overlap;

Pending receipts_pending(const Receipts *receipts, Arena *arena)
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

Type receipt_type(const Receipt *receipt)
{
    Type type = receipt->writer.type;
    bool is_flat = !type.field_count && type.lanes != 3;
    size_t step = is_flat ? scalar_size(type.scalar) : type_size(type);
    return (receipt->offset + receipt->compared - receipt->writer.offset) % step == 0 &&
                   bytes_left(receipt) >= step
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
        own.arrays = arrays_of(values, left, (Type[]){receipt_type(a), receipt_type(b)});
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

/* Whether launches that agreed wrote all that kernels wrote there. They were judged with their
 * inputs at hand, which tell how far rounding can move a value. */
static bool is_vouched_for(const Overlap *overlap)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    return a->story && a->story == b->story && place_of(a) == place_of(b) &&
           a->allocation->size == b->allocation->size && overlap->sizes[0] == overlap->sizes[1];
}

/* Sets `difference`, and returns true, unless the values agree. Where kernels computed some of a
 * download, what no kernel changed in either program does not count. */
static bool overlap_differs(const DiffSearch *search, Overlap *overlap, Difference *difference)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    const Region regions[2] = {{a->allocation, place_of(a), .type = a->writer.type},
                               {b->allocation, place_of(b), .type = b->writer.type}};
    *difference = (Difference){.buffer = a->writer.buffer, .arrays = overlap->arrays};
    if (overlap->is_equal)
        return false;
    bool is_computed =
        a->initial && b->initial &&
        !(receipt_is_untouched(a, 0, a->size) && receipt_is_untouched(b, 0, b->size));
    if (is_computed && overlap->sizes[0] == overlap->sizes[1])
        overlap->untouched = receipts_untouched(a, b, overlap->sizes[0]);
    if (is_computed && !(overlap->untouched.is_data && overlap->untouched.differs)) {
        difference->arrays.earlier[0] = a->initial + a->compared;
        difference->arrays.earlier[1] = b->initial + b->compared;
    }
    if (!difference_measure(difference, regions, overlap_allowance(search, a, b)))
        return false;
    if (!difference->arrays.earlier[0] || search->distrusts_launches || !is_vouched_for(overlap))
        return true;
    difference->gap.largest = fmin(difference->gap.largest, search->drift[a->writer.number]);
    return false;
}

Difference receipt_against_rival(const DiffSearch *search, Receipt *own)
{
    Difference difference = {0};
    if (own->rival && bytes_left(own->rival)) {
        Overlap overlap = overlap_of(own, own->rival);
        (void)overlap_differs(search, &overlap, &difference);
    }
    return difference;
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
    if (overlap.untouched.differs && difference.arrays.earlier[0])
        receipts_remark(search, "Some downloaded bytes differ that no kernel changed, as padding "
                                "may. They do not count.");
    search->download_drift = fmax(search->download_drift, difference.gap.largest);
    search->downloads_drifted |=
        difference.gap.largest >
        rounding_allowed(arrays_scalar(&difference.arrays), search->diff->rtol);
    search->subnormals_differ |= difference.gap.only_subnormals;
    for (size_t side = 0; side < 2; side++) {
        Receipt *own = overlap.receipts[side];
        own->compared += overlap.sizes[side];
        own->match = overlap.receipts[!side];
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

/* Tries each receipt that is left against its rival in another shape. */
static void match_reshaped(DiffSearch *search, Pending pending, Arena *arena)
{
    for (size_t i = 0; i < pending.count; i++) {
        Receipt *own = pending.items[i], *rival = own->rival;
        if (!rival || own->compared || rival->compared)
            continue;
        if (own->size != rival->size &&
            (receipts_fit_rows(own, rival, arena) || receipts_fit_start(own, rival))) {
            (void)settle(search, own, rival);
        } else if (receipts_total_alike(search, own, rival)) {
            own->compared = own->size;
            rival->compared = rival->size;
        }
    }
}

/* Whether both programs have as many bytes left, with or without their groups' partial results. */
static bool have_as_much_left(const Diff *diff, const Pending pending[2])
{
    uint64_t bytes[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (Receipt **own = pending[side].items; own < pending[side].items + pending[side].count;
             own++)
            bytes[side] += receipt_is_by_group(diff, side, *own) ? 0 : bytes_left(*own);
    return pending[0].bytes == pending[1].bytes || (bytes[0] && bytes[0] == bytes[1]);
}

/* Values that differ convict only if they are the same thing: their launches and buffers are
 * paired, or both programs have as many bytes left over, in the same shape. */
static bool is_divergence(const DiffSearch *search, Overlap *overlap, bool as_much_left,
                          Divergence *found)
{
    const Receipt *a = overlap->receipts[0], *b = overlap->receipts[1];
    bool same_place = a->allocation && b->allocation && !a->is_strided && !b->is_strided &&
                      a->allocation->size == b->allocation->size && place_of(a) == place_of(b);
    bool is_paired = writers_are_partners(search->diff, a, b) && a->writer.buffer->is_certain;
    bool same_shape = covers_both(overlap);
    if (!a->download || !b->download || !a->allocation || !b->allocation ||
        !((as_much_left && (same_shape || same_place)) ||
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

static Divergence compare(DiffSearch *search, Arena *arena)
{
    Receipts receipts[2] = {receipts_find(search, 0, false, arena)};
    bool has_none = !receipts[0].has_downloads;
    search->tally.downloads = receipts[0].count;
    search->tally.remarks = (Strings){0};
    for (size_t side = has_none ? 0 : 1; side < 2; side++)
        receipts[side] = receipts_find(search, side, has_none, arena);
    Pending pending[2];
    for (Round round = 0; round <= ROUND_COUNT; round++) {
        for (size_t side = 0; side < 2; side++)
            pending[side] = receipts_pending(&receipts[side], arena);
        if (round < ROUND_COUNT)
            match_round(search, pending, round);
        if (round == ROUND_ANY_LENGTH)
            match_reshaped(search, pending[0], arena);
    }
    bool as_much_left = have_as_much_left(search->diff, pending);
    for (size_t i = 0; i < pending[0].count && i < REACH; i++) {
        Receipt *own = pending[0].items[i];
        Divergence found;
        if (!own->rival || !bytes_left(own->rival))
            continue;
        Overlap overlap = overlap_of(own, own->rival);
        if (is_divergence(search, &overlap, as_much_left, &found))
            return found;
    }
    return unmatched_judge(search, receipts, arena);
}

Divergence downloads_compare(DiffSearch *search)
{
    Arena arena = {0};
    Divergence found = compare(search, &arena);
    arena_release(&arena);
    return found;
}
