#include "verify/verify.h"

#include "verify/compare.h"
#include "verify/poison.h"

/* By chance, a race would seem to depend on the poison this many times in a row less than once in
 * 4^n tries. */
enum { CONFIRMATIONS = 6 };

/* Launches with the first `changed` regions as the round has them, and the rest as they first were.
 * STATUS_CHECK if the outputs are not the first launch's. */
static Status try_launch(PreparedSide *prepared, Round round, size_t changed, Error *error)
{
    const Side *side = prepared->side;
    for (size_t i = 0; i < region_count(side); i++)
        TRY(poison_region(prepared, region_at(side, i), i < changed ? round : ROUND_FIRST, error));
    TRY(prepared_launch(prepared, &(double){0}, error));
    Fields again = {0};
    Status status = prepared_read_outputs(prepared, &again, error);
    if (status == STATUS_OK)
        status = compare_fields(&again, "", &prepared->outputs, "", side->checks.tolerance, error);
    fields_release(&again);
    return status;
}

/* Bisects for the region with which the outputs change, and sees that they do so every time. */
static bool find_region(PreparedSide *prepared, Round round, Region *found)
{
    Error error;
    size_t same = 0, other = region_count(prepared->side);
    if (try_launch(prepared, round, other, &error) != STATUS_CHECK)
        return false;
    while (other - same > 1) {
        size_t middle = (same + other) / 2;
        *(try_launch(prepared, round, middle, &error) == STATUS_OK ? &same : &other) = middle;
    }
    for (size_t i = 0; i < CONFIRMATIONS; i++)
        if (try_launch(prepared, round, same, &error) != STATUS_OK ||
            try_launch(prepared, round, other, &error) != STATUS_CHECK)
            return false;
    *found = region_at(prepared->side, same);
    return true;
}

bool dependence_explain(PreparedSide *prepared, Error *failure)
{
    for (Round round = ROUND_SECOND; round < ROUND_COUNT; round++) {
        Region region;
        if (!find_region(prepared, round, &region))
            continue;
        const char *name = prepared->side->buffers[region.buffer].name;
        if (region.part == PART_INSIDE)
            error_set(failure,
                      "%s. The output depends on what %s held before the launch; if it is meant "
                      "to, give %s a fill, which is put back before every launch",
                      failure->message, name, name);
        else
            error_prefix(failure, "the output depends on memory outside %s, %s: ", name,
                         region.part == PART_AFTER ? "past its end" : "before its start");
        return true;
    }
    return false;
}
