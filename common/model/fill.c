#include "model/fill.h"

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

bool fill_recipe(const Fill *fill, Scalar scalar, Recipe *recipe)
{
    Scalar made_as = fill->made_as != SCALAR_UNKNOWN ? fill->made_as : scalar;
    *recipe = (Recipe){fill->kind == FILL_RANDOM ? RECIPE_RANDOM
                       : fill->kind == FILL_RAMP ? RECIPE_RAMP
                                                 : RECIPE_CONSTANT,
                       made_as, .seed = fill->seed};
    if (fill->kind == FILL_CONSTANT)
        scalar_write(made_as, &recipe->base, 0, fill->low);
    if (fill->kind == FILL_RANDOM && scalar_is_real(made_as)) {
        recipe->low = (double)fill->low;
        recipe->high = (double)fill->high;
        /* Rounding could land on `high`, so values are held between two that the type has. */
        recipe->least = inside(made_as, fill->low, false);
        recipe->most = inside(made_as, fill->high, true);
    } else if (fill->kind == FILL_RANDOM) {
        scalar_write(SCALAR_LONG, &recipe->base, 0, fill->low);
        recipe->span = (uint64_t)(unsigned __int128)(fill->high - fill->low);
    }
    return fill->kind <= FILL_RANDOM &&
           (made_as == scalar || (scalar_is_real(made_as) && scalar_is_real(scalar)));
}

/* It is inlined, so that the type that is most common gets a loop with no choices left in it. */
RULE void follow_recipe(Recipe recipe, Scalar made_as, Scalar scalar, size_t first, size_t count,
                        char *values)
{
    recipe.scalar = made_as;
    for (size_t i = 0; i < count; i++)
        bits_store(values + i * scalar_size(scalar), scalar_size(scalar), false,
                   recipe_bits(&recipe, scalar, first + i));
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
    Recipe recipe;
    if (fill_recipe(fill, scalar, &recipe)) {
        if (scalar == SCALAR_FLOAT && recipe.scalar == SCALAR_FLOAT)
            follow_recipe(recipe, SCALAR_FLOAT, SCALAR_FLOAT, first, count, values);
        else
            follow_recipe(recipe, recipe.scalar, scalar, first, count, values);
        return STATUS_OK;
    }
    if (fill->made_as != SCALAR_UNKNOWN && fill->made_as != scalar)
        return make_converted(*fill, scalar, first, count, values, error);
    if (fill->kind == FILL_FORMULA)
        return formula_run(fill->formula, scalar, first, count, values, error);
    if (fill->kind == FILL_FILE)
        return read_file(fill->path, scalar, first, count, values, &held, error);
    memcpy(values, (const char *)fill->bytes + first * scalar_size(scalar),
           count * scalar_size(scalar));
    return STATUS_OK;
}
