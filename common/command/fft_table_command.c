/* twinbench fft-table */
#include "command/measuring.h"

#include <string.h>
#include <strings.h>

/* Transfers share a bus with the rest of the machine, and are seldom known to 0.5%. */
static const double BUDGET_NS = 0.3e9;

static void add_default(Strings *sets, const char *set, Arena *arena)
{
    size_t name = strcspn(set, "=") + 1;
    for (size_t i = 0; i < sets->count; i++)
        if (strncasecmp(sets->items[i], set, name) == 0)
            return;
    strings_add(sets, arena, set);
}

/* Each size of buffer that the transforms have, once. */
static Strings find_sizes(const Plan *plan, size_t buffer, Arena *arena)
{
    Strings sizes = {0};
    for (size_t i = 0; i < plan->count; i++)
        for (size_t j = 0; j < plan->cases[i].side_count; j++) {
            Label bytes =
                label_printf("bytes=%zu", buffer_bytes(&plan->cases[i].sides[j].buffers[buffer]));
            if (!strings_contain(&sizes, bytes.text))
                strings_add(&sizes, arena, bytes.text);
        }
    return sizes;
}

static Status run(Arguments *arguments, Error *error)
{
    static const char *DIRECTIONS[] = {"direction=upload", "direction=download"};
    Arena *arena = &arguments->arena;
    Schedule schedule;
    ReportStyle style;
    TRY(schedule_from(arguments, &schedule, &style, error));
    if (!option_value(arguments, "max-time") && !option_value(arguments, "samples"))
        schedule.options.rule.budget_ns = BUDGET_NS;

    Strings sets = option_values(arguments, "set"), sizes[COUNT_OF(DIRECTIONS)] = {{0}};
    add_default(&sets, "kind=c2c,r2c", arena);
    add_default(&sets, "length=512,1024,2048,4096,8192", arena);
    TRY(plan_add(&schedule.plan, &(Strings){(const char *[]){"fft"}, 1}, &sets, arena, error));
    for (size_t buffer = 0; buffer < COUNT_OF(DIRECTIONS); buffer++)
        sizes[buffer] = find_sizes(&schedule.plan, buffer, arena);
    for (size_t buffer = 0; buffer < COUNT_OF(DIRECTIONS); buffer++)
        for (size_t i = 0; i < sizes[buffer].count; i++)
            TRY(plan_add(
                &schedule.plan, &(Strings){(const char *[]){"copy"}, 1},
                &(Strings){(const char *[]){DIRECTIONS[buffer], sizes[buffer].items[i]}, 2}, arena,
                error));
    return measure_and_report(arguments, &schedule, &style, report_fft_table, error);
}

const Command COMMAND_FFT_TABLE = {
    .name = "fft-table",
    .summary = "Time the plan, upload, FFT and download of a range of transforms",
    .details = "By default the lengths are 512 to 8192 at batch 500, C2C and R2C. --set takes the "
               "parameters of\n"
               "the fft workload. --max-time is 0.3 s here. twinbench report --format fft redraws "
               "the table.",
    .example = "twinbench fft-table --set library=vkfft",
    .options =
        (const Option[]){
            OPTION_ON, OPTION_SET, OPTION_JSON, OPTION_UNIT, OPTIONS_STOPPING, OPTION_TIMEOUT, {0}},
    .run = run,
};
