#include "case/sections.h"

#include "base/files.h"
#include "base/phrase.h"
#include "case/lines.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const SECTION_NAMES[SECTION_COUNT] = {"cuda", "opencl", "values", "buffers",
                                                         "verify"};

static Status open_section(CaseFile *file, const char *name, int line, Section **section,
                           Error *error)
{
    size_t id;
    TRY(choose_name("section", phrase_excerpt(name).text, SECTION_NAMES, SECTION_COUNT, &id,
                    error));
    *section = &file->sections[id];
    if ((*section)->line)
        return FAIL(error, STATUS_USAGE, "[%s] appears twice; the first is on line %d",
                    SECTION_NAMES[id], (*section)->line);
    (*section)->line = line;
    return STATUS_OK;
}

static Status add_entry(CaseFile *file, Section *section, Entry entry, Error *error)
{
    const char *key = entry.key;
    if (!section)
        return FAIL(error, STATUS_USAGE, "'%s' comes before any section, such as [values]",
                    phrase_excerpt(key).text);
    if (!is_identifier(key) || strlen(key) > LONGEST_KEY)
        return FAIL(error, STATUS_USAGE,
                    "'%s' is not a name: use up to %d letters, digits and underscores",
                    phrase_excerpt(key).text, LONGEST_KEY);
    if (section->count == MOST_KEYS)
        return FAIL(error, STATUS_USAGE, "too many keys: the limit is %d in a section", MOST_KEYS);
    /* Kernels often have both n and N, so the user's own names may differ in case alone. */
    const Entry *old = section_find(section, key);
    bool has_fixed_keys = section - file->sections <= SECTION_OPENCL;
    if (old && (has_fixed_keys || strcmp(old->key, key) == 0))
        return FAIL(error, STATUS_USAGE, "'%s' appears twice; the first is on line %d", key,
                    old->line);
    *ARENA_PUSH(file->arena, section->entries, section->count) = entry;
    return STATUS_OK;
}

static Status read_line(CaseFile *file, const char *line, int number, Section **section,
                        Error *error)
{
    size_t length = strcspn(line, *line == '[' ? "]" : "=:");
    if (!line[length] || (*line == '[' && line[length + 1]))
        return FAIL(error, STATUS_USAGE, "'%s' is neither [SECTION] nor KEY = VALUE",
                    phrase_excerpt(line).text);
    if (*line == '[')
        return open_section(file, phrase_trim(line + 1, line + length, file->arena), number,
                            section, error);
    Entry entry = {phrase_trim(line, line + length, file->arena),
                   phrase_trim(line + length + 1, NULL, file->arena), number};
    return add_entry(file, *section, entry, error);
}

static Status parse(CaseFile *file, const Text *text, Error *error)
{
    Lines lines = {.at = text_string(text)};
    Text line = {0};
    Section *section = NULL;
    Status status = STATUS_OK;
    int number = 0;
    while (status == STATUS_OK && (number = lines_next(&lines, &line)))
        status = read_line(file, skip_spaces(text_string(&line)), number, &section, error);
    text_release(&line);
    return line_blame(status, file, number, error);
}

Status sections_read(const char *path, const Text *contents, Arena *arena, CaseFile *file,
                     Error *error)
{
    const char *folder = path_real(path_folder(path, arena), arena);
    if (!folder)
        return FAIL(error, STATUS_USAGE, "cannot find the folder of %s: %s", path, strerror(errno));
    *file = (CaseFile){.path = path, .folder = folder, .arena = arena};
    file->named = arena_allocate(arena, 1, sizeof *file->named);
    Text text = {0};
    Status status = line_blame(text_decode(contents, &text, error), file, 0, error);
    if (status == STATUS_OK)
        status = parse(file, &text, error);
    text_release(&text);
    return status;
}

const Entry *section_find(const Section *section, const char *key)
{
    const Entry *alike = NULL;
    size_t alike_count = 0;
    for (size_t i = 0; i < section->count; i++) {
        if (strcasecmp(section->entries[i].key, key) != 0)
            continue;
        alike = &section->entries[i];
        alike_count++;
        if (strcmp(alike->key, key) == 0)
            return alike;
    }
    return alike_count == 1 ? alike : NULL;
}

void section_keys(const Section *section, Arena *arena, Strings *keys)
{
    for (size_t i = 0; i < section->count; i++)
        strings_add(keys, arena, section->entries[i].key);
}

Status line_blame(Status status, const CaseFile *file, int line, Error *error)
{
    return error_within(status, error, "%s%s: ", file->path,
                        line ? label_printf(":%d", line).text : "");
}

Status entry_blame(Status status, const CaseFile *file, const Entry *entry, Error *error)
{
    return line_blame(error_within(status, error, "%s: ", entry->key), file, entry->line, error);
}

Status case_path(const CaseFile *file, const char *text, const char **path, Error *error)
{
    char *name = arena_string(file->arena, unquote(text, file->arena));
    if (!*name)
        return FAIL(error, STATUS_USAGE, "a path is missing");
    *path = path_join(file->folder, name, file->arena);
    if (access(*path, F_OK) != 0 && strchr(name, '\\')) {
        for (char *at = name; (at = strchr(at, '\\'));)
            *at = '/'; /* written on Windows */
        *path = path_join(file->folder, name, file->arena);
    }
    struct stat facts;
    if (stat(*path, &facts) != 0 || access(*path, R_OK) != 0)
        return FAIL(error, STATUS_USAGE, "cannot read %.4096s: %s", *path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, STATUS_USAGE, "cannot read %s: it is not a regular file", *path);
    if (!strings_contain(file->named, *path))
        strings_add(file->named, file->arena, *path);
    return STATUS_OK;
}
