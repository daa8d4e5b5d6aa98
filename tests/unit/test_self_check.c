/* Whether a replay reproduces what the program received. */
#include "base/random.h"
#include "replay/check.h"
#include "support/played.h"
#include "support/testing.h"

enum { COUNT = 256, TERMS = 64 };

static Error error;
static uint64_t runs; /* seeds the order of the noisy kernels' sums */

static SelfCheck check_recording(void)
{
    SelfCheck check;
    assert_ok(replay_check(played_open(), NULL, NULL, &check, &error));
    return check;
}

/* One launch on a new buffer, which is then read. */
static Event *record(PlayedKernel *kernel, const void *received, size_t size)
{
    played_begin();
    const Allocation *out = played_allocate(size, 0);
    played_launch(kernel, out, NULL, 0);
    return played_download(out, received, size);
}

static void write_two(void *const *arguments)
{
    memcpy(arguments[0], (float[]){1, 2}, 2 * sizeof(float));
}

TEST(what_is_reproduced_takes_one_pass_by_its_bytes_or_its_hash)
{
    for (int only_hash = 0; only_hash < 2; only_hash++) {
        Event *download = record(write_two, (float[]){1, 2}, 8);
        if (only_hash)
            played_keep_only_hash(download);
        SelfCheck check = check_recording();
        assert_int_equal(check.verdict, REPRODUCED_EXACTLY);
        assert_int_equal(check.passes, 1);
        assert_int_equal(check.checked, 1);
        assert_int_equal(check.checked_bytes, 8);
        assert_null(check.download);
    }
}

TEST(one_bit_that_differs_is_found_with_the_launch_that_wrote_it)
{
    for (int only_hash = 0; only_hash < 2; only_hash++) {
        played_begin();
        const Allocation *out = played_allocate(8, 0), *other = played_allocate(8, 0);
        const Event *writer = played_launch(write_two, out, NULL, 0);
        played_launch(write_two, other, NULL, 0);
        played_download(other, (float[]){1, 2}, 8);
        const Event *wrong = played_download(out, (float[]){1, nextafterf(2, 3)}, 8);
        if (only_hash)
            played_keep_only_hash(wrong);
        SelfCheck check = check_recording();
        assert_int_equal(check.verdict, REPRODUCED_NOT);
        assert_true(check.downloads == 2 && check.checked == 2 && check.differing == 1);
        assert_true(check.download == wrong && check.launch == writer && !check.varies);
        assert_int_equal(check.offset, only_hash ? 0 : 4);
    }
}

TEST(with_nothing_to_check_it_cannot_tell)
{
    played_begin();
    played_launch(write_two, played_allocate(8, 0), NULL, 0);
    assert_int_equal(check_recording().verdict, REPRODUCED_UNKNOWN);

    played_begin();
    played_download(played_allocate(8, 0), "garbage", 8);
    assert_int_equal(check_recording().verdict, REPRODUCED_UNKNOWN);

    played_begin();
    played_download(played_allocate(4, 0), &(uint32_t){REPLAY_POISON}, 4); /* once it is cleaned */
    assert_int_equal(check_recording().verdict, REPRODUCED_UNKNOWN);

    Event *download = record(write_two, (float[]){1, 2}, 8);
    Event *unseen = played_download(download->transfer->from, (float[]){1, 2}, 8);
    ((RecordedTransfer *)unseen->transfer)->content = NULL;
    SelfCheck check = check_recording();
    assert_true(check.verdict == REPRODUCED_UNKNOWN && check.download == unseen);
}

static void write_byte_and_word(void *const *arguments)
{
    ((uint8_t *)arguments[0])[0] = 7;
    ((uint32_t *)arguments[0])[1] = 9;
}

TEST(bytes_that_nothing_wrote_do_not_count_and_are_cleaned)
{
    record(write_byte_and_word, (uint32_t[]){0x11223307, 9, 0, 0x00550000}, 16);
    SelfCheck check;
    CleanDownloads cleaned;
    assert_ok(replay_check_and_clean(played_open(), NULL, NULL, &check, &cleaned, &error));
    assert_int_equal(check.verdict, REPRODUCED_EXACTLY);
    assert_true(check.checked_bytes == 5 && check.unwritten_bytes == 11 && check.passes == 2);
    assert_false(check.reads_unwritten);
    assert_int_equal(cleaned.count, 1);
    assert_memory_equal(cleaned.items->bytes, ((uint32_t[]){0x4640e607, 9, 0, 0x4640e6b7}), 16);
    free(cleaned.items->bytes);
    free(cleaned.items);
}

TEST(a_hash_over_unwritten_bytes_is_checked_only_if_they_were_zero)
{
    played_keep_only_hash(record(write_two, (float[]){1, 2, 0}, 12));
    assert_int_equal(check_recording().verdict, REPRODUCED_EXACTLY);
    played_keep_only_hash(record(write_two, (float[]){1, 2, 3}, 12));
    assert_int_equal(check_recording().verdict, REPRODUCED_UNKNOWN);
}

static void add_little(void *const *arguments)
{
    *(float *)arguments[0] += 1e-6F;
}

static void add_one_as_double(void *const *arguments)
{
    *(double *)arguments[0] += 1;
}

TEST(a_sum_that_poison_absorbs_is_not_taken_for_unwritten)
{
    record(add_little, &(float){2e-6F}, 4);
    assert_int_equal(check_recording().verdict, REPRODUCED_NOT);
    record(add_one_as_double, &(double){1 + 1e-9}, 8);
    assert_int_equal(check_recording().verdict, REPRODUCED_NOT);
}

TEST(a_program_that_relies_on_zeros_is_reproduced_with_a_note)
{
    record(add_little, &(float){1e-6F}, 4);
    SelfCheck check = check_recording();
    Arena arena = {0};
    Notes notes = {0};
    self_check_notes(&check, &notes, &arena);
    assert_int_equal(check.verdict, REPRODUCED_EXACTLY);
    assert_true(check.reads_unwritten && check.unwritten == 0 && check.checked_bytes == 4);
    assert_true(notes_find(&notes, NOTE_READS_UNWRITTEN) && !notes_warn(&notes));
    arena_release(&arena);
}

/* Each element is a sum of its own terms, which begins at another term in every run. */
static double term(size_t element, size_t turn)
{
    size_t index = (turn + random_bits(runs, element)) % TERMS;
    return random_unit(element, index) * (element % 2 ? 1e-3 : 1e3);
}

static void sum_floats(void *const *arguments)
{
    float *out = memset(arguments[0], 0, COUNT * sizeof *out);
    runs++;
    for (size_t i = 0; i < (size_t)COUNT * TERMS; i++)
        out[i / TERMS] += (float)term(i / TERMS, i % TERMS);
}

static void sum_doubles(void *const *arguments)
{
    double *out = memset(arguments[0], 0, COUNT * sizeof *out);
    runs++;
    for (size_t i = 0; i < (size_t)COUNT * TERMS; i++)
        out[i / TERMS] += term(i / TERMS, i % TERMS) / 3;
}

TEST(sums_in_any_order_are_within_the_spread)
{
    for (int trial = 0; trial < 50; trial++) {
        double received[COUNT];
        PlayedKernel *kernel = trial % 2 ? sum_doubles : sum_floats;
        kernel((void *[]){received});
        record(kernel, received, COUNT * (trial % 2 ? sizeof(double) : sizeof(float)));
        SelfCheck check = check_recording();
        assert_int_equal(check.verdict, REPRODUCED_WITHIN_SPREAD);
        assert_false(check.reads_unwritten);
    }
}

TEST(noise_hides_no_fault_in_a_small_value_beside_large_ones)
{
    float floats[COUNT];
    sum_floats((void *[]){floats});
    floats[5] *= 1.001F;
    record(sum_floats, floats, sizeof floats);
    SelfCheck check = check_recording();
    assert_true(check.verdict == REPRODUCED_NOT && check.varies);
    assert_int_equal(check.offset, 5 * sizeof(float));

    double doubles[COUNT];
    sum_doubles((void *[]){doubles});
    doubles[5] *= 1 + 1e-12;
    record(sum_doubles, doubles, sizeof doubles);
    assert_int_equal(check_recording().offset, 5 * sizeof(double));
}

TEST(the_hash_of_a_noisy_download_cannot_be_checked)
{
    float received[COUNT];
    sum_floats((void *[]){received});
    played_keep_only_hash(record(sum_floats, received, sizeof received));
    SelfCheck check = check_recording();
    assert_true(check.verdict == REPRODUCED_UNKNOWN && check.varies);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_reproduced_takes_one_pass_by_its_bytes_or_its_hash),
        cmocka_unit_test(one_bit_that_differs_is_found_with_the_launch_that_wrote_it),
        cmocka_unit_test(with_nothing_to_check_it_cannot_tell),
        cmocka_unit_test(bytes_that_nothing_wrote_do_not_count_and_are_cleaned),
        cmocka_unit_test(a_hash_over_unwritten_bytes_is_checked_only_if_they_were_zero),
        cmocka_unit_test(a_sum_that_poison_absorbs_is_not_taken_for_unwritten),
        cmocka_unit_test(a_program_that_relies_on_zeros_is_reproduced_with_a_note),
        cmocka_unit_test(sums_in_any_order_are_within_the_spread),
        cmocka_unit_test(noise_hides_no_fault_in_a_small_value_beside_large_ones),
        cmocka_unit_test(the_hash_of_a_noisy_download_cannot_be_checked),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    played_end();
    return failed;
}
