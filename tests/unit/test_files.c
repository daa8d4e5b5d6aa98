#include "base/files.h"
#include "support/testing.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t files_in(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    require(folder, "no folder");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

TEST(a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else)
{
    char folder[] = "/tmp/twinbench-test-XXXXXX";
    Error error;
    Text contents = {0};
    assert_non_null(mkdtemp(folder));
    Label path = label_printf("%s/result.json", folder);
    assert_ok(file_write(path.text, "old", 3, &error));

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, before.rlim_max});
    Status status = file_write(path.text, "much longer", 11, &error);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_fails(status, STATUS_USAGE, "File too large");
    assert_ok(file_check_writable(path.text, &error));
    assert_ok(file_read(path.text, 100, &contents, &error));
    assert_string_equal(text_string(&contents), "old");
    assert_int_equal(files_in(folder), 1);
    assert_fails(file_read(path.text, 2, &contents, &error), STATUS_USAGE, "too large");
    text_release(&contents);
    folder_remove(folder);
}

TEST(a_folder_is_removed_whole_but_not_what_its_links_lead_to)
{
    char ours[] = "/tmp/twinbench-test-XXXXXX", other[] = "/tmp/twinbench-test-XXXXXX";
    Error error;
    assert_non_null(mkdtemp(ours));
    assert_non_null(mkdtemp(other));
    assert_ok(folder_create(label_printf("%s/a/b", ours).text, &error));
    assert_ok(file_write(label_printf("%s/kept", other).text, "x", 1, &error));
    assert_int_equal(symlink(other, label_printf("%s/a/link", ours).text), 0);
    folder_remove(ours);
    assert_int_equal(access(ours, F_OK), -1);
    assert_int_equal(files_in(other), 1);
    folder_remove(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(a_folder_is_removed_whole_but_not_what_its_links_lead_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
