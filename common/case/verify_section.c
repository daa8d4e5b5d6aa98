/* The [verify] section: tolerances, expected values, and what may differ. */
#include "case/reader.h"

#include "data/fields.h"

#include <math.h>
#include <strings.h>

enum { KEY_RTOL, KEY_ATOL, KEY_GEOMETRY, KEY_NONFINITE, KEY_ORDER, KEY_TOLERANCES, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"rtol",      "atol",  "geometry",
                                            "nonfinite", "order", "tolerances"};

static Status read_tolerance(Values *values, const char *text, double *tolerance, Error *error)
{
    long double value;
    TRY(expression_as(values_scope(values), text, SCALAR_DOUBLE, &value, error));
    *tolerance = (double)value;
    if (!isfinite(value) || value < 0)
        return FAIL(error, STATUS_USAGE, "a tolerance must be finite, and not negative");
    return STATUS_OK;
}

/* The names of the real-valued outputs, and of such fields of the others. */
static Strings real_outputs(const Side *side, Arena *arena)
{
    Strings names = {0};
    Fields outputs = fields_of_outputs(side->buffers, side->buffer_count);
    for (size_t i = 0; i < outputs.count; i++)
        if (scalar_is_real(outputs.items[i].values.scalar))
            strings_add(&names, arena, outputs.items[i].name);
    fields_release(&outputs);
    return names;
}

/* NAME(RTOL, ATOL), ... */
static Status read_own_bounds(Values *values, const char *text, Side *side, Error *error)
{
    Arena *arena = values->file->arena;
    Strings parts = phrase_split(text, arena), known = real_outputs(side, arena);
    OwnBounds *own = arena_allocate(arena, parts.count, sizeof *own);
    side->checks.tolerance.own = own;
    side->checks.tolerance.own_count = parts.count;
    for (size_t i = 0; i < parts.count; i++) {
        Strings bounds;
        own[i].name = named_list(parts.items[i], arena, &bounds);
        if (bounds.count != 2)
            return WRONG_FORM(error, parts.items[i], "NAME(RTOL, ATOL)");
        if (!strings_contain(&known, own[i].name))
            return unknown_name(error, "real-valued output", phrase_excerpt(own[i].name).text,
                                known.items, known.count);
        for (size_t j = 0; j < i; j++)
            if (same_string(own[j].name, own[i].name))
                return FAIL(error, STATUS_USAGE, "'%s' appears twice", own[i].name);
        TRY(read_tolerance(values, bounds.items[0], &own[i].rtol, error));
        TRY(read_tolerance(values, bounds.items[1], &own[i].atol, error));
    }
    return STATUS_OK;
}

static Status read_switch(const char *text, const char *off, const char *on, bool *is_on,
                          Error *error)
{
    const char *const words[] = {off, on};
    size_t index;
    TRY(choose_name("choice", phrase_excerpt(text).text, words, COUNT_OF(words), &index, error));
    *is_on = index == 1;
    return STATUS_OK;
}

static Status read_expected(Values *values, const Entry *written, const char *text, Side *side,
                            Error *error)
{
    const char *name = written->key;
    const Section *buffers = &values->file->sections[SECTION_BUFFERS];
    const Entry *entry = section_find(buffers, name);
    if (!entry)
        return unknown_key(values->file, SECTION_BUFFERS, "key or buffer", name,
                           (Strings){(const char **)KEYS, KEY_COUNT}, error);
    BufferSpec *buffer = &side->buffers[entry - buffers->entries];
    if (!buffer_is_output(buffer))
        return FAIL(error, STATUS_USAGE, "only an out or inout buffer has expected values");
    if (buffer->expected.kind != FILL_NONE)
        return FAIL(error, STATUS_USAGE, "its expected values appear twice");
    return fill_parse(values, buffer, written, text, &buffer->expected, error);
}

static Status read_entry(Values *values, const Entry *entry, int lines[KEY_COUNT], Side *side,
                         Error *error)
{
    const char *text = unquote(entry->value, values->file->arena);
    size_t key = 0;
    while (key < KEY_COUNT && strcasecmp(entry->key, KEYS[key]) != 0)
        key++;
    /* A buffer may be called order or tolerances, and then has expected values like any other. */
    bool is_fill = key >= KEY_ORDER && strcasecmp(text, "any") != 0 &&
                   strcasecmp(text, "same") != 0 &&
                   section_find(&values->file->sections[SECTION_BUFFERS], entry->key);
    if (key == KEY_COUNT || is_fill)
        return read_expected(values, entry, text, side, error);
    if (lines[key])
        return FAIL(error, STATUS_USAGE, "it appears twice; the first is on line %d", lines[key]);
    lines[key] = entry->line;
    Tolerance *tolerance = &side->checks.tolerance;
    if (key == KEY_GEOMETRY) {
        bool is_free;
        TRY(read_switch(text, "equal", "free", &is_free, error));
        side->checks.geometry = is_free ? ANY_GEOMETRY : SAME_TOTALS;
        return STATUS_OK;
    }
    if (key == KEY_TOLERANCES)
        return read_own_bounds(values, text, side, error);
    if (key == KEY_ORDER)
        return read_switch(text, "same", "any", &tolerance->any_order, error);
    if (key == KEY_NONFINITE)
        return read_switch(text, "refuse", "allow", &tolerance->allow_nonfinite, error);
    return read_tolerance(values, text, key == KEY_RTOL ? &tolerance->rtol : &tolerance->atol,
                          error);
}

Status verify_read(Values *values, Side *side, Error *error)
{
    const Section *section = &values->file->sections[SECTION_VERIFY];
    int lines[KEY_COUNT] = {0};
    for (size_t i = 0; i < section->count; i++) {
        const Entry *entry = &section->entries[i];
        TRY(entry_blame(read_entry(values, entry, lines, side, error), values->file, entry, error));
    }
    side->checks.tolerance.rtol_from = lines[KEY_RTOL] ? RTOL_GIVEN : RTOL_CASE_DEFAULT;
    /* Beside real outputs, a tolerance is meant for those, and counts and indices stay exact. */
    side->checks.tolerance.applies_to_integers =
        (lines[KEY_RTOL] || lines[KEY_ATOL]) && !real_outputs(side, values->file->arena).count;
    return STATUS_OK;
}
