#include "verify/empty_checks.h"

#include "model/fields.h"
#include "verify/compare.h"

#include <math.h>
#include <string.h>

/* Nearly every scan ends in its first values, so few are made at first. */
enum { FIRST_PIECE = 256, LARGEST_PIECE = PIECE_BYTES / sizeof(double) };

/* A field of one of the side's buffers, and what the first launch left in it, if it is an output.
 */
typedef struct {
    BufferSpec spec;
    const char *output;
} Plain;

typedef struct {
    const PreparedSide *prepared;
    Plain *items;
    size_t count;
} Plains;

static Plains plains_of(const PreparedSide *prepared, Arena *arena)
{
    Plains plains = {.prepared = prepared};
    for (size_t i = 0; i < prepared->side->buffer_count; i++) {
        const BufferSpec *buffer = &prepared->side->buffers[i];
        for (size_t field = 0; field < field_count(buffer); field++)
            *ARENA_PUSH(arena, plains.items, plains.count) =
                (Plain){field_of(buffer, field),
                        buffer_is_output(buffer) ? field_values(buffer, field, prepared->outputs[i])
                                                 : NULL};
    }
    return plains;
}

/* Makes the fill's scalars from `done` on in the side's piece. Gives how many, or 0 at the end. */
static size_t next_piece(const PreparedSide *prepared, const BufferSpec *buffer, const Fill *fill,
                         size_t done)
{
    size_t count = done ? LARGEST_PIECE : FIRST_PIECE, left = buffer_scalars(buffer) - done;
    count = count < left ? count : left;
    Error unread;
    return fill_make(fill, buffer->type.scalar, done, count, prepared->piece, &unread) ? 0 : count;
}

static bool is_unchanged(const PreparedSide *prepared, const Plain *plain)
{
    const BufferSpec *buffer = &plain->spec;
    size_t size = scalar_size(buffer->type.scalar), done = 0, count;
    while (buffer->role == ROLE_INOUT &&
           (count = next_piece(prepared, buffer, &buffer->fill, done)) &&
           memcmp(prepared->piece, plain->output + done * size, count * size) == 0)
        done += count;
    return done == buffer_scalars(buffer);
}

static bool has_finite(const BufferSpec *buffer, const void *values)
{
    for (size_t i = 0; i < buffer_scalars(buffer); i++)
        if (isfinite(scalar_read(buffer->type.scalar, values, i)))
            return true;
    return false;
}

/* What a comparison makes of an output of zeros, from the most lenient to the least. */
typedef enum { ZEROS_ARE_RIGHT, ZEROS_PASS, ZEROS_FAIL } Zeros;

static Zeros judge_zeros(Scalar scalar, const void *reference, size_t count, Tolerance tolerance,
                         Zeros so_far)
{
    for (size_t i = 0; i < count && so_far != ZEROS_FAIL; i++) {
        double size = fabs((double)scalar_read(scalar, reference, i));
        if (size != 0)
            so_far = isfinite(size) && reals_agree(0, size, tolerance.rtol, tolerance.atol)
                         ? ZEROS_PASS
                         : ZEROS_FAIL;
    }
    return so_far;
}

/* Against its expected values if it has any. If not, the output stands for the twin's. */
static Zeros zeros_in(const PreparedSide *prepared, const Plain *plain, const Fill *fill)
{
    const BufferSpec *buffer = &plain->spec;
    Scalar scalar = buffer->type.scalar;
    Tolerance tolerance = tolerance_for(prepared->side->checks.tolerance, buffer->type.scalar);
    Zeros zeros = ZEROS_ARE_RIGHT;
    if (fill->kind == FILL_NONE)
        return judge_zeros(scalar, plain->output, buffer_scalars(buffer), tolerance, zeros);
    for (size_t done = 0, count; fill->kind != FILL_ZERO && zeros != ZEROS_FAIL &&
                                 (count = next_piece(prepared, buffer, fill, done));
         done += count)
        zeros = judge_zeros(scalar, prepared->piece, count, tolerance, zeros);
    return zeros;
}

static void warn_of_zeros(Plains plains, bool agreed, Notes *notes, Arena *arena)
{
    const Side *side = plains.prepared->side;
    bool compared = false, all_zero = true;
    for (const Plain *plain = plains.items; plain < plains.items + plains.count; plain++) {
        const BufferSpec *buffer = &plain->spec;
        const Fill *fill = buffer->expected.kind != FILL_NONE ? &buffer->expected : &buffer->saved;
        if (!buffer_is_output(buffer) || (fill->kind == FILL_NONE && !agreed))
            continue;
        Zeros zeros = zeros_in(plains.prepared, plain, fill);
        compared = true;
        all_zero &= zeros == ZEROS_ARE_RIGHT;
        if (zeros == ZEROS_PASS)
            notes_add(notes, arena, NOTE_WARNING, "unnamed",
                      "Warning: zeros would pass for %s, which is compared %s.", buffer->name,
                      tolerance_phrase(buffer, side->checks.tolerance).text);
    }
    if (compared && all_zero)
        notes_add(notes, arena, NOTE_WARNING, "unnamed",
                  "Warning: zeros would pass, since every value that was compared is zero.");
}

/* A struct is flat only if every field is. One that was left out is zero. */
static bool is_flat(const BufferSpec *buffer)
{
    bool flat = buffer->count > 1 && buffer->fill.kind != FILL_NONE;
    for (size_t i = 0; i < field_count(buffer); i++)
        flat &= field_of(buffer, i).fill.kind <= FILL_CONSTANT;
    return flat;
}

/* An inout buffer that starts flat is mostly a sum, so it counts only where it is all the input. */
static void warn_of_constants(const Side *side, Notes *notes, Arena *arena)
{
    bool has_in = false;
    Text names = {0};
    for (size_t i = 0; i < side->buffer_count; i++) {
        const BufferSpec *buffer = &side->buffers[i];
        has_in |= buffer->role == ROLE_IN || (buffer->role == ROLE_INOUT && !is_flat(buffer));
    }
    for (const BufferSpec *buffer = side->buffers; buffer < side->buffers + side->buffer_count;
         buffer++)
        if (is_flat(buffer) && (buffer->role == ROLE_IN || (buffer->role == ROLE_INOUT && !has_in &&
                                                            buffer->fill.kind == FILL_CONSTANT)))
            text_printf(&names, "%s%s", names.length ? ", " : "", buffer->name);
    if (names.length)
        notes_add(notes, arena, NOTE_WARNING, "unnamed",
                  "Warning: constant inputs hide the indexing: reading the wrong element of "
                  "%s would pass. Use ramp or random.",
                  names.bytes);
    text_release(&names);
}

void warn_of_empty_checks(const PreparedSide *prepared, bool agreed, Notes *notes, Arena *arena)
{
    Plains plains = plains_of(prepared, arena);
    bool any_output = false, any_changed = false;
    for (const Plain *plain = plains.items; plain < plains.items + plains.count; plain++) {
        if (!plain->output)
            continue;
        any_output = true;
        any_changed = any_changed || !is_unchanged(prepared, plain);
        if (!has_finite(&plain->spec, plain->output))
            notes_add(notes, arena, NOTE_WARNING, "unnamed",
                      "Warning: no finite value was compared in %s, which holds only NaN or "
                      "infinity.",
                      plain->spec.name);
    }
    if (!any_changed)
        notes_add(notes, arena, NOTE_WARNING, "unnamed",
                  "Warning: no output changed, %s, so a kernel that does nothing would pass.",
                  any_output ? "since each still holds its fill"
                             : "since the case has no out or inout buffer");
    warn_of_zeros(plains, agreed, notes, arena);
    warn_of_constants(prepared->side, notes, arena);
}
