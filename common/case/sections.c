#include "case/sections.h"

#include "base/files.h"
#include "base/phrase.h"
#include "case/lines.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

const Section *section_for(const CaseFile *file, Api api, const char *variant, const char *step)
{
    for (size_t i = 0; i < file->subsection_count; i++) {
        const Subsection *at = &file->subsections[i];
        if (at->api == api && same_name(at->variant, variant) && same_name(at->step, step))
            return &at->section;
    }
    return !variant && !step && file->sections[api].line ? &file->sections[api] : NULL;
}

const char *section_heading(Api api, const char *variant, const char *step, Arena *arena)
{
    return arena_printf(arena, "%s%s%s%s%s", API_NAMES[api], variant ? ":" : "",
                        variant ? variant : "", step ? "." : "", step ? step : "");
}

static Status check_name(const char *name, Error *error)
{
    if (!is_identifier(name) || strlen(name) > LONGEST_KEY)
        return FAIL(error, STATUS_USAGE,
                    "'%s' is not a name: use up to %d letters, digits and underscores",
                    phrase_excerpt(name).text, LONGEST_KEY);
    return STATUS_OK;
}

/* `rest` is what follows the API's name. */
static Status open_subsection(CaseFile *file, Api api, const char *rest, Section **section,
                              Error *error)
{
    const char *dot = strchr(rest, '.');
    Subsection added = {api, *rest == ':' ? phrase_trim(rest + 1, dot, file->arena) : NULL,
                        .step = dot ? phrase_trim(dot + 1, NULL, file->arena) : NULL};
    if (added.variant) /* it may begin with a digit, as 4x4 does */
        TRY(check_name(isdigit((unsigned char)*added.variant)
                           ? arena_printf(file->arena, "_%s", added.variant)
                           : added.variant,
                       error));
    if (added.step)
        TRY(check_name(added.step, error));
    *section = (Section *)section_for(file, api, added.variant, added.step);
    if (*section)
        return STATUS_OK;
    if (file->subsection_count == MOST_SUBSECTIONS)
        return FAIL(error, STATUS_USAGE,
                    "too many sections for steps and variants: the limit is %d", MOST_SUBSECTIONS);
    *ARENA_PUSH(file->arena, file->subsections, file->subsection_count) = added;
    *section = &file->subsections[file->subsection_count - 1].section;
    return STATUS_OK;
}

static Status open_section(CaseFile *file, const char *heading, int line, Section **section,
                           Error *error)
{
    const char *rest = heading + strcspn(heading, ":.");
    const char *names[] = {[SECTION_REFERENCE] = "reference",
                           "sequence",
                           "values",
                           "buffers",
                           "types",
                           "verify",
                           "views"};
    memcpy(names, API_NAMES, API_COUNT * sizeof *names);
    size_t id;
    TRY(choose_name("section", phrase_excerpt(phrase_trim(heading, rest, file->arena)).text, names,
                    COUNT_OF(names), &id, error));
    if (*rest && id >= API_COUNT)
        return FAIL(error, STATUS_USAGE, "only [cuda] and [opencl] have steps and variants");
    *section = &file->sections[id];
    if (*rest)
        TRY(open_subsection(file, (Api)id, rest, section, error));
    if ((*section)->line)
        return FAIL(error, STATUS_USAGE, "[%s%s] appears twice; the first is on line %d", names[id],
                    rest, (*section)->line);
    (*section)->line = line;
    (*section)->has_own_names = id >= SECTION_VALUES;
    return STATUS_OK;
}

/* As `twinbench draft` marks what it does not know. Only a path or a flag can hold one. */
static bool is_unfinished(Entry entry)
{
    bool is_path = strcasecmp(entry.key, "file") == 0 || strcasecmp(entry.key, "flags") == 0 ||
                   strcasecmp(entry.key, "link") == 0;
    const char *mark = strchr(entry.value, '?'), *path = strcasestr(entry.value, "file");
    return mark && !is_path && !(path && path < mark && *skip_spaces(path + strlen("file")) == '(');
}

static Status add_entry(CaseFile *file, Section *section, Entry entry, Error *error)
{
    const char *key = entry.key;
    if (!section)
        return FAIL(error, STATUS_USAGE, "'%s' comes before any section, such as [values]",
                    phrase_excerpt(key).text);
    TRY(check_name(key, error));
    if (is_unfinished(entry))
        return FAIL(error, STATUS_USAGE, "%s: the ? in '%s' is still to be filled in", key,
                    phrase_excerpt(entry.value).text);
    if (section->count == MOST_KEYS)
        return FAIL(error, STATUS_USAGE, "too many keys: the limit is %d in a section", MOST_KEYS);
    /* Kernels often have both n and N, so the user's own names may differ in case alone. */
    const Entry *old = section_find(section, key);
    if (old && (!section->has_own_names || strcmp(old->key, key) == 0))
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

Status sections_read(const char *path, const Text *contents, Arena *arena, CaseFile *file,
                     Error *error)
{
    const char *folder = path_real(path_folder(path, arena), arena);
    if (!folder)
        return FAIL(error, STATUS_USAGE, "cannot find the folder of %s: %s", path, strerror(errno));
    *file = (CaseFile){.path = path, .folder = folder, .arena = arena};
    file->named = arena_allocate(arena, 1, sizeof *file->named);
    Text text = {0}, line = {0};
    Status status = text_decode(contents, &text, error);
    Lines lines = {.at = text_string(&text)};
    Section *section = NULL;
    int number = 0;
    while (status == STATUS_OK && (number = lines_next(&lines, &line)))
        status = read_line(file, skip_spaces(text_string(&line)), number, &section, error);
    text_release(&line);
    text_release(&text);
    return line_blame(status, file, number, error);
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

Status section_check_keys(const CaseFile *file, const Section *section, const char *const *keys,
                          size_t count, Error *error)
{
    for (size_t i = 0; i < section->count; i++)
        TRY(line_blame(
            choose_name("key", section->entries[i].key, keys, count, &(size_t){0}, error), file,
            section->entries[i].line, error));
    return STATUS_OK;
}

Status unknown_key(const CaseFile *file, SectionId id, const char *kind, const char *name,
                   Strings more, Error *error)
{
    Strings known = {0};
    section_keys(&file->sections[id], file->arena, &known);
    for (size_t i = 0; i < more.count; i++)
        strings_add(&known, file->arena, more.items[i]);
    return unknown_name(error, kind, phrase_excerpt(name).text, known.items, known.count);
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
