/* Headers here are as numpy.save writes them. */
#include "base/files.h"
#include "model/fill.h"
#include "model/npy.h"
#include "support/testing.h"

static Error error;
static char folder[] = "/tmp/twinbench-npy-XXXXXX";
static Label path;
static const float FOUR[] = {1, -2, 0.5F, 4};

static void save(char version, const char *descr, const char *order, const char *shape,
                 const void *values, size_t size)
{
    Label header =
        label_printf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape);
    Text file = {0};
    text_add(&file, "\x93NUMPY");
    text_append(&file, (char[]){version, 0, (char)strlen(header.text), 0, 0, 0},
                version == 1 ? 4 : 6);
    text_add(&file, header.text);
    text_append(&file, values, size);
    path = label_printf("%s/data.npy", folder);
    assert_ok(file_write(path.text, file.bytes, file.length, &error));
    text_release(&file);
}

static Status check(Scalar scalar, size_t count)
{
    return fill_file_check(path.text, type_of(scalar, 1), count, &error);
}

static void assert_holds_four(void)
{
    float values[3];
    assert_ok(check(SCALAR_FLOAT, 4));
    assert_ok(fill_make(&(Fill){.kind = FILL_FILE, .path = path.text}, SCALAR_FLOAT, 1, 3, values,
                        &error));
    assert_memory_equal(values, FOUR + 1, sizeof values);
}

TEST(every_version_of_the_format_is_read)
{
    for (char version = 1; version <= 3; version++) {
        save(version, "'<f4'", "False", "(2, 2)", FOUR, sizeof FOUR);
        assert_holds_four();
    }
    save(4, "'<f4'", "False", "(4,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "version 4.0");
}

TEST(big_endian_values_are_turned_round)
{
    save(1, "'>f4'", "False", "(4,)", "\x3f\x80\0\0\xc0\0\0\0\x3f\0\0\0\x40\x80\0\0", 16);
    assert_holds_four();
}

TEST(a_complex_number_is_two_reals)
{
    save(1, "'<c8'", "False", "(2,)", FOUR, sizeof FOUR);
    assert_holds_four();
}

TEST(fortran_order_is_refused_where_it_matters)
{
    save(1, "'<f4'", "True", "(4, 1)", FOUR, sizeof FOUR);
    assert_holds_four();
    save(1, "'<f4'", "True", "(2, 2)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "Fortran order");
}

TEST(another_type_of_the_same_size_is_refused)
{
    save(1, "'<f8'", "False", "(2,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "holds float64, but float needs float32");
    save(1, "'<i4'", "False", "(4,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_UINT, 4), STATUS_USAGE, "holds int32");
    save(1, "'|O'", "False", "(2,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_UNKNOWN, 16), STATUS_USAGE, "Python objects");
}

TEST(records_are_read_as_bytes_only)
{
    save(1, "[('a', '<f4'), ('b', '<i4')]", "False", "(2,)", FOUR, sizeof FOUR);
    assert_ok(check(SCALAR_UNKNOWN, 16));
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "holds records");
}

TEST(the_count_must_match_both_the_header_and_the_buffer)
{
    save(1, "'<f4'", "False", "(5,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "promises 5 values");
    save(1, "'<f4'", "False", "(4,)", FOUR, sizeof FOUR);
    assert_fails(check(SCALAR_FLOAT, 3), STATUS_USAGE, "holds 4 values, but float[3] needs 3");
    save(1, "'<f4'", "False", "(4294967296, 4294967296)", FOUR, 0);
    assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, "damaged");
}

TEST(a_raw_file_is_read_as_it_lies_unless_its_name_says_otherwise)
{
    static const char *const NAMES[][2] = {{"raw.npy", "not a .npy file"}, {"raw.csv", "not read"}};
    path = label_printf("%s/raw.bin", folder);
    assert_ok(file_write(path.text, FOUR, sizeof FOUR, &error));
    assert_holds_four();
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        path = label_printf("%s/%s", folder, NAMES[i][0]);
        assert_ok(file_write(path.text, FOUR, sizeof FOUR, &error));
        assert_fails(check(SCALAR_FLOAT, 4), STATUS_USAGE, NAMES[i][1]);
    }
}

TEST(a_written_file_is_what_numpy_would_write)
{
    path = label_printf("%s/written.npy", folder);
    assert_ok(npy_write(path.text, column_of(type_of(SCALAR_FLOAT, 2), 0, FOUR), 2, &error));
    Text file = {0};
    assert_ok(file_read(path.text, 1000, &file, &error));
    Label header =
        label_printf("%-117s\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }");
    assert_int_equal(file.length, 128 + sizeof FOUR);
    assert_memory_equal(file.bytes, "\x93NUMPY\x01\x00v\x00", 10);
    assert_memory_equal(file.bytes + 10, header.text, 118);
    assert_memory_equal(file.bytes + 128, FOUR, sizeof FOUR);
    text_release(&file);
}

TEST(a_large_field_is_gathered_from_its_structs)
{
    enum { COUNT = 40001 };
    static uint32_t structs[COUNT][3];
    for (uint32_t i = 0; i < COUNT; i++) {
        structs[i][2] = 2 * i;
        structs[i][0] = 2 * i + 1;
    }
    Column field = {(char *)structs, SCALAR_UINT,      2,
                    sizeof *structs, (size_t[]){8, 0}, .is_packed = false};
    path = label_printf("%s/field.npy", folder);
    assert_ok(npy_write(path.text, field, COUNT, &error));
    Text file = {0};
    assert_ok(file_read(path.text, sizeof structs, &file, &error));
    assert_int_equal(file.length, 128 + 8 * COUNT);
    for (uint32_t i = 0; i < 2 * COUNT; i++)
        assert_memory_equal(file.bytes + 128 + i * sizeof i, &i, sizeof i);
    text_release(&file);
    assert_fails(npy_write("/dev/full", field, COUNT, &error), STATUS_USAGE, "No space left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_of_the_format_is_read),
        cmocka_unit_test(big_endian_values_are_turned_round),
        cmocka_unit_test(a_complex_number_is_two_reals),
        cmocka_unit_test(fortran_order_is_refused_where_it_matters),
        cmocka_unit_test(another_type_of_the_same_size_is_refused),
        cmocka_unit_test(records_are_read_as_bytes_only),
        cmocka_unit_test(the_count_must_match_both_the_header_and_the_buffer),
        cmocka_unit_test(a_raw_file_is_read_as_it_lies_unless_its_name_says_otherwise),
        cmocka_unit_test(a_written_file_is_what_numpy_would_write),
        cmocka_unit_test(a_large_field_is_gathered_from_its_structs),
    };
    if (!mkdtemp(folder))
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove(folder);
    return failed;
}
