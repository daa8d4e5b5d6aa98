#include "verify/pattern.h"

#include "base/numbers.h"

/* A place is named only if it holds every difference, is mostly differences, and is large enough
 * for that to be no accident. */
enum { FEWEST = 8, FEWEST_REPEATS = 4 };

typedef struct {
    const bool *differs;
    size_t elements, lanes;
} Places;

static bool element_differs(Places places, size_t element)
{
    for (size_t lane = 0; lane < places.lanes; lane++)
        if (places.differs[element * places.lanes + lane])
            return true;
    return false;
}

static bool is_most(size_t part, size_t whole)
{
    return 4 * part >= 3 * whole;
}

static Label one_lane(Places places)
{
    size_t count = 0, lane = 0;
    for (size_t i = 0; i < places.elements * places.lanes; i++) {
        if (!places.differs[i])
            continue;
        if (count++ && i % places.lanes != lane)
            return (Label){""};
        lane = i % places.lanes;
    }
    return places.lanes > 1 && count >= FEWEST_REPEATS
               ? label_printf("Only one lane differs, .s%zx", lane)
               : (Label){""};
}

static Label ends(Places places)
{
    size_t count = 0, head = 0, tail = 0, first = 0, all = places.elements;
    for (size_t i = 0; i < all; i++) {
        if (!element_differs(places, i))
            continue;
        first = count++ ? first : i;
        head = i < all / 2 ? i + 1 : head;
        tail = i >= all / 2 && !tail ? all - i : tail;
    }
    if (all < FEWEST || 2 * (head + tail) > all + 1 || !is_most(count, head + tail))
        return (Label){""};
    if (head && tail)
        return label_printf("Only the two edges differ: the first %zu and the last %zu", head,
                            tail);
    return head ? label_printf("Only the leading edge differs: the first %zu of %zu", head, all)
                : label_printf("Only the tail differs: the last %zu of %zu, from index %zu", tail,
                               all, first);
}

static bool is_edge_of(Places places, size_t columns)
{
    size_t rows = places.elements / columns, left = 0, right = 0;
    for (size_t row = 0; row < rows; row++) {
        left += element_differs(places, row * columns);
        right += element_differs(places, row * columns + columns - 1);
    }
    if (!is_most(left, rows) && !is_most(right, rows))
        return false;
    for (size_t row = rows / FEWEST; row < rows - rows / FEWEST; row++)
        for (size_t column = columns / FEWEST; column < columns - columns / FEWEST; column++)
            if (element_differs(places, row * columns + column))
                return false;
    return true;
}

/* A buffer has no shape, so each is tried. */
static Label edge(Places places)
{
    for (size_t rows = FEWEST; rows <= places.elements / FEWEST; rows++)
        if (places.elements % rows == 0 && is_edge_of(places, places.elements / rows))
            return label_printf("Taken as %zu rows of %zu, it differs only at the edge", rows,
                                places.elements / rows);
    return (Label){""};
}

static Label stride(Places places)
{
    size_t count = 0, first = 0, step = 0;
    for (size_t i = 0; i < places.elements; i++)
        if (element_differs(places, i)) {
            first = count++ ? first : i;
            step = common_divisor(i - first, step);
        }
    if (count < FEWEST_REPEATS || step < 2 || !is_most(count, places.elements / step))
        return (Label){""};
    return label_printf("Only one lane in %zu differs: where the index %% %zu is %zu", step, step,
                        first % step);
}

Label places_describe(const bool *differs, size_t elements, size_t lanes)
{
    static Label (*const TESTS[])(Places) = {one_lane, ends, edge, stride};
    Label found = {""};
    for (size_t i = 0; i < COUNT_OF(TESTS) && !*found.text; i++)
        found = TESTS[i]((Places){differs, elements, lanes});
    return found;
}
