/* Fills in what the files of earlier releases lack, as they are read. */
#include "base/files.h"
#include "case/lines.h"
#include "result/fields.h"
#include "result/matching.h"
#include "result/program.h"

#include <stdlib.h>
#include <string.h>

#define NOTE_UNKNOWN "unknown"

/* Up to 0.3.0, a note was only its text. */
static void upgrade_notes(Notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        Note *note = &notes->items[i];
        if (note->code)
            continue;
        bool differ = starts_with(note->text, "Warning: the two sides' outputs differ");
        note->code = differ ? NOTE_OUTPUTS_DIFFER : NOTE_UNKNOWN;
        note->severity = starts_with(note->text, "Warning") ? NOTE_WARNING : NOTE_REMARK;
    }
}

static Matched matched_in(const char *verification)
{
    if (starts_with(verification, "no values were compared") ||
        starts_with(verification, "nothing:"))
        return MATCHED_NOTHING;
    return strstr(verification, "outputs agree") ? MATCHED_TWIN : MATCHED_REFERENCE;
}

/* Up to 0.3.0, the share was only in this sentence, as a percentage. 0 if it has none. */
static double share_in(const char *disturbed)
{
    char *end;
    double percent = strtod(disturbed + strcspn(disturbed, "0123456789"), &end);
    return *end == '%' ? percent / 100 : 0;
}

/* 0.1.0 saved only the parts of a gap. Each was measured as a whole, or else was not tried. */
Causes upgrade_gap(Causes parts)
{
    for (Cause *part = parts.items; part < parts.items + parts.count; part++) {
        part->part = part->name;
        part->standing = part->ns ? STANDING_MEASURED : STANDING_NOT_TRIED;
    }
    return parts;
}

/* 0.1.0 ended a side's code in the checksum of its file, and had none for headers and flags. */
static const char *upgrade_code(const char *code, Arena *arena)
{
    const char *checksums = code ? strrchr(code, ' ') : NULL;
    return checksums && !strchr(checksums, '+') ? arena_printf(arena, "%s" CHECKSUM_UNKNOWN, code)
                                                : code;
}

/* The operands of a command line that have one file name, and the cases that have it. */
typedef struct {
    Strings paths;
    size_t cases, given;
} Namesakes;

/* 0.1.0 saved a case file's name and no path, but its command line has the paths in the order of
 * the cases. Where a sweep gave namesakes unequal numbers of cases, their paths stay unknown. */
static void upgrade_paths(Result *result, const Strings *words)
{
    Arena *arena = &result->arena;
    Namesakes *groups = arena_allocate(arena, words->count, sizeof *groups);
    KeyMap by_name = {.arena = arena};
    for (size_t i = 0; i < words->count; i++) {
        const char *path = words->items[i], *name = path_name(path);
        if (!strchr(name, '.')) /* a built-in workload */
            continue;
        strings_add(&groups[*keymap_intern(&by_name, name, i)].paths, arena,
                    path + (starts_with(path, "./") ? 2 : 0));
    }
    for (size_t i = 0; i < result->case_count; i++) {
        size_t index = keymap_find(&by_name, path_name(result->cases[i].workload));
        if (index != NOT_FOUND)
            groups[index].cases++;
    }
    for (size_t i = 0; i < result->case_count; i++) {
        size_t index = keymap_find(&by_name, path_name(result->cases[i].workload));
        Namesakes *group = index != NOT_FOUND ? &groups[index] : NULL;
        if (group && group->cases % group->paths.count == 0)
            result->cases[i].file =
                group->paths.items[group->given++ * group->paths.count / group->cases];
    }
}

void upgrade_result(Result *result)
{
    const char *command = result->runs->command;
    for (size_t i = 0; i < result->case_count; i++) {
        CaseResult *entry = &result->cases[i];
        command = entry->file ? NULL : command;
        upgrade_notes(&entry->notes);
        for (size_t j = 0; j < entry->side_count; j++) {
            SideResult *side = &entry->sides[j];
            upgrade_notes(&side->notes);
            side->code = upgrade_code(side->code, &result->arena);
            if (side->disturbed && side->others_share == 0)
                side->others_share = share_in(side->disturbed);
            if (side->verification && side->matched == MATCHED_UNSET)
                side->matched = matched_in(side->verification);
        }
    }
    for (size_t i = 0; i < result->tunings.count; i++)
        upgrade_notes(&result->tunings.items[i].notes);
    if (result->program)
        upgrade_notes(&result->program->notes);
    Strings words = {0};
    Error unread;
    if (command && split_words(command, &result->arena, &words, &unread) == STATUS_OK)
        upgrade_paths(result, &words);
}
