/* A file is a magic string, a version, the header's length, a Python dictionary, and the values. */
#include "model/npy.h"

#include "base/files.h"
#include "base/phrase.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof MAGIC - 1, LENGTH_AT = MAGIC_SIZE + 2, ALIGNMENT = 64 };
enum { PIECE_BYTES = 1 << 17 }; /* of a struct's field, gathered for one write */

static const struct {
    const char *code, *name;
} DTYPES[] = {
    [SCALAR_UNKNOWN] = {"u1", "uint8"},   [SCALAR_CHAR] = {"i1", "int8"},
    [SCALAR_UCHAR] = {"u1", "uint8"},     [SCALAR_SHORT] = {"i2", "int16"},
    [SCALAR_USHORT] = {"u2", "uint16"},   [SCALAR_INT] = {"i4", "int32"},
    [SCALAR_UINT] = {"u4", "uint32"},     [SCALAR_LONG] = {"i8", "int64"},
    [SCALAR_ULONG] = {"u8", "uint64"},    [SCALAR_FLOAT] = {"f4", "float32"},
    [SCALAR_DOUBLE] = {"f8", "float64"},  [SCALAR_HALF] = {"f2", "float16"},
    [SCALAR_BFLOAT16] = {"u2", "uint16"},
};

/* Other types that lie in memory as one of ours does. */
static const struct {
    const char *code;
    Scalar scalar;
    size_t lanes;
} LOOKALIKES[] = {
    {"c8", SCALAR_FLOAT, 2},    {"c16", SCALAR_DOUBLE, 2},  {"b1", SCALAR_UCHAR, 1},
    {"b1", SCALAR_CHAR, 1},     {"i2", SCALAR_BFLOAT16, 1}, /* its bits, as PyTorch can view them */
    {"V2", SCALAR_BFLOAT16, 1},                             /* as NumPy saves that of ml_dtypes */
};

enum { KEY_DESCR, KEY_ORDER, KEY_SHAPE, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"descr", "fortran_order", "shape"};

typedef struct {
    Column values;
    size_t count;
} Array;

static void write_header(FILE *file, Array array)
{
    Column values = array.values;
    Label dictionary =
        label_printf("{'descr': '%c%s', 'fortran_order': False, 'shape': (%zu,%s), }",
                     scalar_size(values.scalar) == 1 ? '|' : '<', DTYPES[values.scalar].code,
                     array.count, values.lanes > 1 ? label_printf(" %zu", values.lanes).text : "");
    int start = LENGTH_AT + 2, end = start + (int)strlen(dictionary.text);
    int length = end + ALIGNMENT - end % ALIGNMENT - start; /* always under 256 */
    fprintf(file, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, length, 0, length - 1, dictionary.text);
}

static void write_array(FILE *file, const void *context)
{
    const Array *array = context;
    Column values = array->values;
    size_t size = scalar_size(values.scalar), row = values.lanes * size;
    write_header(file, *array);
    if (values.is_packed) {
        fwrite(values.bytes, row, array->count, file);
        return;
    }
    size_t most = PIECE_BYTES / row + 1;
    char *piece = reallocate(NULL, most, row);
    for (size_t done = 0; done < array->count && !ferror(file); done += most) {
        size_t count = array->count - done < most ? array->count - done : most;
        for (size_t lane = 0; lane < values.lanes; lane++) {
            const char *from = column_address(&values, done * values.lanes + lane);
            for (size_t i = 0; i < count; i++)
                bits_store(piece + i * row + lane * size, size, false,
                           bits_load(from + i * values.stride, size, false));
        }
        fwrite(piece, row, count, file);
    }
    free(piece);
}

Status npy_write(const char *path, Column values, size_t count, Error *error)
{
    return file_write_private_by(path, write_array, &(Array){values, count}, error);
}

bool npy_has_magic(const void *start, size_t length)
{
    return length >= MAGIC_SIZE && memcmp(start, MAGIC, MAGIC_SIZE) == 0;
}

static Status damaged(const char *what, Error *error)
{
    return FAIL(error, STATUS_USAGE, "its .npy header is damaged: %s", what);
}

static Status find_header(const unsigned char *start, size_t length, Arena *arena,
                          const char **header, size_t *end, Error *error)
{
    if (!npy_has_magic(start, length))
        return FAIL(error, STATUS_USAGE, "it is not a .npy file; write it with numpy.save");
    if (length < LENGTH_AT + 4)
        return damaged("it is cut short", error);
    unsigned major = start[MAGIC_SIZE], minor = start[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0)
        return FAIL(error, STATUS_USAGE, "it is .npy version %u.%u; versions 1.0 to 3.0 are read",
                    major, minor);
    size_t width = major == 1 ? 2 : 4, size = 0;
    for (size_t i = width; i-- > 0;)
        size = size << 8 | start[LENGTH_AT + i];
    *end = LENGTH_AT + width + size;
    if (*end > length)
        return damaged(*end > NPY_LONGEST_HEADER ? "it is over 64 KiB" : "it is cut short", error);
    *header = arena_copy(arena, start + LENGTH_AT + width, size);
    return STATUS_OK;
}

static const char *unquoted(const char *text, Arena *arena)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && (*text == '\'' || *text == '"') && text[length - 1] == *text;
    return quoted ? arena_copy(arena, text + 1, length - 2) : NULL;
}

static Status read_dictionary(const char *header, Arena *arena, const char *values[KEY_COUNT],
                              Error *error)
{
    const char *inside = phrase_inside(header, arena);
    Strings entries = phrase_split(inside ? inside : "", arena);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i], *colon = strchr(entry, ':');
        if (!*entry && i + 1 == entries.count)
            break;
        const char *key = colon ? unquoted(phrase_trim(entry, colon, arena), arena) : NULL;
        size_t which = 0;
        while (which < KEY_COUNT && !same_string(key, KEYS[which]))
            which++;
        if (!colon || which == KEY_COUNT || values[which])
            return damaged("it has an unknown or repeated entry", error);
        values[which] = phrase_trim(colon + 1, NULL, arena);
    }
    if (!values[KEY_DESCR] || !values[KEY_ORDER] || !values[KEY_SHAPE])
        return damaged("it lacks descr, fortran_order or shape", error);
    return STATUS_OK;
}

static Status read_shape(const char *shape, const char *order, Arena *arena, size_t *count,
                         Error *error)
{
    const char *inside = phrase_inside(shape, arena);
    bool fortran = strcmp(order, "True") == 0;
    if (!inside || (!fortran && strcmp(order, "False") != 0))
        return damaged("its shape or order cannot be read", error);
    Strings axes = phrase_split(inside, arena);
    size_t long_axes = 0;
    *count = 1;
    for (size_t i = 0; i < axes.count && (*axes.items[i] || i + 1 < axes.count); i++) {
        char *end;
        errno = 0;
        unsigned long long size = strtoull(axes.items[i], &end, 10);
        if (!isdigit((unsigned char)*axes.items[i]) || errno || end[*end == 'L'] ||
            __builtin_mul_overflow(*count, size, count))
            return damaged("its shape cannot be read", error);
        long_axes += size > 1;
    }
    if (fortran && long_axes > 1)
        return FAIL(error, STATUS_USAGE,
                    "it is in Fortran order; save numpy.ascontiguousarray(a), or a.T to keep the "
                    "columns together");
    return STATUS_OK;
}

static const char *dtype_name(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(DTYPES); i++)
        if (strcmp(code, DTYPES[i].code) == 0)
            return DTYPES[i].name;
    return code;
}

/* The size of one item. It is left at 0 for records, whose size only the file's length tells. */
static Status read_dtype(const char *descr, Scalar scalar, Arena *arena, size_t *item_size,
                         bool *big_endian, Error *error)
{
    const char *dtype = unquoted(descr, arena);
    if (strstr(descr, "|O"))
        return FAIL(error, STATUS_USAGE, "it holds Python objects, and not plain values");
    if (dtype ? !*dtype || !strchr("<>|=", *dtype) : *descr != '[')
        return damaged("its type cannot be read", error);
    const char *code = dtype ? dtype + 1 : "records";
    *big_endian = strstr(descr, "'>") || strstr(descr, "\">");
    if (scalar == SCALAR_UNKNOWN) {
        *item_size = *code && strchr("biufcV", *code) ? strtoul(code + 1, NULL, 10) : 0;
        return *big_endian ? FAIL(error, STATUS_USAGE, "it is big-endian, and bytes have no order")
                           : STATUS_OK;
    }
    *item_size = strcmp(code, DTYPES[scalar].code) == 0 ? scalar_size(scalar) : 0;
    for (size_t i = 0; i < COUNT_OF(LOOKALIKES); i++)
        if (LOOKALIKES[i].scalar == scalar && strcmp(code, LOOKALIKES[i].code) == 0)
            *item_size = LOOKALIKES[i].lanes * scalar_size(scalar);
    if (*item_size == 0 && scalar == SCALAR_BFLOAT16)
        return FAIL(error, STATUS_USAGE,
                    "it holds %s, but bfloat16 needs its bits as uint16; save "
                    "(a.astype('float32').view('uint32') >> 16).astype('uint16')",
                    phrase_excerpt(dtype_name(code)).text);
    if (*item_size == 0)
        return FAIL(error, STATUS_USAGE, "it holds %s, but %s needs %s; save a.astype('%s')",
                    phrase_excerpt(dtype_name(code)).text, type_name(type_of(scalar, 1)).text,
                    DTYPES[scalar].name, DTYPES[scalar].name);
    return STATUS_OK;
}

static Status read_layout(const void *start, size_t length, size_t file_size, Scalar scalar,
                          Arena *arena, DataLayout *layout, Error *error)
{
    const char *header, *values[KEY_COUNT] = {0};
    size_t count, item_size, promised;
    TRY(find_header(start, length, arena, &header, &layout->offset, error));
    TRY(read_dictionary(header, arena, values, error));
    TRY(read_dtype(values[KEY_DESCR], scalar, arena, &item_size, &layout->big_endian, error));
    TRY(read_shape(values[KEY_SHAPE], values[KEY_ORDER], arena, &count, error));
    layout->size = file_size - layout->offset;
    if (item_size == 0 && count > 0)
        item_size = layout->size / count;
    if (__builtin_mul_overflow(count, item_size, &promised) || promised != layout->size)
        return FAIL(error, STATUS_USAGE,
                    "its header promises %zu values, which is not the %zu bytes that follow it",
                    count, layout->size);
    return STATUS_OK;
}

Status npy_layout(const void *start, size_t length, size_t file_size, Scalar scalar,
                  DataLayout *layout, Error *error)
{
    Arena arena = {0};
    Status status = read_layout(start, length < file_size ? length : file_size, file_size, scalar,
                                &arena, layout, error);
    arena_release(&arena);
    return status;
}
