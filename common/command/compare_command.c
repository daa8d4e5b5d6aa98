/* twinbench compare: the regression check. */
#include "command/saving.h"
#include "report/report.h"
#include "result/result_file.h"
#include "units/quantity.h"

static Status run_compare(Arguments *arguments, Error *error)
{
    ReportStyle style = {.colour = output_has_colour(), .recorded = true};
    const char *threshold = option_value(arguments, "max-slowdown");
    double max_slowdown;
    TRY(option_unit(arguments, &style.unit, error));
    TRY(option_blame(parse_percent(threshold ? threshold : "5%", &max_slowdown, error),
                     "max-slowdown", error));
    if (arguments->operands.count != 2)
        return FAIL(error, STATUS_USAGE, "compare takes two result files, OLD and NEW, not %zu",
                    arguments->operands.count);
    Arena *arena = &arguments->arena;
    Result old = {0}, new = {0};
    TRY(check_current(arguments->operands.items[1], STATUS_UNDECIDED, arena, error));
    TRY(result_load(arguments->operands.items[0], arena, &old, error));
    TRY(result_load(arguments->operands.items[1], arena, &new, error));
    Regression regression = regression_check(&old, &new, max_slowdown, arena);
    Text text = {0};
    report_regression(&regression, &style, &text);
    output_text(&text);
    *error->message = '\0'; /* the report has explained it */
    return regression_status(&regression);
}

const Command COMMAND_COMPARE = {
    .name = "compare",
    .operands = "OLD.json NEW.json",
    .summary = "Fail if a result is slower than its baseline",
    .details =
        "Each API is compared with its own baseline. At least the margin is always allowed.\n"
        "Exits 1 for a slowdown that the noise cannot explain, or for a baseline case that is now\n"
        "missing, failed or wrong; 5 when it cannot tell; and 0 otherwise.",
    .example = "twinbench compare baseline.json new.json --max-slowdown 5%",
    .options =
        (const Option[]){
            {"max-slowdown", "PERCENT", "the largest slowdown that passes (default 5%)"},
            OPTION_UNIT,
            {0},
        },
    .run = run_compare,
};
