/* Decides what completion offers, for every shell, from how the help spells each value. */
#include "command/measuring.h"
#include "lesson/lesson.h"
#include "make/manual/manual.h"

#include <ctype.h>
#include <string.h>

static Offer offer_for_spelling(const char *spelling, Arena *arena)
{
    Offer offer = {0};
    const char *dot = strchr(spelling, '.');
    if (strstr(spelling, "FILE") || strstr(spelling, "PROGRAM") ||
        (dot && islower((unsigned char)dot[1]))) {
        offer.more = AND_FILES;
    } else if (strstr(spelling, "DIR") || strstr(spelling, "FOLDER")) {
        offer.more = AND_FOLDERS;
    } else if (starts_with(spelling, "NAME=")) {
        offer.more = AND_PARAMETERS;
    } else if (strstr(spelling, "TARGET")) {
        for (size_t api = 0; api < API_COUNT; api++)
            strings_add(&offer.words, arena, API_NAMES[api]);
    } else {
        for (const char *at = spelling; *at && strchr(spelling, '|');) {
            int length = (int)strcspn(at, "|");
            if (!isupper((unsigned char)*at)) /* a placeholder, as in all|LIST */
                strings_printf(&offer.words, arena, "%.*s", length, at);
            at += length + (at[length] == '|');
        }
    }
    return offer;
}

Offer offer_for_value(const Option *option, Arena *arena)
{
    return offer_for_spelling(option->value, arena);
}

/* `run`'s help lists them, each on a line indented by two. */
static Strings workload_names(Arena *arena)
{
    Strings names = {0};
    for (const char *at = COMMAND_RUN.details; (at = strstr(at, "\n  ")); at++)
        if (islower((unsigned char)at[3]))
            strings_printf(&names, arena, "%.*s", (int)strcspn(at + 3, " \n"), at + 3);
    return names;
}

Offer offer_for_operands(const Command *command, Arena *arena)
{
    Offer offer = {0};
    if (same_string(command->name, "lesson")) {
        for (size_t i = 0; i <= LESSON_COUNT; i++)
            strings_add(&offer.words, arena, i < LESSON_COUNT ? LESSONS[i]->name : "all");
    } else if (command->operands) {
        offer = offer_for_spelling(command->operands, arena);
        if (strstr(command->operands, "WORKLOAD"))
            offer.words = workload_names(arena);
    }
    return offer;
}

const ParameterSet *parameter_sets(Arena *arena)
{
    Strings workloads = workload_names(arena), all = {0};
    ParameterSet *sets = arena_allocate(arena, workloads.count + 2, sizeof *sets), *next = sets;
    for (size_t i = 0; i < workloads.count; i++) {
        const Builtin *builtin;
        Error error;
        if (builtin_find(workloads.items[i], &builtin, &error) != STATUS_OK)
            continue;
        Strings own = {0};
        for (size_t j = 0; j < MOST_PARAMETERS && builtin->defaults[j].name; j++) {
            strings_printf(&own, arena, "%s=", builtin->defaults[j].name);
            if (!strings_contain(&all, own.items[j]))
                strings_add(&all, arena, own.items[j]);
        }
        const char *parameters = strings_join(&own, " ", arena);
        *next++ = (ParameterSet){builtin->name, parameters};
        if (same_string(builtin->name, "fft"))
            *next++ = (ParameterSet){"fft-table", parameters};
    }
    *next = (ParameterSet){NULL, strings_join(&all, " ", arena)};
    return sets;
}
