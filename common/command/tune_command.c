/* twinbench tune */
#include "command/measuring.h"
#include "report/report.h"
#include "tune/tune.h"
#include "units/quantity.h"

static Status run_tune(Arguments *arguments, Error *error)
{
    if (arguments->operands.count != 1)
        return FAIL(error, STATUS_USAGE,
                    "tune takes one case file, as in: tune port.ini --set block=64,128,256");
    const char *budget = option_value(arguments, "budget");
    TuneRequest request = {arguments->operands.items[0], option_values(arguments, "set"),
                           option_values(arguments, "start"), option_values(arguments, "where"),
                           .has_timeout = option_value(arguments, "timeout") != NULL};
    Schedule schedule;
    ReportStyle style;
    if (budget)
        TRY(option_blame(parse_seconds(budget, &request.budget_ns, error), "budget", error));
    TRY(schedule_from(arguments, &schedule, &style, error));
    TRY(request_read(&request, &schedule.plan, &arguments->arena, error));
    schedule.run = tune_run;
    schedule.context = &request;
    return measure_and_report(arguments, &schedule, &style, report_tuning_run, error);
}

const Command COMMAND_TUNE = {
    .name = "tune",
    .operands = "CASE.ini",
    .summary = "Find each side's best values, and compare best against best",
    .details =
        "Every candidate is checked against the starting point, which is the file's own values.\n"
        "Wrong, illegal, crashing and hanging ones are listed, and never win. The finalists are\n"
        "measured afresh, under --precision, --max-time and --samples. Ctrl-C keeps what was\n"
        "measured. In the case file, ${NAME} puts a value into flags and template arguments.",
    .example = "twinbench tune port.ini --set block=64,128,256,512\n"
               "twinbench tune port.ini --set x=8,16,32,64 --set y=1,4,16 --where 'x * y <= 256'",
    .options =
        (const Option[]){
            OPTION_ON,
            {"set", "NAME=A,B,C",
             "values to search; 2:NAME for the second target alone; one value fixes it"},
            {"where", "CONDITION", "try only what meets this, as in 'x * y <= 1024 && n % x == 0'"},
            {"start", "NAME=VALUE", "start from this value, and not from the file's"},
            {"budget", "SECONDS",
             "begin no more candidates after this long; the finals come on top"},
            OPTION_JSON,
            OPTION_UNIT,
            OPTIONS_STOPPING,
            {"cache", "warm|cold", "cold empties the cache before every launch"},
            OPTION_MATH,
            {"expect", "DIR", "check the starting point against what run --save-outputs saved"},
            {"timeout", "SECONDS",
             "end a launch after this long (default 10 to 60, by the start's time)"},
            {0},
        },
    .run = run_tune,
};
