/* Replays the second of two recordings with fixes that no experiment found, so that a test depends
 * on no timing, and prints the answer as JSON.
 * usage: try_fixes FIRST SECOND WORD...
 *   habits, options    try those of the second
 *   source=FILE        for machine code
 *   launch=N           the fixes that follow are for this launch, each after the one before
 *   fix=NAME           begins a fix, which these words make:
 *   edit=OLD=>NEW, with=FLAG, without=FLAG, items=N, group=N, tile, trade,
 *   value=INDEX, call=NAME
 */
#include "diff/pairing.h"
#include "port/cuda_source.h"
#include "port/variant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIXES = 16, TIMED_REPLAYS = 10 };

static Arena arena;
static Error error;

static void require(Status status)
{
    if (status == STATUS_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(status);
}

static Side side_of(const Replays *replays, uint32_t number)
{
    const RecordedCall *call = diff_launch(replays->diff, 1, number)->launch.call;
    CudaSource *found = arena_allocate(&arena, 1, sizeof *found);
    require(call->code->kind == CODE_CUBIN
                ? cuda_source_find(replays->diff->recordings[1], call->kernel, replays->sources,
                                   &arena, found, &error)
                : code_source(call->code, "/recorded", "code", &arena, &found->source, &error));
    Step step = {.source = &found->source,
                 .call = {found->kernel, call->launch,
                          arena_allocate(&arena, call->argument_count, sizeof(Argument)),
                          .argument_count = call->argument_count}};
    for (size_t i = 0; i < call->argument_count; i++)
        step.call.arguments[i].size = call->arguments[i].size;
    return (Side){.steps = arena_copy(&arena, &step, sizeof step), .step_count = 1};
}

static Side copy_of(Side side)
{
    Step *step = side.steps = arena_copy(&arena, side.steps, sizeof(Step));
    Source *source = step->source = arena_copy(&arena, step->source, sizeof(Source));
    source->files = arena_copy(&arena, source->files, source->file_count * sizeof(SourceFile));
    step->call.arguments =
        arena_copy(&arena, step->call.arguments, step->call.argument_count * sizeof(Argument));
    return side;
}

static void edit(Source *source, const char *words)
{
    const char *arrow = strstr(words, "=>"),
               *old = arena_copy(&arena, words, (size_t)(arrow - words));
    for (SourceFile *file = (SourceFile *)source->files; file < source->files + source->file_count;
         file++) {
        const char *at = strstr(file->text, old);
        if (at)
            file->text = arena_printf(&arena, "%.*s%s%s", (int)(at - file->text), file->text,
                                      arrow + 2, at + strlen(old));
        file->size = strlen(file->text);
    }
}

static void change(Fix *fix, const char *word, const char *value)
{
    Step *step = fix->after.steps;
    Launch *launch = &step->call.launch;
    uint64_t number = strtoull(value, NULL, 10), items = launch_items(launch).axis[0];
    Strings flags = {0};
    for (size_t i = 0; i < step->source->flags.count; i++)
        if (!starts_with(word, "without=") || !same_string(step->source->flags.items[i], value))
            strings_add(&flags, &arena, step->source->flags.items[i]);
    if (starts_with(word, "with="))
        strings_add(&flags, &arena, value);
    step->source->flags = flags;
    if (starts_with(word, "edit="))
        edit(step->source, value);
    if (starts_with(word, "call="))
        step->call.kernel = value;
    if (starts_with(word, "value="))
        fix->terms.fixed_values |= 1ULL << number;
    fix->trade = same_string(word, "trade") ? "It gives something up." : fix->trade;
    fix->terms.fixes_group |= same_string(word, "tile");
    if (starts_with(word, "group=")) {
        launch->group = (Shape){{number, 1, 1}};
        launch->group_auto = false;
    }
    items = starts_with(word, "items=") ? number : items;
    launch->extent.axis[0] =
        DIALECTS[launch->api].extent_counts_groups ? items / launch->group.axis[0] : items;
}

static void print_text(const char *name, const char *text)
{
    printf(text ? "\"%s\": \"" : "\"%s\": null", name);
    for (const char *at = text; at && *at; at++)
        printf(strchr("\"\\\n", *at) ? "\\u%04x" : "%c", *at);
    printf(text ? "\", " : ", ");
}

static void print_causes(const Causes *causes)
{
    printf("\"causes\": [");
    for (const Cause *cause = causes->items; cause < causes->items + causes->count; cause++) {
        printf("%s\n{", cause > causes->items ? "," : "");
        print_text("name", cause->name);
        print_text("evidence", cause->evidence);
        print_text("change", cause->change);
        print_text("detail", cause->detail);
        if (cause->ns)
            printf("\"ns\": [%g, %g, %g], ", cause->ns->low, cause->ns->median, cause->ns->high);
        printf("\"is_named\": %d}", cause->standing == STANDING_NAMED);
    }
    printf("]}\n");
}

static void print_gain(const ProgramGain *gain, const LaunchFix *fixes, size_t count)
{
    printf("{\"fixes\": {");
    for (size_t i = 0; i < count; i++) {
        printf("%s\"%s\": {", i ? ",\n" : "", fixes[i].fix->cause.name);
        print_text("dropped", fixes[i].dropped);
        print_text("rule", fixes[i].rule);
        printf("\"launch\": %u}", fixes[i].launch);
    }
    printf("},\n\"kept\": %zu, ", gain->fixes);
    print_text("results", PROGRAM_OUTCOME_NAMES[gain->results]);
    print_text("remark", gain->remark);
    if (gain->is_timed)
        printf("\"ratio\": [%g, %g, %g], ", gain->ratio.low, gain->ratio.median, gain->ratio.high);
}

int main(int argc, char **argv)
{
    static Recording recordings[2];
    static Fix fixes[MOST_FIXES];
    LaunchFix tried[MOST_FIXES];
    Diff diff = {{&recordings[0], &recordings[1]}, .error = &error};
    Replays replays = {&diff,
                       {.rule = stop_rule_default()},
                       &arena,
                       &(CudaSources){.newest = NULL},
                       .deadline_ns = UINT64_MAX};
    replays.options.rule.samples = TIMED_REPLAYS;
    for (size_t side = 0; side < 2; side++)
        require(recording_open(argv[1 + side], &recordings[side], &error));
    require(diff_pair(&diff, &error));
    Causes causes = {0};
    Side side = {0};
    uint32_t launch = 0;
    size_t count = 0;
    for (char **word = argv + 3; word < argv + argc && count < MOST_FIXES; word++) {
        const char *value = strchr(*word, '=') ? strchr(*word, '=') + 1 : "";
        if (same_string(*word, "habits")) {
            require(habits_try(&replays, 1, &causes, &error));
        } else if (same_string(*word, "options")) {
            ProgramResult differ = {.outcome = RESULTS_DIFFER, .divergence.launches = {1, 1}};
            require(options_try(&replays, &differ, &causes, &error));
        } else if (starts_with(*word, "source=")) {
            strings_add(&replays.sources->given, &arena, value);
        } else if (starts_with(*word, "launch=")) {
            side = side_of(&replays, launch = (uint32_t)strtoul(value, NULL, 10));
        } else if (starts_with(*word, "fix=")) {
            fixes[count] = (Fix){{.name = value}, 1, side, .after = copy_of(side)};
            side = fixes[count].after;
            tried[count] = (LaunchFix){&fixes[count], .launch = launch};
            count++;
        } else if (count) {
            change(&fixes[count - 1], *word, value);
        }
    }
    ProgramGain gain;
    require(variant_gain(&replays, 1, tried, count, &gain, &error));
    print_gain(&gain, tried, count);
    print_causes(&causes);
    fflush(stdout);
    _Exit(0); /* nothing was released */
}
