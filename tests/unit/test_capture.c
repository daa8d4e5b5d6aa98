/* The recorder's arithmetic on ranges and rows, against a search of every byte. */
#include "capture/private.h"
#include "support/testing.h"

enum { SPACE = 512, TRIALS = 5000 };

static uint64_t draw(uint64_t below)
{
    static uint64_t draws;
    return random_bits(1, draws++) % below;
}

/* Marks the bytes that the rows cover. */
static Rows draw_rows(bool *covered)
{
    TransferRows shape = {.width = 1 + draw(5), .height = 1 + draw(4)};
    uint64_t start = draw(40), slices = 1 + draw(3), row = shape.width + draw(6);
    Pitch pitch = {row, row * shape.height + draw(8)};
    for (uint64_t z = 0; z < slices; z++)
        for (uint64_t y = 0; y < shape.height; y++)
            memset(covered + start + z * pitch.slice + y * pitch.row, true, shape.width);
    return rows_at(start, shape.width * shape.height * slices, &shape, pitch);
}

TEST(rows_overlap_only_where_they_share_a_byte)
{
    for (size_t trial = 0; trial < TRIALS; trial++) {
        bool in_a[SPACE] = {0}, in_b[SPACE] = {0}, overlap = false, covers = true;
        Rows a = draw_rows(in_a), b = draw_rows(in_b);
        size_t end = 0;
        for (size_t i = 0; i < SPACE; i++) {
            overlap |= in_a[i] && in_b[i];
            covers &= in_a[i] || !in_b[i];
            end = in_a[i] ? i + 1 : end;
        }
        assert_int_equal(rows_end(&a), end);
        assert_int_equal(rows_overlap(&a, &b), overlap);
        assert_true(covers || !rows_cover(&a, &b));
        assert_true(rows_cover(&a, &a));
    }
}

TEST(a_search_of_ranges_finds_each_that_overlaps_even_as_they_are_removed)
{
    Range all[64] = {0};
    Ranges ranges = {0};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        Range *slot = &all[draw(COUNT_OF(all))];
        uint64_t start = draw(SPACE), end = start + 1 + draw(draw(10) ? 8 : 100);
        if (!slot->item) {
            *slot = (Range){start, end, slot};
            ranges_add(&ranges, *slot);
        }
        if (draw(8))
            continue;
        size_t cursor = SIZE_MAX;
        for (Range *found; (found = ranges_next(&ranges, start, end, &cursor));) {
            assert_true(found->item && found->start < end && start < found->end);
            ranges_remove(&ranges, found->start, found);
            found->item = NULL;
        }
        for (const Range *left = all; left < all + COUNT_OF(all); left++)
            assert_false(left->item && left->start < end && start < left->end);
    }
    free(ranges.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_overlap_only_where_they_share_a_byte),
        cmocka_unit_test(a_search_of_ranges_finds_each_that_overlaps_even_as_they_are_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
