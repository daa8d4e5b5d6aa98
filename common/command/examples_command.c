/* twinbench examples: copies the shipped cases, lesson programs and recorded results. */
#include "command/command.h"

#include "base/files.h"
#include "base/host.h"
#include "base/terminal.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_EXAMPLE = 64 << 20 };

typedef struct {
    Arena *arena;
    size_t written, kept;
} Copying;

/* A file that is already there may hold the user's changes, so it stays. */
static Status copy_file(Copying *copying, const char *from, const char *to, Error *error)
{
    struct stat existing;
    if (lstat(to, &existing) == 0) {
        copying->kept++;
        return STATUS_OK;
    }
    Text contents = {0};
    Status status = file_read(from, LARGEST_EXAMPLE, &contents, error);
    if (status == STATUS_OK)
        status = file_write(to, text_string(&contents), contents.length, error);
    copying->written += status == STATUS_OK;
    text_release(&contents);
    return status;
}

/* A pattern in which the folder's own name has no wildcard. */
static const char *pattern_in(const char *folder, const char *names, Arena *arena)
{
    Text pattern = {0};
    for (const char *at = folder; *at; at++)
        text_printf(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    text_printf(&pattern, "/%s", names);
    return text_finish(&pattern, arena);
}

static Status copy_folder(Copying *copying, const char *from, const char *names, const char *to,
                          Error *error)
{
    glob_t found = {0};
    if (glob(pattern_in(from, names, copying->arena), GLOB_MARK, NULL, &found) != 0)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "there is nothing in %s, which make and make install fill", from);
    Status status = folder_create(to, error);
    for (size_t i = 0; i < found.gl_pathc && status == STATUS_OK; i++) {
        char *source = found.gl_pathv[i], *last = source + strlen(source) - 1;
        bool is_folder = *last == '/';
        if (is_folder)
            *last = '\0';
        const char *target = path_join(to, path_name(source), copying->arena);
        status = is_folder ? copy_folder(copying, source, names, target, error)
                           : copy_file(copying, source, target, error);
    }
    globfree(&found);
    return status;
}

static Status run(Arguments *arguments, Error *error)
{
    Arena *arena = &arguments->arena;
    const char *folder = arguments->operands.count ? arguments->operands.items[0] : "examples";
    if (arguments->operands.count > 1 || !*folder)
        return FAIL(error, STATUS_USAGE, "name one folder, or none for ./examples");
    const char *prefix = host_prefix(arena);
    const char *shared = path_join(prefix ? prefix : ".", "share/twinbench", arena);
    Copying copying = {.arena = arena};
    TRY(copy_folder(&copying, path_join(shared, "examples", arena), "*", folder, error));
    TRY(copy_folder(&copying, path_join(shared, "results", arena), "*.json",
                    path_join(folder, "results", arena), error));
    Text out = {0};
    text_printf(&out, "Wrote %zu file%s in ", copying.written, copying.written == 1 ? "" : "s");
    text_add_printable(&out, folder);
    if (copying.kept)
        text_printf(&out, ", and kept the %zu already there", copying.kept);
    text_add(&out, ".\n");
    output_text(&out);
    return STATUS_OK;
}

const Command COMMAND_EXAMPLES = {
    .name = "examples",
    .operands = "[DIR]",
    .summary = "Copy the example cases, lesson programs and recorded results to a folder",
    .details = "The folder is ./examples by default. A file that is already there is kept.",
    .example = "twinbench examples\n"
               "twinbench run examples/stencil.ini\n"
               "twinbench report examples/results/twins.json",
    .run = run,
};
