/* What the generators of the manual page and of each shell's completion share. All print to
 * standard output, from the commands' own descriptions, so that none can go stale. */
#ifndef TWINBENCH_MAKE_MANUAL_H
#define TWINBENCH_MAKE_MANUAL_H

#include "command/command.h"

/* What completion offers for an option's value, or for a command's operands. */
typedef struct {
    Strings words;
    enum { ONLY_WORDS, AND_FILES, AND_FOLDERS, AND_PARAMETERS } more;
} Offer;

Offer offer_for_value(const Option *option, Arena *arena);
Offer offer_for_operands(const Command *command, Arena *arena);

/* A word that brings its own parameters for --set, such as the name of a workload. */
typedef struct {
    const char *word;
    const char *parameters; /* as in "grid= block=" */
} ParameterSet;

/* Up to one with no word. That one has every parameter, for a line that has none of the words. */
const ParameterSet *parameter_sets(Arena *arena);

/* The command that prints the parameters of a case file, one to a line. The file's name follows. */
#define PRINT_CASE_PARAMETERS "sed -En '/^\\[values]/,/^\\[/s/^(\\w+) *=.*/\\1=/p' --"

void put_page(Arena *arena);
void put_bash(Arena *arena);
void put_zsh(Arena *arena);
void put_fish(Arena *arena);

#endif
