/* Writes the offers of offers.c in the language of each shell. */
#include "make/manual/manual.h"

#include <stdio.h>
#include <string.h>

#define HEADING "# Completion for twinbench, generated from its commands' descriptions."

/* One word, in any of the three shells. */
static const char *quoted(const char *word, Arena *arena)
{
    Text text = {0};
    text_add_shell_word(&text, word);
    return text_finish(&text, arena);
}

/* Bash */

static void put_bash_offer(Offer offer, Arena *arena)
{
    static const char *const MORE[] = {[ONLY_WORDS] = "",
                                       [AND_FILES] = "; paths=-f",
                                       [AND_FOLDERS] = "; paths=-d",
                                       [AND_PARAMETERS] = "; _twinbench_parameters"};
    printf("words='%s'%s ;;\n", strings_join(&offer.words, " ", arena), MORE[offer.more]);
}

static void put_bash_parameters(Arena *arena)
{
    puts("_twinbench_parameters() {\n"
         "    local each\n"
         "    for each in \"${COMP_WORDS[@]:1}\"; do\n"
         "        case $each in");
    const ParameterSet *set = parameter_sets(arena);
    for (; set->word; set++)
        printf("        %s) words+=' %s' ;;\n", set->word, set->parameters);
    printf("        *.ini) words+=\" $(%s \"$each\" 2>/dev/null)\" ;;\n"
           "        esac\n    done\n"
           "    words=${words:-'%s'}\n"
           "    compopt -o nospace 2>/dev/null\n}\n\n",
           PRINT_CASE_PARAMETERS, set->parameters);
}

static void put_bash_command(const Command *command, Arena *arena)
{
    for (const Option *option = command->options; option && option->name; option++) {
        if (!option->value)
            continue;
        printf("        '%s --%s '*) ", command->name, option->name);
        put_bash_offer(offer_for_value(option, arena), arena);
    }
    printf("        '%s '*' -') words='--help", command->name);
    for (const Option *option = command->options; option && option->name; option++)
        printf(" --%s", option->name);
    printf("' ;;\n        '%s '*) ", command->name);
    put_bash_offer(offer_for_operands(command, arena), arena);
}

void put_bash(Arena *arena)
{
    puts(HEADING);
    put_bash_parameters(arena);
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
        put_bash_command(*command, arena);
    puts("        esac\n    fi\n"
         "    [[ -z $paths ]] || compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(compgen ${paths:+\"$paths\"} -W \"$words\" -- \"$word\")\n"
         "}\ncomplete -F _twinbench twinbench");
}

/* Zsh */

/* Text within a specification for _arguments. */
static const char *zsh_escaped(const char *plain, Arena *arena)
{
    Text text = {0};
    for (const char *at = plain; *at; at++)
        text_printf(&text, "%s%c", strchr("\\[]:", *at) ? "\\" : "", *at);
    return text_finish(&text, arena);
}

/* `start` is the specification up to the value, which is named as `spelling`. */
static void put_zsh_offer(const char *start, const char *spelling, Offer offer, Arena *arena)
{
    static const char *const MORE[] = {[ONLY_WORDS] = "",
                                       [AND_FILES] = "_files",
                                       [AND_FOLDERS] = "_files -/",
                                       [AND_PARAMETERS] = "_twinbench_parameters"};
    const char *action = MORE[offer.more], *words = strings_join(&offer.words, " ", arena);
    if (*words && *action)
        action =
            arena_printf(arena, " _alternative 'names:name:(%s)' 'files:file:%s'", words, action);
    else if (*words)
        action = arena_printf(arena, "(%s)", words);
    const char *whole =
        arena_printf(arena, "%s:%s:%s", start, zsh_escaped(spelling, arena), action);
    printf(" \\\n        %s", quoted(whole, arena));
}

static void put_zsh_parameters(Arena *arena)
{
    puts("_twinbench_parameters() {\n"
         "    local each names=()\n"
         "    for each in ${(Q)words}; do\n"
         "        case $each in");
    const ParameterSet *set = parameter_sets(arena);
    for (; set->word; set++)
        printf("        %s) names+=(%s) ;;\n", set->word, set->parameters);
    printf("        *.ini) names+=($(%s $each 2>/dev/null)) ;;\n"
           "        esac\n    done\n"
           "    (($#names)) || names=(%s)\n"
           "    compadd -S '' \"$@\" -a names\n}\n\n",
           PRINT_CASE_PARAMETERS, set->parameters);
}

static void put_zsh_command(const Command *command, Arena *arena)
{
    printf("%s)\n    _arguments -S '--help[show the help]'", command->name);
    for (const Option *option = command->options; option && option->name; option++) {
        /* The star lets an option be given again, as --set is. */
        const char *start =
            arena_printf(arena, "*--%s%s[%s]", option->name, option->value ? "=" : "",
                         zsh_escaped(option->help, arena));
        if (option->value)
            put_zsh_offer(start, option->value, offer_for_value(option, arena), arena);
        else
            printf(" \\\n        %s", quoted(start, arena));
    }
    if (command->operands)
        put_zsh_offer("*", command->operands, offer_for_operands(command, arena), arena);
    puts(" ;;");
}

void put_zsh(Arena *arena)
{
    puts("#compdef twinbench\n" HEADING);
    put_zsh_parameters(arena);
    puts("local names=(");
    for (const Command *const *command = COMMANDS; *command; command++)
        printf("    %s:%s\n", (*command)->name, quoted((*command)->summary, arena));
    puts(")\n"
         "if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then\n"
         "    _arguments '--help[show the help]' '--version[name the build]'\n"
         "    return\n"
         "elif ((CURRENT == 2)) || [[ $words[CURRENT-1] == help ]]; then\n"
         "    _describe command names\n"
         "    return\n"
         "fi\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (const Command *const *command = COMMANDS; *command; command++)
        put_zsh_command(*command, arena);
    puts("esac");
}

/* Fish */

static void put_fish_offer(Offer offer, Arena *arena)
{
    static const char *const MORE[] = {[ONLY_WORDS] = " -f",
                                       [AND_FILES] = " -F",
                                       [AND_FOLDERS] = " -f -a '(__fish_complete_directories)'",
                                       [AND_PARAMETERS] = " -f -a '(__twinbench_parameters)'"};
    if (offer.words.count)
        printf(" -a '%s'", strings_join(&offer.words, " ", arena));
    puts(MORE[offer.more]);
}

static void put_fish_parameters(Arena *arena)
{
    puts("function __twinbench_parameters\n"
         "    set -l names\n"
         "    for each in (commandline -opc)\n"
         "        switch $each");
    const ParameterSet *set = parameter_sets(arena);
    for (; set->word; set++)
        printf("            case %s; set -a names %s\n", set->word, set->parameters);
    printf("            case '*.ini'; set -a names (%s $each 2>/dev/null)\n"
           "        end\n    end\n"
           "    set -q names[1]; or set names %s\n"
           "    string join \\n -- $names\nend\n\n",
           PRINT_CASE_PARAMETERS, set->parameters);
}

static void put_fish_command(const Command *command, Arena *arena)
{
    printf("\ncomplete -c twinbench -n '__twinbench_in \"\" help' -a %s -d %s\n", command->name,
           quoted(command->summary, arena));
    const char *start =
        arena_printf(arena, "complete -c twinbench -n '__twinbench_in %s'", command->name);
    fputs(start, stdout);
    put_fish_offer(offer_for_operands(command, arena), arena);
    for (const Option *option = command->options; option && option->name; option++) {
        printf("%s -l %s -d %s%s", start, option->name, quoted(option->help, arena),
               option->value ? " -r" : "\n");
        if (option->value)
            put_fish_offer(offer_for_value(option, arena), arena);
    }
}

void put_fish(Arena *arena)
{
    puts(HEADING);
    put_fish_parameters(arena);
    puts("function __twinbench_in\n"
         "    set -l words (commandline -opc)\n"
         "    contains -- \"$words[2]\" $argv\n"
         "end\n\n"
         "complete -c twinbench -f\n"
         "complete -c twinbench -l help -d 'show the help'\n"
         "complete -c twinbench -n '__twinbench_in \"\"' -l version -d 'name the build'");
    for (const Command *const *command = COMMANDS; *command; command++)
        put_fish_command(*command, arena);
}
