#include "command/checker.h"

#include "base/terminal.h"

void checker_say(Checker *checker, const char *name, const char *text)
{
    text_add_wrapped(&checker->out, label_printf("  %-9s ", name).text, text);
}

void checker_judge(Checker *checker, const char *name, Status status, const char *fine,
                   const Error *error)
{
    checker_say(checker, name,
                status == STATUS_OK            ? fine
                : status == STATUS_UNAVAILABLE ? "not checked"
                                               : "not ok");
    if (status == STATUS_OK)
        return;
    text_printf(&checker->failures, "%s%s: %s", checker->status ? "\n" : "", name, error->message);
    checker->status = status_worst(checker->status, status);
}
