/* The manual page, in roff. */
#include "base/build.h"
#include "make/manual/manual.h"

#include <limits.h>
#include <stdio.h>

/* Text for roff, where a hyphen, a quote or a leading dot would mean something else. */
static void put_roff(const char *text)
{
    static const char *const ESCAPES[UCHAR_MAX + 1] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    for (const char *at = text; *at; at++) {
        const char *escape = ESCAPES[(unsigned char)*at];
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        fputs(escape ? escape : (char[]){*at, '\0'}, stdout);
    }
}

static void put_paragraph(const char *request, const char *text)
{
    puts(request);
    put_roff(text);
    putchar('\n');
}

static void put_command_page(const Command *command)
{
    put_paragraph(".SS", label_printf("twinbench %s %s", command->name,
                                      command->operands ? command->operands : "")
                             .text);
    put_roff(command->summary);
    puts(".");
    if (command->details)
        put_paragraph(".PP", command->details);
    for (const Option *option = command->options; option && option->name; option++) {
        fputs(".TP\n\\fB\\-\\-", stdout);
        put_roff(option->name);
        fputs(option->value ? "\\fR \\fI" : "", stdout);
        put_roff(option->value ? option->value : "");
        put_paragraph("\\fR", option->help);
    }
    put_paragraph(".PP\nExample:\n.RS\n.EX", command->example);
    puts(".EE\n.RE");
}

void put_page(Arena *arena)
{
    static const char *const EXITS[] = {
        [STATUS_OK] = "Done, and every check held.",
        [STATUS_CHECK] = "A check failed: unequal or illegal geometry, wrong output, a regression.",
        [STATUS_USAGE] = "Bad usage or a bad input file, a kernel that does not compile included.",
        [STATUS_UNAVAILABLE] = "A target is unavailable, or does not support the case.",
        [STATUS_FAILED] = "The API or the device failed, crashed or timed out.",
        [STATUS_UNDECIDED] = "compare or diff cannot tell.",
    };
    printf(".\\\" -*- coding: UTF-8 -*-\n.TH TWINBENCH 1 \"\" \"twinbench %s\"\n.nh\n.ad l\n",
           BUILD_VERSION);
    put_paragraph(".SH NAME", "twinbench - time identical work through CUDA and OpenCL");
    put_paragraph(".SH SYNOPSIS\n.B twinbench", "COMMAND [OPTION]...");
    put_paragraph(".SH DESCRIPTION",
                  "twinbench runs identical work through CUDA and OpenCL, times both with the same "
                  "method, checks that the work was identical, and says where any difference comes "
                  "from.\nTables go to standard output, and progress and notes to standard error.\n"
                  "Every command takes --help, and twinbench --version names the build.");
    puts(".SH COMMANDS");
    for (const Command *const *command = COMMANDS; *command; command++)
        put_command_page(*command);
    puts(".SH EXIT STATUS");
    for (size_t code = 0; code < COUNT_OF(EXITS); code++)
        put_paragraph(arena_printf(arena, ".TP\n.B %zu", code), EXITS[code]);
    put_paragraph(".SH ENVIRONMENT\n.TP\n.B NO_COLOR",
                  "Turns colour off. Output that is not to a terminal never has any.");
    put_paragraph(".SH FILES\n.TP\n.I PREFIX/lib/twinbench/",
                  "The back ends and the reader of source, found relative to the program.");
    put_paragraph(".TP\n.I PREFIX/share/twinbench/",
                  "Example cases, recorded results, and the schema of result files.");
    put_paragraph(".TP\n.I PREFIX/share/doc/twinbench/", "The full manual.");
}
