#include "units/decimal.h"

#include "base/phrase.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { THOUSANDS = 3, LARGEST_EXPONENT = 9999 };

/* Runs of digits, and the separator that follows each but the last. */
typedef struct {
    size_t lengths[MOST_DIGITS + 2];
    char separators[MOST_DIGITS + 2];
    size_t count;
} Runs;

static bool is_digit(char letter)
{
    return isdigit((unsigned char)letter);
}

/* Gives the end of the number, or NULL if it has too many digits. */
static const char *read_runs(const char *at, Decimal *number, Runs *runs)
{
    size_t total = 0;
    for (runs->count = 1;; runs->count++) {
        for (; is_digit(*at); at++, runs->lengths[runs->count - 1]++) {
            if (total == MOST_DIGITS)
                return NULL;
            number->digits[total++] = *at;
        }
        const char *next = *at && strchr(".,_'", *at) ? at + 1 : skip_spaces(at);
        if (!is_digit(*next))
            return *at == '.' && runs->count == 1 ? next : at; /* as in "5. ms" */
        runs->separators[runs->count - 1] = (char)(strchr(".,_'", *at) ? *at : ' ');
        at = next;
    }
}

/* Whether the first `count` runs are thousands, all with the first separator between them. */
static bool are_thousands(const Decimal *number, const Runs *runs, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (runs->lengths[i] != THOUSANDS || runs->separators[i - 1] != runs->separators[0])
            return false;
    return count == 1 ||
           (runs->lengths[0] > 0 && runs->lengths[0] <= THOUSANDS && number->digits[0] != '0');
}

static Status place_point(const char *text, const Runs *runs, Decimal *number, Error *error)
{
    if (runs->count == 1)
        return STATUS_OK;
    char last = runs->separators[runs->count - 2];
    bool could_be_whole = are_thousands(number, runs, runs->count);
    bool could_be_point = (last == '.' || last == ',') &&
                          (runs->count == 2 || last != runs->separators[0]) &&
                          are_thousands(number, runs, runs->count - 1);
    if (could_be_whole && could_be_point && last == ',')
        return FAIL(error, STATUS_USAGE,
                    "the comma in '%s' is ambiguous: it could separate thousands or decimals; "
                    "write %s or %.*s.%s",
                    phrase_excerpt(text).text, number->digits, (int)runs->lengths[0],
                    number->digits, number->digits + runs->lengths[0]);
    if (!could_be_whole && !could_be_point)
        return FAIL(error, STATUS_USAGE, "'%s' is not one number: its separators are misplaced",
                    phrase_excerpt(text).text);
    number->exponent = could_be_point ? -(int)runs->lengths[runs->count - 1] : 0;
    return STATUS_OK;
}

static const char *read_exponent(const char *at, Decimal *number)
{
    if (tolower((unsigned char)*at) != 'e' || !is_digit(at[at[1] == '-' || at[1] == '+' ? 2 : 1]))
        return at;
    char *end;
    long exponent = strtol(at + 1, &end, 10);
    exponent = exponent > LARGEST_EXPONENT ? LARGEST_EXPONENT : exponent;
    number->exponent += exponent < -LARGEST_EXPONENT ? -LARGEST_EXPONENT : (int)exponent;
    number->has_exponent = true;
    return end;
}

Status decimal_parse(const char *text, Decimal *number, const char **rest, Error *error)
{
    static const char MINUS[] = "\u2212";
    const char *at = skip_spaces(text);
    if (*at == '-' || strncmp(at, MINUS, strlen(MINUS)) == 0)
        return FAIL(error, STATUS_USAGE, "'%s' is negative", phrase_excerpt(text).text);
    at += *at == '+';
    if (!is_digit(at[*at == '.']))
        return FAIL(error, STATUS_USAGE, "'%s' does not start with a number",
                    phrase_excerpt(text).text);
    *number = (Decimal){0};
    Runs runs = {0};
    at = read_runs(at, number, &runs);
    if (!at)
        return FAIL(error, STATUS_USAGE, "'%s' has more than %d digits", phrase_excerpt(text).text,
                    MOST_DIGITS);
    TRY(place_point(text, &runs, number, error));
    *rest = skip_spaces(read_exponent(at, number));
    return STATUS_OK;
}

double decimal_value(const Decimal *number, int shift)
{
    return strtod(label_printf("%se%d", number->digits, number->exponent + shift).text, NULL);
}

Wholeness decimal_whole(const Decimal *number, uint64_t factor, uint64_t *whole)
{
    unsigned __int128 value = 0;
    for (const char *at = number->digits; *at; at++)
        if (__builtin_mul_overflow(value, 10U, &value) ||
            __builtin_add_overflow(value, (unsigned)(*at - '0'), &value))
            return WHOLE_OVERFLOW;
    if (__builtin_mul_overflow(value, factor, &value))
        return WHOLE_OVERFLOW;
    for (int place = number->exponent; place < 0 && value; place++, value /= 10)
        if (value % 10)
            return WHOLE_FRACTION;
    for (int place = 0; place < number->exponent && value && value <= UINT64_MAX; place++)
        value *= 10;
    *whole = (uint64_t)value;
    return value > UINT64_MAX ? WHOLE_OVERFLOW : WHOLE_EXACT;
}
