/* Sources whose files are held in memory, as both back ends and the cache see them. */
#include "base/cache.h"
#include "base/files.h"
#include "source/files.h"
#include "support/testing.h"
#include "verify/inspect.h"

#include <sys/stat.h>

static Arena arena;
static Error error;
static Platforms platforms;

static SourceFile held(const char *path, const char *text)
{
    return (SourceFile){path, text, strlen(text)};
}

static const char *kernel_checking(Api api, const char *includes, const char *condition)
{
    return arena_printf(&arena,
                        "%s\n#if !(%s)\n#error wrong headers\n#endif\n%s void k(int n) {}\n",
                        includes, condition, DIALECTS[api].kernel_keyword);
}

/* STATUS_UNAVAILABLE where the API is missing. */
static Status compile(Api api, Source source)
{
    Argument n = argument_value(&(int){0}, sizeof(int));
    KernelCall call = {"k", {.api = api}, &n, .argument_count = 1};
    strings_add(&source.kernels, &arena, "k");
    return inspect_source(&platforms, &source, &call, MATH_DEFAULT, &arena, &(Inspection){0},
                          &error);
}

TEST(headers_are_found_beside_their_includer_under_a_flag_and_by_an_absolute_path)
{
    for (Api api = 0; api < API_COUNT; api++) {
        const SourceFile files[] = {
            held("/no where/app/k.src",
                 kernel_checking(api, "#include \"a.h\"\n#include <lib/a.h>", "A+B+C+D == 1111")),
            held("/no where/app/a.h", "#define A 1\n"),
            held("/no where/app/../inc/lib/a.h", "#define B 10\n#include \"c.h\"\n"),
            held("/no where/inc/lib/c.h", "#define C 100\n#include \"/else/d.h\"\n"),
            held("/else/d.h", "#define D 1000\n")};
        Status status = compile(api, (Source){.path = files->path,
                                              .folder = "/no where/app",
                                              .flags = {(const char *[]){"-I", "../inc"}, 2},
                                              .files = files,
                                              .file_count = COUNT_OF(files),
                                              .self_contained = true});
        require(status == STATUS_OK || status == STATUS_UNAVAILABLE, "%s", error.message);
    }
}

TEST(memory_comes_before_the_disk_which_only_a_self_contained_source_ignores)
{
    Scratch scratch;
    assert_ok(scratch_open(&scratch, &arena, &error));
    const char *edited = path_join(scratch.path, "edited.h", &arena);
    assert_ok(file_write(edited, "#define A 0\n", 12, &error));
    assert_ok(file_write(path_join(scratch.path, "disk.h", &arena), "#define B 2\n", 12, &error));
    for (Api api = 0; api < API_COUNT; api++) {
        const SourceFile files[] = {
            held(path_join(scratch.path, "k.src", &arena),
                 kernel_checking(api, "#include \"edited.h\"\n#include \"disk.h\"", "A + B == 3")),
            held(edited, "#define A 1\n")};
        Source source = {
            .path = files->path, .folder = scratch.path, .files = files, .file_count = 2};
        Status status = compile(api, source);
        if (status == STATUS_UNAVAILABLE)
            continue;
        assert_ok(status);
        source.self_contained = true;
        assert_fails(compile(api, source), STATUS_USAGE, "disk.h");
    }
    scratch_close(&scratch);
}

TEST(a_copy_stays_below_its_root_and_is_private)
{
    SourceFile file = held("/a/../../../k.cl", "text");
    Source source = {.path = file.path, .folder = "/a", .files = &file, .file_count = 1}, copy;
    assert_ok(source_on_disk(&source, &arena, &copy, &error));
    assert_contains(copy.path, "/twinbench/source/");
    assert_null(strstr(copy.path, "/../k.cl"));
    struct stat facts;
    assert_int_equal(stat(copy.path, &facts), 0);
    assert_int_equal(facts.st_mode & (S_IRWXG | S_IRWXO), 0);
    assert_int_equal(facts.st_size, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            headers_are_found_beside_their_includer_under_a_flag_and_by_an_absolute_path),
        cmocka_unit_test(memory_comes_before_the_disk_which_only_a_self_contained_source_ignores),
        cmocka_unit_test(a_copy_stays_below_its_root_and_is_private),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failures;
}
