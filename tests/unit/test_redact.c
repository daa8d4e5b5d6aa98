#include "base/redact.h"
#include "support/testing.h"

static void secrets_are_left_out(void **state)
{
    static const char *const LINES[][2] = {
        {"p --token=s3 --n 4", "p --token=REDACTED --n 4"},
        {"p --token 1234", "p --token REDACTED"},
        {"p --api-key abc -v", "p --api-key REDACTED -v"},
        {"p -apiKey -a8Fz", "p -apiKey REDACTED"},
        {"p --key hunter2 --pass word", "p --key REDACTED --pass REDACTED"},
        {"PGPASSWORD='a b' HF_TOKEN=x p", "PGPASSWORD=REDACTED HF_TOKEN=REDACTED p"},
        {"HF_TOKEN_READ=hf_x p --token-value x", "HF_TOKEN_READ=REDACTED p --token-value REDACTED"},
        {"AWS_SECRET_ACCESS_KEY=1 p", "AWS_SECRET_ACCESS_KEY=REDACTED p"},
        {"cc -DSECRET=x -D TOKEN=y -O2", "cc -DSECRET=REDACTED -D TOKEN=REDACTED -O2"},
        {"run --set token=x --set=password=y", "run --set token=REDACTED --set=password=REDACTED"},
        {"p '--password=a b' c", "p --password=REDACTED c"},
        {"p --password \"a \\\" b\" c", "p --password REDACTED c"},
        {"diff --run 'TOKEN=x ./a --n 4' b", "diff --run 'TOKEN=REDACTED ./a --n 4' b"},
        {"diff '--run=TOKEN=x ./a'", "diff '--run=TOKEN=REDACTED ./a'"},
        {"diff --run './a --token '\\''x y'\\'' z'", "diff --run './a --token REDACTED z'"},
        {"export TOKEN=x;./a&&b --secret y", "export TOKEN=REDACTED;./a&&b --secret REDACTED"},
        {"p https://me:p@ss@host/a@b", "p 'https://REDACTED@host/a@b'"},
        {"p 'https://host/?n=1&access_token=x'", "p 'https://host/?n=1&access_token=REDACTED'"},
        {"p -H 'Authorization: Bearer x'", "p -H Authorization:REDACTED"},
        {"p '{\"token\":\"x\"}'", "p '{\"token\":REDACTED'"},
        {"password: x, pass: yes", "password: REDACTED pass: yes"},
        {"sent Bearer x", "sent Bearer REDACTED"},
        {"p --token 'not closed", "p --token REDACTED"},
    };
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        assert_string_equal(command_redacted(LINES[i][0], &arena), LINES[i][1]);
        assert_string_equal(command_redacted(LINES[i][1], &arena), LINES[i][1]);
    }
    arena_release(&arena);
}

static void ordinary_lines_are_kept_as_typed(void **state)
{
    static const char *const LINES[] = {
        "",
        "sort --keys 100 --tokens 512 --max-token=8 --token-count 4 --tokenizer bpe",
        "p --pass 2 --passes all --key 7 --sort-key name --key-type uint32 -DKEY=float",
        "p --no-password input --ask-password --n 4 --use-token -v",
        "cc -DMAX_TOKEN=512 -DNUM_TOKENS=4 -D MAX_TOKEN=8 --tokens=1,2",
        "p --password; q",
        "twinbench run  \"my case.ini\" token.ini --on opencl:0 --set 'n=2 * 4' ",
        "p https://host/a@b me@host --run=a --run 'b \"c d\"' \\",
    };
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        assert_string_equal(command_redacted(LINES[i], &arena), LINES[i]);
    assert_null(command_redacted(NULL, &arena));
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(secrets_are_left_out),
                                       cmocka_unit_test(ordinary_lines_are_kept_as_typed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
