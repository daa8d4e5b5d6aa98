#include "verify/verify.h"

#include "verify/compare.h"

#include <math.h>
#include <string.h>

/* Nearly every scan ends in its first values, so few are made at first. */
enum { FIRST_PIECE = 256, LARGEST_PIECE = PIECE_BYTES / sizeof(double) };

/* Reads one field's part of a fill from the start, through the side's piece. */
typedef struct {
    const BufferField *field;
    const Fill *fill;
    void *piece;
    size_t start, end;
} FillReader;

static long double fill_value(FillReader *reader, size_t index)
{
    Scalar scalar = reader->field->values.scalar;
    if (index == reader->end) {
        size_t count = index ? LARGEST_PIECE : FIRST_PIECE;
        size_t left = field_length(reader->field) - index;
        Error unread;
        reader->start = index;
        reader->end += count < left ? count : left;
        if (field_make_some(reader->field, reader->fill, index, reader->end - index, reader->piece,
                            &unread) != STATUS_OK)
            memset(reader->piece, 0, PIECE_BYTES);
    }
    return scalar_read(scalar, reader->piece, index - reader->start);
}

static bool is_unchanged(const PreparedSide *prepared, const BufferField *field)
{
    FillReader before = {field, &field->buffer->fill, .piece = prepared->piece};
    bool same = field->buffer->role == ROLE_INOUT;
    for (size_t i = 0; same && i < field_length(field); i++) {
        long double old = fill_value(&before, i), now = column_read(&field->values, i);
        same = old == now || (isnan(old) && isnan(now));
    }
    return same;
}

static bool has_finite(const BufferField *field)
{
    for (size_t i = 0; i < field_length(field); i++)
        if (isfinite(column_read(&field->values, i)))
            return true;
    return false;
}

/* What a comparison makes of an output of zeros, from the most lenient to the least. */
typedef enum { ZEROS_ARE_RIGHT, ZEROS_PASS, ZEROS_FAIL } Zeros;

/* Against a fill of expected values. With NULL, the output stands for the twin's. */
static Zeros judge_zeros(const PreparedSide *prepared, const BufferField *field, const Fill *fill)
{
    FillReader expected = {field, fill, .piece = prepared->piece};
    Tolerance own = tolerance_for(field_tolerance(field, prepared->side->checks.tolerance),
                                  field->values.scalar);
    Zeros zeros = ZEROS_ARE_RIGHT;
    for (size_t i = 0; i < field_length(field) && zeros != ZEROS_FAIL; i++) {
        double value = (double)(fill ? fill_value(&expected, i) : column_read(&field->values, i));
        if (value != 0)
            zeros = reals_agree(0, value, own.rtol, own.atol) ? ZEROS_PASS : ZEROS_FAIL;
    }
    return zeros;
}

static void warn_of_zeros(const PreparedSide *prepared, bool agreed, Notes *notes, Arena *arena)
{
    bool compared = false, all_zero = true;
    for (size_t i = 0; i < prepared->outputs.count; i++) {
        const BufferField *field = &prepared->outputs.items[i];
        const Fill *fill = &field->buffer->expected;
        if (fill_of_field(fill, field->index)->kind == FILL_NONE)
            fill = field->buffer->saved.kind != FILL_NONE ? &field->buffer->saved : NULL;
        if (!fill && !agreed)
            continue;
        Zeros zeros = judge_zeros(prepared, field, fill);
        compared = true;
        all_zero &= zeros == ZEROS_ARE_RIGHT;
        if (zeros == ZEROS_PASS)
            notes_add(notes, arena, NOTE_WARNING, "zeros-would-pass",
                      "Warning: zeros would pass for %s, which is compared %s.", field->name,
                      tolerance_phrase(field, field, prepared->side->checks.tolerance).text);
    }
    if (compared && all_zero)
        notes_add(notes, arena, NOTE_WARNING, "zeros-would-pass",
                  "Warning: zeros would pass, since every value that was compared is zero.");
}

/* An output with several values for each element of another is likely to belong with it. */
static void warn_of_unpaired(const Fields *outputs, Notes *notes, Arena *arena)
{
    for (size_t i = 0; i < outputs->count; i++)
        for (size_t j = 0; j < outputs->count; j++) {
            const BufferSpec *a = outputs->items[i].buffer, *b = outputs->items[j].buffer;
            size_t rows = buffer_rows(a);
            if (rows == 1 || buffer_rows(b) <= rows || buffer_rows(b) % rows)
                continue;
            notes_add(notes, arena, NOTE_WARNING, "sorted-apart",
                      "Warning: %s and %s differ in length, so they are sorted apart, and wrong "
                      "pairs would pass. If they belong together, give %s a vector or struct type "
                      "and the length %zu.",
                      a->name, b->name, b->name, rows);
            return;
        }
}

/* Whether each of its fields is filled with one value. A field that was left out is zero. */
static bool is_flat(const BufferSpec *buffer)
{
    bool flat = buffer->count > 1 && buffer->fill.kind != FILL_NONE;
    for (size_t i = 0; i < type_field_count(buffer->type); i++)
        flat &= fill_of_field(&buffer->fill, i)->kind <= FILL_CONSTANT;
    return flat;
}

/* An inout buffer that starts flat is mostly a sum, so it counts only where it is all the input. */
static void warn_of_constants(const Side *side, Notes *notes, Arena *arena)
{
    bool has_in = false;
    Strings names = {0};
    for (size_t i = 0; i < side->buffer_count; i++) {
        const BufferSpec *buffer = &side->buffers[i];
        has_in |= buffer->role == ROLE_IN || (buffer->role == ROLE_INOUT && !is_flat(buffer));
    }
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        if (is_flat(buffer) && (buffer->role == ROLE_IN || (buffer->role == ROLE_INOUT && !has_in &&
                                                            buffer->fill.kind == FILL_CONSTANT)))
            strings_add(&names, arena, buffer->name);
    if (names.count)
        notes_add(notes, arena, NOTE_WARNING, "constant-inputs",
                  "Warning: constant inputs hide the indexing: reading the wrong element of "
                  "%s would pass. Use ramp or random.",
                  strings_join(&names, ", ", arena));
}

void warn_of_empty_checks(const PreparedSide *prepared, bool agreed, Notes *notes, Arena *arena)
{
    const Fields *outputs = &prepared->outputs;
    bool any_changed = false;
    for (size_t i = 0; i < outputs->count; i++) {
        any_changed = any_changed || !is_unchanged(prepared, &outputs->items[i]);
        if (!has_finite(&outputs->items[i]))
            notes_add(notes, arena, NOTE_WARNING, "nothing-finite",
                      "Warning: no finite value was compared in %s, which holds only NaN or "
                      "infinity.",
                      outputs->items[i].name);
    }
    if (!any_changed)
        notes_add(notes, arena, NOTE_WARNING, "no-output-changed",
                  "Warning: no output changed, %s, so a kernel that does nothing would pass.",
                  outputs->count ? "since each still holds its fill"
                                 : "since the case has no out or inout buffer");
    warn_of_zeros(prepared, agreed, notes, arena);
    if (prepared->side->checks.tolerance.any_order)
        warn_of_unpaired(outputs, notes, arena);
    warn_of_constants(prepared->side, notes, arena);
}
