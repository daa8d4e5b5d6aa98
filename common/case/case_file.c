#include "case/case_file.h"

#include "base/files.h"
#include "case/buffers.h"
#include "case/sides.h"

Status case_file_read(const char *path, Arena *arena, CaseFile *file, Error *error)
{
    Text contents = {0};
    Status status = file_read(path, LARGEST_CASE_FILE, &contents, error);
    if (status == STATUS_OK)
        status = sections_read(path, &contents, arena, file, error);
    text_release(&contents);
    return status;
}

Status case_file_side(const CaseFile *file, const Setting *settings, size_t setting_count,
                      Side *side, Error *error)
{
    /* A port may choose other groups, and nothing but its twin may know what it should give. */
    side->checks =
        (Checks){.geometry = SAME_TOTALS, .guards = true, .repeats = true, .agreement = true};
    side->describes_code = true;
    Values values;
    TRY(values_read(file, settings, setting_count, &values, &side->params, error));
    TRY(buffers_read(&values, side, error));
    TRY(sides_read(&values, side, error));
    return verify_read(&values, side, error);
}
