#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Rounds to a multiple of 10^place. */
static Label format_at(double value, int place)
{
    if (!isfinite(value) || fabs(value) >= 1e18 || place < -18)
        return label_printf("%.2g", value);
    double step = pow(10, place);
    double rounded = round(value / step) * step + 0.0; /* adding zero drops the sign of -0 */
    return label_printf("%.*f", place < 0 ? -place : 0, rounded);
}

static int leading_place(double value)
{
    return value == 0 || !isfinite(value) ? 0 : (int)floor(log10(fabs(value)) + 1e-12);
}

static int place_of_doubt(double doubt)
{
    int place = leading_place(doubt);
    return doubt / pow(10, place) < 3 - 1e-9 ? place - 1 : place;
}

Label format_significant(double value, int digits)
{
    if (value == 0)
        return label_printf("0");
    int place = leading_place(value) - digits + 1;
    if (fabs(round(value / pow(10, place))) >= pow(10, digits))
        place++; /* 9.996 became 10.0 */
    return format_at(value, place);
}

Label format_supported(double value, double doubt)
{
    return doubt > 0 ? format_at(value, place_of_doubt(doubt)) : format_significant(value, 2);
}

Label format_doubt(double doubt)
{
    if (!(doubt > 0))
        return label_printf("0");
    int place = place_of_doubt(doubt);
    double step = pow(10, place);
    return format_at(ceil(doubt / step - 1e-9) * step, place);
}

Label format_bytes(uint64_t bytes)
{
    static const char *const NAMES[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t name = 0;
    for (; size >= 1024; name++)
        size /= 1024;
    if (size == floor(size))
        return label_printf("%.0f %s", size, NAMES[name]);
    return label_printf("%s %s", format_significant(size, 3).text, NAMES[name]);
}

Label format_exact(double number)
{
    if (number == floor(number) && fabs(number) < 0x1p63)
        return label_printf("%.0f", number + 0.0);
    Label label = label_printf("%.15g", number);
    for (int digits = 16; digits <= 17 && strtod(label.text, NULL) != number; digits++)
        label = label_printf("%.*g", digits, number);
    return label;
}

uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Past the square root it is quicker to seek the other factor. */
uint64_t next_divisor(uint64_t number, uint64_t after)
{
    uint64_t divisor = after + 1;
    for (; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            return divisor;
    uint64_t other = number / divisor;
    while (number % other)
        other--;
    return number / other;
}
