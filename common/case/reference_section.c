#include "case/reader.h"

/* The first three are numbered as a side's are. */
enum { KEY_HOST_TYPES = KEY_FLAGS + 1, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"file", "call", "flags", "types"};

static Status read_key(Values *values, Side *host, size_t key, const char *written,
                       Reference *reference, Error *error)
{
    const CaseFile *file = values->file;
    if (key == KEY_FILE)
        return case_path(file, written, &reference->source.path, error);
    if (key == KEY_CALL)
        return call_parse(values, host, unquote(written, file->arena), &reference->call, error);
    const char *text;
    TRY(values_expand(values, written, &text, &host->notes, error));
    return split_words(text, file->arena, &reference->source.flags, error);
}

Status reference_read(const CaseFile *file, Choices choices, Side *side, Error *error)
{
    const Section *section = &file->sections[SECTION_REFERENCE];
    const Entry *entries[KEY_COUNT] = {0};
    if (!section->line)
        return STATUS_OK;
    for (size_t i = 0; i < section->count; i++) {
        const Entry *entry = &section->entries[i];
        size_t key;
        TRY(line_blame(choose_name("key", entry->key, KEYS, KEY_COUNT, &key, error), file,
                       entry->line, error));
        entries[key] = entry;
    }
    Reference *reference = arena_allocate(file->arena, 1, sizeof *reference);
    Side host = {.notes = side->notes};
    Values values;
    choices.dialect = NULL;
    choices.types = entries[KEY_HOST_TYPES];
    TRY(values_read(file, &choices, &values, &reference->params, error));
    TRY(buffers_read(&values, &host, error));
    for (size_t key = KEY_FILE; key <= KEY_FLAGS; key++)
        if (entries[key])
            TRY(entry_blame(read_key(&values, &host, key, entries[key]->value, reference, error),
                            file, entries[key], error));
        else if (key != KEY_FLAGS)
            return line_blame(
                FAIL(error, STATUS_USAGE, "[reference] lacks the key '%s'", KEYS[key]), file,
                section->line, error);
    reference->source.folder = file->folder;
    reference->buffers = host.buffers;
    side->notes = host.notes;
    side->reference = reference;
    return STATUS_OK;
}
