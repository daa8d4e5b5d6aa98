#include "model/fill.h"

#include "base/random.h"
#include "model/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static Status read_exactly(int file, char *bytes, size_t size, size_t offset, Error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, bytes + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return FAIL(error, STATUS_USAGE, "%s", got ? strerror(errno) : "it ended early");
        done += got > 0 ? (size_t)got : 0;
    }
    return STATUS_OK;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static Status find_layout(int file, const char *path, Scalar scalar, DataLayout *layout,
                          Error *error)
{
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0)
        return FAIL(error, STATUS_USAGE, "%s", strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, STATUS_USAGE, "it is not a regular file");
    /* Each of these could have the right length by chance, and would then be read as noise. */
    static const char *const NOT_RAW[] = {".npz", ".csv", ".tsv", ".txt"};
    for (size_t i = 0; i < COUNT_OF(NOT_RAW); i++)
        if (has_extension(path, NOT_RAW[i]))
            return FAIL(error, STATUS_USAGE, "%s files are not read; use raw binary or numpy.save",
                        NOT_RAW[i]);
    char start[NPY_LONGEST_HEADER];
    size_t size = (size_t)facts.st_size, length = size < sizeof start ? size : sizeof start;
    TRY(read_exactly(file, start, length, 0, error));
    if (npy_has_magic(start, length) || has_extension(path, ".npy"))
        return npy_layout(start, length, size, scalar, layout, error);
    if (size % scalar_size(scalar) != 0)
        return FAIL(error, STATUS_USAGE, "its %zu bytes are not a whole number of %s values", size,
                    type_name(type_of(scalar, 1)).text);
    *layout = (DataLayout){.size = size};
    return STATUS_OK;
}

static void reverse_each(char *bytes, size_t count, size_t size)
{
    for (char *value = bytes; value < bytes + count * size; value += size)
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            char byte = value[low];
            value[low] = value[high];
            value[high] = byte;
        }
}

/* Reads some of a file's scalars, or none, and tells how many it holds. */
static Status read_file(const char *path, Scalar scalar, size_t first, size_t count, void *values,
                        size_t *held, Error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block us */
    size_t size = scalar_size(scalar);
    DataLayout layout = {0};
    Status status = find_layout(file, path, scalar, &layout, error);
    *held = layout.size / size;
    if (status == STATUS_OK && (first > *held || count > *held - first))
        status = FAIL(error, STATUS_USAGE, "it holds only %zu values", *held);
    if (status == STATUS_OK)
        status = read_exactly(file, values, count * size, layout.offset + first * size, error);
    if (status == STATUS_OK && layout.big_endian && count > 0)
        reverse_each(values, count, size);
    if (file >= 0)
        close(file);
    return error_within(status, error, "cannot read %s: ", path);
}

Status fill_file_count(const char *path, Scalar scalar, size_t *count, Error *error)
{
    return read_file(path, scalar, 0, 0, NULL, count, error);
}

Status fill_file_check(const char *path, Type type, size_t count, Error *error)
{
    size_t held, needed = count * type_size(type) / scalar_size(type.scalar);
    TRY(fill_file_count(path, type.scalar, &held, error));
    if (held != needed)
        return FAIL(error, STATUS_USAGE, "%s holds %zu values, but %s[%zu] needs %zu", path, held,
                    type_name(type).text, count, needed);
    return STATUS_OK;
}

static void make_constant(long double value, Scalar scalar, size_t count, char *values)
{
    enum { PIECE = 1 << 14 }; /* copied from while it is still in the cache */
    size_t size = count * scalar_size(scalar);
    scalar_write(scalar, values, 0, value);
    for (size_t done = scalar_size(scalar), step; done < size; done += step) {
        step = done < PIECE ? done : PIECE;
        step = step < size - done ? step : size - done;
        memcpy(values + done, values, step);
    }
}

/* Signed and unsigned types share their bits, and wrap alike. */
static inline void store_integer(void *values, size_t size, size_t index, uint64_t bits)
{
    if (size == sizeof(uint32_t))
        ((uint32_t *)values)[index] = (uint32_t)bits;
    else if (size == sizeof(uint64_t))
        ((uint64_t *)values)[index] = bits;
    else if (size == sizeof(uint16_t))
        ((uint16_t *)values)[index] = (uint16_t)bits;
    else
        ((uint8_t *)values)[index] = (uint8_t)bits;
}

static void make_ramp(Scalar scalar, size_t first, size_t count, void *values)
{
    size_t size = scalar_size(scalar);
    for (size_t i = 0; i < count; i++) {
        if (scalar == SCALAR_FLOAT)
            ((float *)values)[i] = (float)(first + i);
        else if (scalar == SCALAR_DOUBLE)
            ((double *)values)[i] = (double)(first + i);
        else if (scalar_is_real(scalar)) /* 16 bits wrap where whole numbers stop being exact */
            scalar_write(scalar, values, i, (first + i) % (size_t)(2 / scalar_epsilon(scalar)));
        else
            store_integer(values, size, i, first + i);
    }
}

static void make_random_integers(const Fill *fill, size_t size, size_t first, size_t count,
                                 void *values)
{
    uint64_t low = fill->low < 0 ? (uint64_t)(int64_t)fill->low : (uint64_t)fill->low;
    unsigned __int128 span = (unsigned __int128)(fill->high - fill->low); /* up to 2^64 */
    for (size_t i = 0; i < count; i++)
        store_integer(values, size, i,
                      low + (uint64_t)(random_bits(fill->seed, first + i) * span >> 64));
}

/* The nearest value of the type that is at least `bound`, or else below it. */
static double inside(Scalar scalar, long double bound, bool below)
{
    double value = (double)scalar_round(scalar, bound);
    if (below ? value < bound : value >= bound)
        return value;
    float toward = below ? -INFINITY : INFINITY;
    if (scalar == SCALAR_FLOAT || scalar == SCALAR_DOUBLE)
        return scalar == SCALAR_FLOAT ? nextafterf((float)value, toward) : nextafter(value, toward);
    double step = copysign(scalar_least_normal(scalar) * scalar_epsilon(scalar), toward);
    while (scalar_round(scalar, value + step) == value)
        step *= 2;
    return (double)scalar_round(scalar, value + step);
}

static void make_random_reals(const Fill *fill, Scalar scalar, size_t first, size_t count,
                              void *values)
{
    /* Rounding could land on `high`, so values are held between two that the type has. */
    double least = inside(scalar, fill->low, false), most = inside(scalar, fill->high, true);
    double low = (double)fill->low, high = (double)fill->high;
    uint64_t seed = fill->seed;
    for (size_t i = 0; i < count; i++) {
        double unit = random_unit(seed, first + i);
        double value = low * (1 - unit) + high * unit; /* high - low could overflow */
        value = value > most ? most : value;
        value = value < least ? least : value;
        if (scalar == SCALAR_FLOAT)
            ((float *)values)[i] = (float)value;
        else if (scalar == SCALAR_DOUBLE)
            ((double *)values)[i] = value;
        else
            scalar_write(scalar, values, i, value);
    }
}

static Status make_converted(Fill fill, Scalar scalar, size_t first, size_t count, char *values,
                             Error *error)
{
    enum { PIECE = 1 << 13 };
    double piece[PIECE];
    for (size_t done = 0; done < count; done += PIECE) {
        size_t some = count - done < PIECE ? count - done : PIECE;
        TRY(fill_make(&fill, fill.made_as, first + done, some, piece, error));
        scalars_convert(fill.made_as, piece, scalar, values + done * scalar_size(scalar), some);
    }
    return STATUS_OK;
}

Status fill_make(const Fill *fill, Scalar scalar, size_t first, size_t count, void *values,
                 Error *error)
{
    size_t held;
    if (count == 0)
        return STATUS_OK;
    if (fill->made_as != SCALAR_UNKNOWN && fill->made_as != scalar)
        return make_converted(*fill, scalar, first, count, values, error);
    if (fill->kind == FILL_FORMULA)
        return formula_run(fill->formula, scalar, first, count, values, error);
    if (fill->kind == FILL_FILE)
        return read_file(fill->path, scalar, first, count, values, &held, error);
    if (fill->kind == FILL_MEMORY)
        memcpy(values, (const char *)fill->bytes + first * scalar_size(scalar),
               count * scalar_size(scalar));
    else if (fill->kind == FILL_CONSTANT)
        make_constant(fill->low, scalar, count, values);
    else if (fill->kind == FILL_RAMP)
        make_ramp(scalar, first, count, values);
    else if (fill->kind == FILL_RANDOM && scalar_is_real(scalar))
        make_random_reals(fill, scalar, first, count, values);
    else if (fill->kind == FILL_RANDOM)
        make_random_integers(fill, scalar_size(scalar), first, count, values);
    else
        memset(values, 0, count * scalar_size(scalar));
    return STATUS_OK;
}
