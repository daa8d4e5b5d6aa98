/* What a lesson may conclude from two readings, and how it quotes them. A reading may be NULL. */
#ifndef TWINBENCH_LESSON_EFFECT_H
#define TWINBENCH_LESSON_EFFECT_H

#include "base/text.h"
#include "timing/statistics.h"

typedef enum { EFFECT_UNCLEAR, EFFECT_ABSENT, EFFECT_SHOWN } Effect;

/* Whether there is a reading, and noise does not take it down to zero. */
bool is_known(const Estimate *ns);

/* Whether `a` is more than `factor` times `b`. It is unclear unless the answer is the same
 * everywhere in both intervals. */
Effect exceeds(const Estimate *a, double factor, const Estimate *b);

/* How many times `b` goes into `a`: "22", or "4.3 to 6.0" if the intervals allow no more. Both must
 * be known. */
Label times(const Estimate *a, const Estimate *b);

/* "7.2 ± 1.0 us", in the unit that suits it. */
Label time_of(const Estimate *ns);

#endif
