#include "explain/change_terms.h"

static bool same_group(const Launch *a, const Launch *b)
{
    return a->group_auto == b->group_auto && (a->group_auto || shape_equal(a->group, b->group));
}

/* How many items there are to be on one axis; or 0. */
static uint64_t follow_axis(uint64_t items, uint64_t from, uint64_t to, uint64_t group,
                            bool rounds_up)
{
    uint64_t product;
    if (items == from)
        return to;
    if (rounds_up && to == (from + group - 1) / group * group)
        return (items + group - 1) / group * group;
    if (__builtin_mul_overflow(items, to, &product) || product % from || product / from % group)
        return 0;
    return product / from;
}

bool launch_follow(const Launch *before, const Launch *after, ChangeTerms terms, Launch *launch)
{
    Shape from = launch_items(before), to = launch_items(after), items = launch_items(launch);
    bool resizes_shared = before->shared_bytes != after->shared_bytes;
    if (resizes_shared && launch->shared_bytes != before->shared_bytes)
        return false;
    if (!same_group(launch, before) && (terms.fixes_group || !same_group(before, after)))
        return false;
    Launch changed = *launch;
    if (!same_group(before, after)) {
        changed.group = after->group;
        changed.group_auto = after->group_auto;
    }
    changed.shared_bytes = resizes_shared ? after->shared_bytes : launch->shared_bytes;
    for (size_t i = 0; i < AXES; i++) {
        uint64_t group = changed.group_auto ? 1 : changed.group.axis[i];
        uint64_t count =
            follow_axis(items.axis[i], from.axis[i], to.axis[i], group, terms.rounds_up);
        if (!count || count % group)
            return false;
        changed.extent.axis[i] = DIALECTS[launch->api].extent_counts_groups ? count / group : count;
    }
    *launch = changed;
    return true;
}
