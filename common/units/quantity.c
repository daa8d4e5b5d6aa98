#include "units/quantity.h"

#include "base/phrase.h"
#include "units/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* A unit is `factor` x 10^shift of the base unit. A factor of 0 marks cycles. */
typedef struct {
    const char *spellings; /* separated by spaces; the first is the one to suggest */
    uint64_t factor;
    int shift;
} Scale;

static const Scale TIME_SCALES[] = {
    {"ns nsec nsecs nsecond nseconds nanosecond nanoseconds", 1, 0},
    {"us \u00b5s \u03bcs usec usecs \u00b5sec \u03bcsec usecond useconds microsecond microseconds",
     1, 3},
    {"ms msec msecs msecond mseconds millisecond milliseconds", 1, 6},
    {"s sec secs second seconds", 1, 9},
    {"ps psec picosecond picoseconds", 1, -3},
    {"min mins minute minutes", 60, 9},
    {"cycles cycle clocks", 0, 0},
    {NULL, 0, 0},
};

static const Scale RATE_SCALES[] = {
    {"Hz", 1, 0}, {"kHz", 1, 3}, {"MHz", 1, 6}, {"GHz", 1, 9}, {NULL, 0, 0},
};

/* A bare K, M or G is binary, as it is for dd and ls. */
static const Scale SIZE_SCALES[] = {
    {"B byte bytes", 1, 0},
    {"KiB K", 1U << 10, 0},
    {"MiB M", 1U << 20, 0},
    {"GiB G", 1U << 30, 0},
    {"TiB T", 1ULL << 40, 0},
    {"kB", 1, 3},
    {"MB", 1, 6},
    {"GB", 1, 9},
    {"TB", 1, 12},
    {NULL, 0, 0},
};

/* Far beyond any real time or rate, and near enough to 1 that no quotient of two overflows. */
static const double LARGEST = 1e30, SMALLEST = 1e-30;

static bool is_spelled(const Scale *scale, const char *unit)
{
    size_t length = strlen(unit);
    for (const char *word = scale->spellings; *word; word += strspn(word, " ")) {
        size_t word_length = strcspn(word, " ");
        if (word_length == length && strncasecmp(word, unit, length) == 0)
            return true;
        word += word_length;
    }
    return false;
}

static Status find_scale(const char *text, const char *rest, const Scale *scales,
                         const Scale **found, Error *error)
{
    Arena arena = {0};
    const char *unit = phrase_trim(rest, NULL, &arena);
    Text known = {0};
    for (*found = scales; (*found)->spellings && !is_spelled(*found, unit); ++*found)
        text_printf(&known, "%s%.*s", known.length ? ", " : "",
                    (int)strcspn((*found)->spellings, " "), (*found)->spellings);
    Status status = (*found)->spellings ? STATUS_OK : STATUS_USAGE;
    if (status != STATUS_OK && !*unit)
        error_set(error, "'%s' has no unit; add one of %s", phrase_excerpt(text).text,
                  text_string(&known));
    else if (status != STATUS_OK)
        error_set(error, "'%s' has the unknown unit '%s'; choose from %s",
                  phrase_excerpt(text).text, phrase_excerpt(unit).text, text_string(&known));
    text_release(&known);
    arena_release(&arena);
    return status;
}

static Status refuse(const char *text, const char *why, Error *error)
{
    return FAIL(error, STATUS_USAGE, "'%s' %s", phrase_excerpt(text).text, why);
}

static Status scale_time(const char *text, const Decimal *number, const char *unit, double clock_hz,
                         PastedTime *time, Error *error)
{
    const Scale *scale;
    TRY(find_scale(text, unit, TIME_SCALES, &scale, error));
    if (!scale->factor && !(clock_hz > 0))
        return refuse(text, "is in cycles, which need a rate, as in --clock 1.98GHz", error);
    double factor = scale->factor ? (double)scale->factor : 1e9 / clock_hz;
    Decimal half_digit = {.digits = "5", .exponent = number->exponent - 1};
    time->ns = decimal_value(number, scale->shift) * factor;
    time->rounding_ns = decimal_value(&half_digit, scale->shift) * factor;
    if (time->ns > LARGEST || time->rounding_ns > LARGEST || time->rounding_ns < SMALLEST)
        return refuse(text, "is out of range for a time", error);
    return STATUS_OK;
}

Status parse_time(const char *text, double clock_hz, PastedTime *time, Error *error)
{
    Decimal number;
    const char *unit;
    TRY(decimal_parse(text, &number, &unit, error));
    return scale_time(text, &number, unit, clock_hz, time, error);
}

Status parse_seconds(const char *text, double *ns, Error *error)
{
    Decimal number;
    const char *unit;
    const Scale *scale;
    PastedTime time;
    TRY(decimal_parse(text, &number, &unit, error));
    unit = *unit ? unit : "s";
    TRY(find_scale(text, unit, TIME_SCALES, &scale, error));
    if (!scale->factor)
        return refuse(text, "is in cycles; give a time, such as 100us", error);
    TRY(scale_time(text, &number, unit, 0, &time, error));
    *ns = time.ns;
    return *ns > 0 ? STATUS_OK : refuse(text, "must be above zero", error);
}

Status parse_frequency(const char *text, double *hz, Error *error)
{
    Decimal number;
    const char *unit;
    const Scale *scale;
    TRY(decimal_parse(text, &number, &unit, error));
    TRY(find_scale(text, unit, RATE_SCALES, &scale, error));
    *hz = decimal_value(&number, scale->shift);
    if (*hz < SMALLEST)
        return refuse(text, "must be above zero", error);
    return *hz > LARGEST ? refuse(text, "is out of range for a rate", error) : STATUS_OK;
}

Status parse_bytes(const char *text, uint64_t *bytes, Error *error)
{
    Decimal number;
    const char *unit;
    const Scale *scale;
    TRY(decimal_parse(text, &number, &unit, error));
    if (!*unit || *unit == '^')
        return parse_count(text, 1, UINT64_MAX, bytes, error);
    TRY(find_scale(text, unit, SIZE_SCALES, &scale, error));
    number.exponent += scale->shift;
    Wholeness wholeness = decimal_whole(&number, scale->factor, bytes);
    if (wholeness == WHOLE_FRACTION)
        return refuse(text, "is not a whole number of bytes", error);
    if (wholeness == WHOLE_OVERFLOW)
        return refuse(text, "is too large: it overflows 64 bits", error);
    return *bytes ? STATUS_OK : refuse(text, "must be above zero", error);
}

static Wholeness raise_to(uint64_t *count, uint64_t power)
{
    uint64_t base = *count;
    *count = base < 2 && power > 0 ? base : 1;
    for (; base >= 2 && power > 0; power--)
        if (__builtin_mul_overflow(*count, base, count))
            return WHOLE_OVERFLOW;
    return WHOLE_EXACT;
}

static Wholeness read_whole(const char *text, uint64_t *whole, const char **rest, Error *error)
{
    Decimal number;
    /* Half the world writes a thousand as 1.000, so it is not taken for 1. */
    if (decimal_parse(text, &number, rest, error) != STATUS_OK ||
        (number.exponent < 0 && !number.has_exponent))
        return WHOLE_FRACTION;
    return decimal_whole(&number, 1, whole);
}

Status parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, Error *error)
{
    if (*skip_spaces(text) == '-')
        return refuse(text, "is negative", error);
    const char *rest = "";
    uint64_t power = 1;
    Wholeness wholeness = read_whole(text, count, &rest, error);
    if (wholeness == WHOLE_EXACT && *rest == '^')
        wholeness = read_whole(rest + 1, &power, &rest, error);
    if (wholeness == WHOLE_FRACTION || (*rest && wholeness == WHOLE_EXACT))
        return refuse(text, "is not a whole number", error);
    if (wholeness == WHOLE_OVERFLOW || raise_to(count, power) != WHOLE_EXACT || *count > most)
        return refuse(text, label_printf("is too large: the limit is %" PRIu64, most).text, error);
    if (*count < least)
        return refuse(text, label_printf("must be at least %" PRIu64, least).text, error);
    return STATUS_OK;
}

Status parse_percent(const char *text, double *fraction, Error *error)
{
    Decimal number;
    const char *sign;
    TRY(decimal_parse(text, &number, &sign, error));
    if (*sign != '%' || *skip_spaces(sign + 1))
        return refuse(text, "is not a percentage; write it with its sign, as in 5%", error);
    *fraction = decimal_value(&number, -2);
    return *fraction > LARGEST ? refuse(text, "is out of range", error) : STATUS_OK;
}
