#include "base/random.h"
#include "support/testing.h"
#include "verify/sort.h"

static Error error;

/* The order that sort_tables promises, written with values and not with their bits. */
typedef struct {
    const ColumnPair *columns;
    size_t count;
} Table;

static int by_value(const void *first, const void *second, void *context)
{
    const Table *table = context;
    size_t row = *(const size_t *)first, other = *(const size_t *)second;
    for (int reals = 0; reals <= 1; reals++)
        for (size_t i = 0; i < table->count; i++) {
            const Column *column = &table->columns[i].values[0];
            for (size_t lane = 0; lane < column->lanes; lane++) {
                long double a = column_read(column, row * column->lanes + lane);
                long double b = column_read(column, other * column->lanes + lane);
                int order = isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
                if (order && scalar_is_real(column->scalar) == reals)
                    return order;
            }
        }
    return row < other ? -1 : 1;
}

static void check_against_qsort(const Column *values, size_t count, size_t rows)
{
    Arena arena = {0};
    ColumnPair *columns = arena_allocate(&arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++)
        for (size_t side = 0; side < 2; side++) {
            columns[i].values[side] = values[i];
            columns[i].sorted[side] = arena_allocate(&arena, rows, values[i].stride);
        }
    size_t *order = arena_allocate(&arena, rows, sizeof *order);
    for (size_t i = 0; i < rows; i++)
        order[i] = i;
    qsort_r(order, rows, sizeof *order, by_value, &(Table){columns, count});
    assert_ok(sort_tables(columns, count, rows, &error));
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0, lanes = values[i].lanes; at < rows * lanes; at++)
            for (size_t side = 0; side < 2; side++)
                require(memcmp(column_address(&columns[i].values[side], at),
                               column_address(&values[i], order[at / lanes] * lanes + at % lanes),
                               scalar_size(values[i].scalar)) == 0,
                        "value %zu of column %zu, of %zu rows", at, i, rows);
    arena_release(&arena);
}

/* With few different bytes there are many ties, zeros of both signs, and NaNs. */
static char *random_bytes(size_t count, uint64_t seed, bool few)
{
    static const unsigned char FEW[] = {0, 0, 0, 0x80, 0xff, 0x7f, 0x7c, 0xf0};
    char *bytes = reallocate(NULL, count, 1);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (char)(few ? FEW[random_bits(seed, i) % 8] : random_bits(seed, i));
    return bytes;
}

TEST(every_type_is_sorted_by_value_with_nan_last_and_ties_in_order)
{
    static const size_t ROWS[] = {1, 2, 40, 41, 3000};
    for (Scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
        for (size_t i = 0; i < 4 * COUNT_OF(ROWS); i++) {
            Type type = type_of(scalar, i & 1 ? 3 : 1);
            char *bytes = random_bytes(ROWS[i / 4] * type_size(type), i, i & 2);
            Column column = column_of(type, 0, bytes);
            check_against_qsort(&column, 1, ROWS[i / 4]);
            free(bytes);
        }
}

TEST(a_struct_that_needs_several_threads_is_sorted_by_its_integers_first)
{
    enum { ROWS = 140001, STRIDE = 24 };
    char *bytes = random_bytes((size_t)ROWS * STRIDE, 1, true);
    Column columns[] = {{bytes, SCALAR_FLOAT, 2, STRIDE, (size_t[]){12, 0}, .is_packed = false},
                        {bytes, SCALAR_DOUBLE, 1, STRIDE, (size_t[]){16}, .is_packed = false},
                        {bytes, SCALAR_CHAR, 1, STRIDE, (size_t[]){5}, .is_packed = false}};
    check_against_qsort(columns, COUNT_OF(columns), ROWS);
    free(bytes);
}

TEST(rows_that_rounding_sorted_differently_are_paired_until_one_has_no_partner)
{
    float actual[][2] = {{1, 30}, {1, 10}, {1, 20}, {2, 1}, {3, 1}, {3, 2}}, sorted[6][2];
    double reference[][2] = {{1.0002, 20}, {1.0003, 10}, {1.0001, 30},
                             {2, 9},       {3.0002, 1},  {3.0001, 2}};
    double paired[6][2];
    ColumnPair column = {{column_of(type_of(SCALAR_FLOAT, 2), 0, actual),
                          column_of(type_of(SCALAR_DOUBLE, 2), 0, reference)},
                         {sorted, paired},
                         {.rtol = 1e-3}};
    assert_ok(sort_tables(&column, 1, 6, &error));
    const double expected[] = {10, 20, 30, 9, 2, 1};
    for (size_t i = 0; i < 6; i++)
        assert_near(paired[i][1], expected[i], 0);
}

TEST(rows_whose_leading_values_differ_stay_sorted)
{
    int keys[] = {7, 7, 7, 7}, sorted_keys[2][4];
    float actual[] = {8, 6, 4, 2}, reference[] = {4, 3, 2, 1}, sorted[2][4];
    Column key = column_of(type_of(SCALAR_INT, 1), 0, keys);
    for (size_t count = 1; count <= 2; count++) {
        ColumnPair columns[] = {{{column_of(type_of(SCALAR_FLOAT, 1), 0, actual),
                                  column_of(type_of(SCALAR_FLOAT, 1), 0, reference)},
                                 {sorted[0], sorted[1]},
                                 {.rtol = 1e-3}},
                                {{key, key}, {sorted_keys[0], sorted_keys[1]}, {.rtol = 0}}};
        assert_ok(sort_tables(columns, count, 4, &error));
        for (size_t i = 0; i < 4; i++)
            assert_near(sorted[1][i], (double)(i + 1), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_sorted_by_value_with_nan_last_and_ties_in_order),
        cmocka_unit_test(a_struct_that_needs_several_threads_is_sorted_by_its_integers_first),
        cmocka_unit_test(rows_that_rounding_sorted_differently_are_paired_until_one_has_no_partner),
        cmocka_unit_test(rows_whose_leading_values_differ_stay_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
