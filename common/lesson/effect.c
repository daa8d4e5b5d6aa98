#include "lesson/effect.h"

#include "report/wording.h"

/* A range any narrower is no more than the rounding of two digits hides. */
static const double NARROW_RANGE = 1.1;

bool is_known(const Estimate *ns)
{
    return ns && ns->low > 0;
}

Effect exceeds(const Estimate *a, double factor, const Estimate *b)
{
    if (!is_known(a) || !is_known(b))
        return EFFECT_UNCLEAR;
    if (a->low > factor * b->high)
        return EFFECT_SHOWN;
    return a->high <= factor * b->low ? EFFECT_ABSENT : EFFECT_UNCLEAR;
}

Label times(const Estimate *a, const Estimate *b)
{
    double low = a->low / b->high, high = a->high / b->low;
    if (high <= NARROW_RANGE * low)
        return format_significant(a->median / b->median, 2);
    return label_printf("%s to %s", format_significant(low, 2).text,
                        format_significant(high, 2).text);
}

Label time_of(const Estimate *ns)
{
    Unit unit = UNIT_NS;
    while (unit < UNIT_S && ns->median >= unit_in_ns(unit + 1))
        unit++;
    if (ns->median <= 0)
        return label_printf("less than the timer resolves");
    return label_printf("%s %s", estimate_cell(*ns, unit).text, UNIT_NAMES[unit]);
}
