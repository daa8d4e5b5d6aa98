#include "command/merging.h"

#include "report/report.h"

static Status outcome_of(const Result *merged, Error *error)
{
    const Sharding *sharding = &merged->sharding;
    Arena arena = {0};
    Strings names = {0};
    for (size_t i = 0; i < sharding->merged_count; i++)
        if (sharding->merged[i].problem)
            strings_add(&names, &arena, shard_name(sharding, &sharding->merged[i], &arena));
    Status status = result_status(merged);
    if (names.count)
        status = FAIL(error, STATUS_FAILED, "the result is incomplete, for lack of %s",
                      strings_join(&names, ", ", &arena));
    else if (status != STATUS_OK)
        error_set(error, "not every side is ok; twinbench report shows why");
    arena_release(&arena);
    return status;
}

Status merge_and_report(const Arguments *arguments, const ShardPart *parts, size_t count,
                        bool same_cases, Saving *saving, bool *whole, Error *error)
{
    ReportStyle style = {.colour = output_has_colour()};
    TRY(option_unit(arguments, &style.unit, error));
    Result merged = {0};
    Status status = shards_merge(parts, count, same_cases, arguments->line, &merged, error);
    if (status == STATUS_OK) {
        status = merged.case_count ? saving_end(saving, &merged, error) : STATUS_OK;
        Text text = {0};
        report_merged(&merged, &style, &text);
        output_text(&text);
    }
    *whole = status == STATUS_OK && !sharding_problems(&merged.sharding);
    if (status == STATUS_OK)
        status = outcome_of(&merged, error);
    result_release(&merged);
    return status;
}
