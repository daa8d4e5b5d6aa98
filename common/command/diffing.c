#include "command/diffing.h"

#include "base/files.h"
#include "command/measuring.h"
#include "diff/pairing.h"
#include "diff/runs.h"
#include "diff/summary.h"
#include "profile/profile.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

Status diffing_begin(Diffing *diffing, Arguments *arguments, Error *error)
{
    Diff *diff = &diffing->diff;
    const char *rtol = option_value(arguments, "rtol");
    *diff = (Diff){.pairs = option_values(arguments, "pair"),
                   .ignored = option_values(arguments, "ignore"),
                   .error = error};
    if (!rtol)
        return STATUS_OK;
    char *end;
    diff->rtol = strtod(rtol, &end);
    if (*end || !(diff->rtol > 0 && diff->rtol < 1))
        return FAIL(error, STATUS_USAGE,
                    "--rtol takes a number above 0 and below 1, as in 1e-3, not '%s'", rtol);
    return STATUS_OK;
}

Status diffing_open(Diffing *diffing, const Strings *folders, Error *error)
{
    for (size_t side = 0; side < folders->count; side++) {
        TRY(recording_open(folders->items[side], &diffing->recordings[side], error));
        const Recording *own = &diffing->recordings[side];
        if (folders->count == 2 ? has_nothing_to_compare(own) : own->launch_count == 0)
            return FAIL(error, STATUS_USAGE, "%s: the recorded program launched no kernel",
                        folders->items[side]);
    }
    return STATUS_OK;
}

Status diffing_pair(Diffing *diffing, Error *error)
{
    for (size_t side = 0; side < 2; side++)
        diffing->diff.recordings[side] =
            diffing->recordings[side].folder ? &diffing->recordings[side] : NULL;
    return diff_pair(&diffing->diff, error);
}

void diffing_release(Diffing *diffing)
{
    for (size_t side = 0; side < 2; side++)
        recording_release(&diffing->recordings[side]);
    lockstep_release(&diffing->lockstep);
    arena_release(&diffing->diff.arena);
}

Status check_new_folder(const char *option, const char *folder, Error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT && *folder ? STATUS_OK
                                          : FAIL(error, STATUS_USAGE, "--%s: cannot use '%s': %s",
                                                 option, folder, strerror(errno));
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += !same_string(entry->d_name, ".") && !same_string(entry->d_name, "..");
    closedir(listing);
    return count ? FAIL(error, STATUS_USAGE, "--%s: %s is not empty; name a new folder", option,
                        folder)
                 : STATUS_OK;
}

Status check_outside_recordings(const char *option, const char *path, const Strings *folders,
                                Error *error)
{
    Arena arena = {0};
    const char *real = path ? path_real(path, &arena) : NULL;
    bool is_inside = false;
    for (size_t i = 0; real && i < folders->count; i++)
        is_inside |= same_file(path_folder(real, &arena), folders->items[i]);
    arena_release(&arena);
    return is_inside ? FAIL(error, STATUS_USAGE,
                            "--%s would overwrite %s, which is inside a recording", option, path)
                     : STATUS_OK;
}

Status recordings_trace(const Strings *folders, Text *out, Error *error)
{
    Arena arena = {0};
    Recording *recordings = arena_allocate(&arena, folders->count, sizeof *recordings);
    Status status = STATUS_OK;
    for (size_t i = 0; i < folders->count && status == STATUS_OK; i++)
        status = recording_open(folders->items[i], &recordings[i], error);
    if (status == STATUS_OK)
        perfetto_write(recordings, folders->count, out);
    for (size_t i = 0; i < folders->count; i++)
        recording_release(&recordings[i]);
    arena_release(&arena);
    return status;
}

typedef struct {
    Diffing *diffing;
    Result *result;
} Reporting;

static Status report_part(void *context, Error *error)
{
    Diffing *diffing = ((Reporting *)context)->diffing;
    Result *result = ((Reporting *)context)->result;
    Diff *diff = &diffing->diff;
    diffing->lockstep = (Lockstep){diffing->recordings, .runs_nothing = true};
    TRY(lockstep_compare(&diffing->lockstep, diff, result, error));
    profile_conclude(diff, result->program, &result->arena);
    return STATUS_OK;
}

static Status compare_recordings(Diffing *diffing, Arguments *arguments, Result *result,
                                 Error *error)
{
    if (arguments->operands.count != 2)
        return FAIL(error, STATUS_USAGE,
                    "report takes two recordings, or any number with --format perfetto");
    TRY(diffing_begin(diffing, arguments, error));
    TRY(diffing_open(diffing, &arguments->operands, error));
    Reporting reporting = {diffing, result};
    return diffing_each_part(
        diffing, &(PartComparer){report_part, &reporting, result, arguments->line}, error);
}

Status recordings_result(Arguments *arguments, Result *result, Error *error)
{
    Diffing diffing = {0};
    result_begin(result, arguments->line);
    Status status = compare_recordings(&diffing, arguments, result, error);
    diffing_release(&diffing);
    arena_adopt(&arguments->arena, &result->arena);
    return status;
}
