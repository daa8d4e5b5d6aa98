/* twinbench check --deep */
#include "command/checker.h"

#include "base/files.h"
#include "base/phrase.h"
#include "base/terminal.h"
#include "source/includes.h"
#include "verify/sanitizer.h"

#include <stdio.h>
#include <string.h>

/* The same command line, but for one bare launch. */
static Strings launch_command(const Arguments *arguments, size_t index, const char *side,
                              Arena *arena)
{
    Strings words = {0};
    const char *self = path_real("/proc/self/exe", arena);
    strings_add(&words, arena, self ? self : "twinbench");
    strings_add(&words, arena, "check");
    for (size_t i = 0; i < arguments->names.count; i++)
        if (!same_string(arguments->names.items[i], "deep"))
            strings_printf(&words, arena, "--%s=%s", arguments->names.items[i],
                           arguments->values.items[i]);
    strings_printf(&words, arena, "--launch=%s,%zu", side, index + 1);
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *operand = arguments->operands.items[i];
        strings_printf(&words, arena, "%s%s", *operand == '-' ? "./" : "", operand);
    }
    return words;
}

/* FILE:LINE, and the line itself if the file can be found. */
static const char *quote_place(FileLine place, StepList kernels, Arena *arena)
{
    Text text = {0};
    Error unread;
    for (size_t i = 0; i < kernels.count && !text.length; i++)
        file_read(path_join(path_folder(kernels.items[i]->source->path, arena), place.file, arena),
                  LARGEST_SOURCE, &text, &unread);
    const char *at = text_finish(&text, arena);
    for (unsigned long line = 1; line < place.line && *at; line++) {
        at += strcspn(at, "\n");
        at += *at != '\0';
    }
    return arena_printf(arena, "%s:%lu%s%s", path_name(place.file), place.line, *at ? ": " : "",
                        phrase_trim(at, at + strcspn(at, "\r\n"), arena));
}

static void say_faults(Checker *checker, Api api, const Faults *faults, StepList kernels)
{
    for (const Fault *fault = faults->items; fault < faults->items + faults->count; fault++) {
        checker_say(checker, "",
                    arena_printf(checker->arena, "%s: %s", SANITIZER_NAMES[api], fault->what));
        for (size_t i = 0; i < fault->place_count; i++)
            text_add_wrapped(&checker->out, "              ",
                             quote_place(fault->places[i], kernels, checker->arena));
    }
}

bool check_deeply(Checker *checker, const Arguments *arguments, size_t index, const Side *side)
{
    Arena *arena = checker->arena;
    Api api = side->target.api;
    StepList kernels = side_kernels(side, arena);
    const char *program;
    Faults faults = {0};
    Error error;
    if (sanitizer_find(api, &checker->platforms, arena, &program, &error) != STATUS_OK) {
        checker_say(checker, "deep", arena_printf(arena, "not checked: %s", error.message));
        return false;
    }
    output_text(&checker->out); /* what follows may be slow */
    fflush(stdout);
    Strings command = launch_command(arguments, index, side->name, arena);
    Status status = sanitizer_run(api, program, &command, arena, &faults, &error);
    bool is_plain = !side_is_sequence(side) && !side->variant;
    if (faults.count)
        status = FAIL(&error, STATUS_CHECK, "%s found %zu fault%s in %s", SANITIZER_NAMES[api],
                      faults.count, faults.count == 1 ? "" : "s",
                      is_plain ? kernels.items[0]->call.kernel : side->name);
    checker_judge(checker, "deep", status,
                  arena_printf(arena, "%s found no %s in one %s%s", SANITIZER_NAMES[api],
                               SANITIZER_SEEKS[api], is_plain ? "launch" : "run of ",
                               is_plain ? "" : side->name),
                  &error);
    say_faults(checker, api, &faults, kernels);
    return true;
}
