/* Prints the manual page or the bash completion. Both come from the commands' own descriptions, so
 * neither can go stale. usage: manual page|bash */
#include "base/build.h"
#include "command/measuring.h"
#include "lesson/lesson.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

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

static void put_page(void)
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
        put_paragraph(label_printf(".TP\n.B %zu", code).text, EXITS[code]);
    put_paragraph(".SH ENVIRONMENT\n.TP\n.B NO_COLOR",
                  "Turns colour off. Output that is not to a terminal never has any.");
    put_paragraph(".SH FILES\n.TP\n.I PREFIX/lib/twinbench/",
                  "The back ends and the reader of source, found relative to the program.");
    put_paragraph(".TP\n.I PREFIX/share/twinbench/",
                  "Example cases, recorded results, and the schema of result files.");
    put_paragraph(".TP\n.I PREFIX/share/doc/twinbench/", "The full manual.");
}

/* The shell statement that offers values, going by how the help spells them. */
static void put_offer(const char *spelling)
{
    const char *dot = strchr(spelling, '.');
    if (strstr(spelling, "FILE") || (dot && islower((unsigned char)dot[1]))) {
        fputs("paths=-f", stdout);
    } else if (strstr(spelling, "DIR")) {
        fputs("paths=-d", stdout);
    } else if (starts_with(spelling, "NAME=")) {
        fputs("_twinbench_parameters", stdout);
    } else if (strstr(spelling, "TARGET")) {
        printf("words='%s %s'", API_NAMES[API_CUDA], API_NAMES[API_OPENCL]);
    } else {
        fputs("words='", stdout);
        for (const char *at = spelling; *at && strchr(spelling, '|');) {
            int length = (int)strcspn(at, "|");
            if (!isupper((unsigned char)*at)) /* a placeholder, as in all|LIST */
                printf("%.*s ", length, at);
            at += length + (at[length] == '|');
        }
        putchar('\'');
    }
}

/* The names that a command's details list, each on a line indented by two: `run`'s workloads. */
static Strings listed_names(const char *details, Arena *arena)
{
    Strings names = {0};
    for (const char *at = details; at && (at = strstr(at, "\n  ")); at++)
        if (islower((unsigned char)at[3]))
            strings_printf(&names, arena, "%.*s",
                           (int)strspn(at + 3, "abcdefghijklmnopqrstuvwxyz0123456789-"), at + 3);
    return names;
}

static void put_operands(const Command *command, Arena *arena)
{
    Strings names = listed_names(command->operands ? command->details : NULL, arena);
    bool is_lesson = same_string(command->name, "lesson");
    for (size_t i = 0; is_lesson && i <= LESSON_COUNT; i++)
        strings_add(&names, arena, i < LESSON_COUNT ? LESSONS[i]->name : "all");
    put_offer(command->operands && !is_lesson ? command->operands : "");
    printf("; words+=' %s'", strings_join(&names, " ", arena));
}

/* A function that offers the parameters of the workloads and case files on the line, or else those
 * of every workload. */
static void put_parameters(Arena *arena)
{
    Strings workloads = listed_names(COMMAND_RUN.details, arena), all = {0};
    puts("_twinbench_parameters() {\n"
         "    local each\n"
         "    for each in \"${COMP_WORDS[@]:1}\"; do\n"
         "        case ${each/#fft-table/fft} in");
    for (size_t i = 0; i < workloads.count; i++) {
        const Builtin *builtin;
        Error error;
        if (builtin_find(workloads.items[i], &builtin, &error) != STATUS_OK)
            continue;
        printf("        %s) words+='", builtin->name);
        for (size_t j = 0; j < MOST_PARAMETERS && builtin->defaults[j].name; j++) {
            printf(" %s=", builtin->defaults[j].name);
            strings_printf(&all, arena, "%s=", builtin->defaults[j].name);
        }
        puts("' ;;");
    }
    printf("        *.ini) words+=$(sed -En '/^\\[values]/,/^\\[/s/^(\\w+) *=.*/ \\1=/p' -- "
           "\"$each\" 2>/dev/null) ;;\n"
           "        esac\n    done\n"
           "    words=${words:-'%s'}\n"
           "    compopt -o nospace 2>/dev/null\n}\n",
           strings_join(&all, " ", arena));
}

static void put_command_completion(const Command *command, Arena *arena)
{
    for (const Option *option = command->options; option && option->name; option++) {
        if (!option->value)
            continue;
        printf("        '%s --%s '*) ", command->name, option->name);
        put_offer(option->value);
        puts(" ;;");
    }
    printf("        '%s '*' -') words='--help", command->name);
    for (const Option *option = command->options; option && option->name; option++)
        printf(" --%s", option->name);
    printf("' ;;\n        '%s '*) ", command->name);
    put_operands(command, arena);
    puts(" ;;");
}

static void put_completion(void)
{
    Arena arena = {0};
    puts("# Bash completion for twinbench. Generated from its commands' descriptions.");
    put_parameters(&arena);
    puts("_twinbench() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words "
         "paths\n"
         "    # Bash splits --unit=ms into three words.\n"
         "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD+1}\" =~ \\ --set\\ [^=\\ ]+\\ =(\\ [^\\ ]+)?$ ]] "
         "&& return\n"
         "    [[ $word != = ]] || word=\n"
         "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    if ((COMP_CWORD == 1)) || [[ $before == help ]]; then");
    fputs("        words='--help --version", stdout);
    for (const Command *const *command = COMMANDS; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n    else\n        case \"${COMP_WORDS[1]} $before ${word:0:1}\" in");
    for (const Command *const *command = COMMANDS; *command; command++)
        put_command_completion(*command, &arena);
    puts("        esac\n    fi\n"
         "    [[ -z $paths ]] || compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen ${paths:+\"$paths\"} -W \"$words\" -- \"$word\")\n"
         "}\ncomplete -F _twinbench twinbench");
    arena_release(&arena);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "page") == 0) {
        put_page();
    } else if (argc == 2 && strcmp(argv[1], "bash") == 0) {
        put_completion();
    } else {
        fputs("usage: manual page|bash\n", stderr);
        return STATUS_USAGE;
    }
    return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILED;
}
